// Prints a line for each fault in some pages of `./lab trace`, at every step, in windows of several
// sizes: `inspect_trace.js CHROMIUM PAGE...`.
"use strict";

const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");
const { faintText } = require("./legibility.js");

const [executablePath, ...files] = process.argv.slice(2);
const WINDOWS = [
  { width: 1280, height: 600, colorScheme: "light" },
  { width: 720, height: 600, colorScheme: "dark" },
  { width: 360, height: 640, colorScheme: "light" },
];

// Runs in the page.
function layoutFaults() {
  const faults = [];
  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
  for (const each of document.querySelectorAll("li, td, th, [data-queue], button")) {
    if (each.checkVisibility() && each.scrollWidth > each.clientWidth + 1) faults.push("text spills from its box");
  }
  // Whether its top edge is on the screen, with nothing over it.
  const isInView = (element) => {
    const { left, top } = element.getBoundingClientRect();
    const pane = element.closest(".pane")?.getBoundingClientRect();
    const x = Math.max(left, pane?.left ?? 0) + 8;
    return element.contains(document.elementFromPoint(x, top + 8));
  };
  if (!isInView(document.getElementById("says"))) faults.push("the caption is out of view");
  const row = document.querySelector("tr[data-step=now]");
  if (row) {
    const cell = row.querySelector(".chip").parentElement;
    if (!isInView(cell)) faults.push("the current row is out of view");
    if (!isInView(document.querySelectorAll("th")[cell.cellIndex])) faults.push("its lane's heading is out of view");
  }
  return faults;
}

async function inspect(browser, file, { colorScheme, ...viewport }) {
  const page = await browser.newPage({ offline: true, viewport, colorScheme });
  page.setDefaultTimeout(300_000);
  await page.goto(pathToFileURL(file).href);
  const faults = await page.evaluate(`{
    const faults = new Set();
    const steps = document.querySelectorAll("[data-step]").length;
    for (let i = 0; i < Math.max(steps, 1); ++i) {
      (${layoutFaults})().forEach((fault) => faults.add(fault));
      if ((${faintText})(document.body).length) faults.add("text is faint");
      document.getElementById("next").click();
    }
    [...faults].sort();
  }`);
  for (const fault of faults) console.log(`${path.basename(file)} at ${viewport.width} px: ${fault}`);
  await page.close();
}

async function main() {
  const browser = await chromium.launch({ executablePath });
  try {
    for (const file of files) {
      for (const window of WINDOWS) await inspect(browser, file, window);
    }
  } finally {
    await browser.close();
  }
}

main();
