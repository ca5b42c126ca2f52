import { execFileSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

// The headless shell is the same engine, without the windows that cost each test a second.
const chromium =
  process.env.CHROMIUM ?? execFileSync("which", ["chromium-headless-shell"]).toString().trim();

export default defineConfig({
  testDir: "tests",
  globalSetup: "./tests/support/install.ts",
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  workers: 2,
  reporter: "list",
  timeout: 180_000,
  expect: { timeout: 45_000 },
  use: {
    actionTimeout: 45_000,
    viewport: { width: 1360, height: 900 },
    locale: "en-GB",
    timezoneId: "UTC",
    screenshot: "only-on-failure",
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
});
