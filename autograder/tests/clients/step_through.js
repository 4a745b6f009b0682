// Presses keys on a page of `./lab trace`: `step_through.js CHROMIUM PAGE KEY...`. "#id" clicks
// that button. It prints what can be seen after each, as JSON.
"use strict";

const assert = require("node:assert");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, file, ...keys] = process.argv.slice(2);

// Runs in the page.
function look() {
  const texts = (selector) =>
    [...document.querySelectorAll(selector)]
      .filter((each) => each.checkVisibility())
      .map((each) => each.textContent.trim());
  const queues = ["tick", "micro", "timeout", "immediate"];
  return {
    says: texts("#says")[0],
    count: texts("#count")[0],
    marked: texts("[aria-current]"),
    phases: texts(".iteration li"),
    iteration: texts(".iteration h2")[0],
    phase: texts(".phases .now"),
    rows: [...document.querySelectorAll("tbody tr:not(.later)")].map((row) =>
      [...row.cells].map((cell) => cell.innerText.trim()),
    ),
    output: texts("tr:not(.later) .ours .chip"),
    node: texts(".node .chip"),
    differs: texts(".differs"),
    ...Object.fromEntries(queues.map((name) => [name, texts(`[data-queue=${name}] .chip`)])),
  };
}

async function main() {
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage({ offline: true });
    page.setDefaultTimeout(300_000);
    page.on("pageerror", assert.ifError);
    page.on("request", (request) => assert.strictEqual(request.url(), pathToFileURL(file).href));
    await page.goto(pathToFileURL(file).href);
    const seen = [];
    for (const key of keys) {
      await (key.startsWith("#") ? page.click(key) : page.keyboard.press(key));
      seen.push(await page.evaluate(look));
    }
    console.log(JSON.stringify(seen));
  } finally {
    await browser.close();
  }
}

main();
