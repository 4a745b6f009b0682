// Opens a gateway's page in two tabs: `two_tabs.js PORT PID CHROMIUM PICTURE`. It ends by sending
// PID a SIGTERM.
"use strict";

const assert = require("node:assert");
const { chromium } = require("playwright-core");

const [port, pid, executablePath, picture] = process.argv.slice(2);

async function main() {
  const args = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  const browser = await chromium.launch({ executablePath, args });
  try {
    const tabs = [await browser.newPage(), await browser.newPage()];
    for (const tab of tabs) {
      tab.setDefaultTimeout(120_000);
      tab.on("pageerror", assert.ifError);
      await tab.goto(`http://127.0.0.1:${port}/`);
      await tab.getByText("This first message is the file").waitFor();
    }
    const message = "<b>héllo</b> 🌍";
    await tabs[0].getByLabel("Message").fill(message);
    await tabs[0].keyboard.press("Enter");
    for (const tab of tabs) await tab.getByText(message, { exact: true }).waitFor();
    await tabs[1].screenshot({ path: picture });

    process.kill(Number(pid), "SIGTERM");
    for (const tab of tabs) {
      await tab.getByText("with code").waitFor();
      assert.strictEqual(await tab.getByRole("status").textContent(), "Closed, with code 1001.");
    }
    console.log("passed");
  } finally {
    await browser.close();
  }
}

main();
