// Prints a line for each fault in some built decks: `inspect_slides.js CHROMIUM DECK.html...`.
// With SHEETS set to a folder, it also leaves pictures of their slides there, six to a sheet.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [executablePath, ...decks] = process.argv.slice(2);

// Lays the slides out at their own size, two abreast, where the presenter would show one.
const SHEET = `
  html, body, div[id] { height: auto !important; overflow: visible !important; position: static !important }
  div[id] { display: grid; grid-template-columns: 1280px 1280px; gap: 10px }
  svg[data-marpit-svg] { position: static !important; width: 1280px !important; height: 720px !important;
    opacity: 1 !important; content-visibility: visible !important }
  .bespoke-marp-osc { display: none !important }`;

// Runs in the page.
function faultsOf(section) {
  const frame = section.getBoundingClientRect();
  const faults = new Set();
  if (frame.height !== 720) faults.add("was not laid out");
  for (const element of section.querySelectorAll("*")) {
    const box = element.getBoundingClientRect();
    const cut = element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
    if (cut || box.bottom > frame.bottom - 30 || box.right > frame.right - 30) faults.add("overflows");
    if (element.tagName === "IMG" && element.naturalWidth === 0) {
      faults.add(`lacks the picture ${element.getAttribute("src")}`);
    }
  }
  return [...faults].join(", and ");
}

// Runs in a picture. Its text must be inside it.
function textOutside() {
  const frame = document.documentElement.getBoundingClientRect();
  const outside = [...document.querySelectorAll("text")].filter((text) => {
    const { left, top, right, bottom } = text.getBoundingClientRect();
    return left < frame.left - 1 || top < frame.top - 1 || right > frame.right + 1 || bottom > frame.bottom + 1;
  });
  return outside.map((text) => text.textContent);
}

async function inspect(context, deck) {
  const name = path.basename(deck, ".html");
  const page = await context.newPage();
  page.on("request", (request) => {
    if (!/^(file|data):/.test(request.url())) console.log(`${name} wants ${request.url()}`);
  });
  await page.goto(pathToFileURL(deck).href);
  await page.addStyleTag({ content: SHEET });
  const slides = await page.locator("section").all();
  if (slides.length === 0) console.log(`${name} has no slides`);
  for (const [index, slide] of slides.entries()) {
    const faults = await slide.evaluate(faultsOf);
    if (faults) console.log(`${name}, slide ${index + 1} ${faults}`);
  }
  for (let at = 0; process.env.SHEETS && at < slides.length; at += 6) {
    const picture = path.join(process.env.SHEETS, `${name}-${at / 6 + 1}.png`);
    const clip = { x: 0, y: (at / 2) * 730, width: 2570, height: 3 * 730 };
    await page.screenshot({ path: picture, fullPage: true, clip });
  }
  const drawings = await page.$$eval("img[src$='.svg']", (all) => all.map((each) => each.src));
  for (const url of new Set(drawings.filter((each) => fs.existsSync(new URL(each))))) {
    await page.goto(url);
    for (const text of await page.evaluate(textOutside)) {
      console.log(`${name}: ${path.basename(url)} cuts off "${text}"`);
    }
  }
  await page.close();
}

async function main() {
  const browser = await chromium.launch({ executablePath });
  try {
    const viewport = { width: 2570, height: 1000 };
    const context = await browser.newContext({ offline: true, viewport, deviceScaleFactor: 0.7 });
    context.setDefaultTimeout(300_000);
    for (const deck of decks) await inspect(context, deck);
  } finally {
    await browser.close();
  }
}

main();
