import { defineConfig } from "@playwright/test";

import tests from "../playwright.config";

export default defineConfig({
  ...tests,
  testDir: ".",
  testMatch: "*.bench.ts",
  globalSetup: "../tests/support/install.ts",
  outputDir: "../test-results",
  workers: 1,
  timeout: 0,
});
