// Uses a class's report as an instructor would: `use_report.js CHROMIUM REPORT STEPS`. STEPS is a
// JSON list, and each step is the name of one of `actions` and its arguments. It prints what it
// looked at, as JSON, and fails on a console error, a dialog, a download or a request to the network.
"use strict";

const assert = require("node:assert");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");
const { faintText } = require("./legibility.js");

const [executablePath, file, steps] = process.argv.slice(2);
let browser, page;

// Runs in the page.
function layoutFaults() {
  const faults = new Set();
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) faults.add("the page scrolls sideways");
  for (const each of document.querySelectorAll("td, th, pre, summary")) {
    if (each.checkVisibility() && each.scrollWidth > each.clientWidth + 1) faults.add("text spills from its box");
  }
  return [...faults];
}

const shownRows = () =>
  page.$$eval("#student-table tbody tr", (rows) =>
    rows.filter((row) => row.checkVisibility()).map((row) => row.cells[1].textContent),
  );

const actions = {
  async open({ width = 1366, height = 768, ...options } = {}) {
    await page?.context().close();
    const permissions = ["clipboard-read", "clipboard-write"];
    page = await browser.newPage({ offline: true, viewport: { width, height }, permissions, ...options });
    page.setDefaultTimeout(300_000);
    page.on("pageerror", assert.ifError);
    for (const event of ["console", "dialog", "download"]) {
      page.on(event, (what) => assert.fail(`${event}: ${what.text?.() ?? ""}`));
    }
    page.on("request", (request) => assert.match(request.url(), /^file:/));
    await page.goto(pathToFileURL(file).href);
  },
  click: (selector) => page.locator(selector).first().click(),
  type: (text) => page.getByLabel("Find").fill(text),
  choose: (name, value) => page.selectOption(`select[name=${name}]`, value),
  async follow(selector) {
    await Promise.all([page.waitForEvent("load"), actions.click(selector)]);
    return page.evaluate(() => [document.characterSet, document.querySelector(":target")?.id]);
  },
  keys: (text) => page.keyboard.type(text),
  press: (key) => page.keyboard.press(key),
  // Clicks that element, and keeps the download that it starts.
  async save(selector, folder) {
    page.removeAllListeners("download");
    const [download] = await Promise.all([page.waitForEvent("download"), actions.click(selector)]);
    await download.saveAs(`${folder}/${download.suggestedFilename()}`);
  },
  back: () => page.goBack(),
  reload: () => page.reload(),
  // Presses Tab until that element has the focus, and then Enter.
  async enter(selector) {
    const target = page.locator(selector).first();
    for (let i = 0; !(await target.evaluate((each) => each === document.activeElement)); ++i) {
      assert(i < 60, `Tab does not reach ${selector}`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  },
  resize: (width, height) => page.setViewportSize({ width, height }),
  media: (options) => page.emulateMedia(options),
  style: (content) => page.addStyleTag({ content }),
  rows: shownRows,
  texts: (selector) => page.locator(selector).filter({ visible: true }).allTextContents(),
  top: async (selector) => (await page.locator(selector).first().boundingBox()).y,
  async copied() {
    await page.getByRole("button", { name: "Copied" }).waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  },
  faults: () =>
    page.evaluate(`{
      for (const each of document.querySelectorAll("details")) each.open = true;
      [...(${layoutFaults})(), ...(${faintText})(document.body).slice(0, 1).map(() => "text is faint")];
    }`),
};

async function main() {
  browser = await chromium.launch({ executablePath });
  try {
    const results = [];
    for (const [name, ...values] of JSON.parse(steps)) {
      const result = await actions[name](...values);
      if (["rows", "texts", "top", "copied", "faults", "follow"].includes(name)) results.push(result);
    }
    console.log(JSON.stringify(results));
  } finally {
    await browser.close();
  }
}

main();
