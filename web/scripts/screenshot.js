// Usage: examples/demo.sh build/corq node screenshot.js PICTURE.png
// Takes the README's picture of the demo's dashboard.

import { execFileSync } from "node:child_process";
import process from "node:process";

import { chromium } from "@playwright/test";

/** @param {string} program @param {string[]} words */
function outputOf(program, ...words) {
  return execFileSync(program, words, { encoding: "utf8" }).trim();
}

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? outputOf("which", "chromium-headless-shell"),
});
try {
  const page = await browser.newPage({
    viewport: { width: 1360, height: 850 },
    deviceScaleFactor: 1.5,
  });
  await page.goto(outputOf("corq", "dashboard"));
  await page.getByText("robotics").first().waitFor();
  await page.locator("[aria-busy=true]").waitFor({ state: "detached" });
  await page.screenshot({ path: process.argv[2] });
} finally {
  await browser.close();
}
