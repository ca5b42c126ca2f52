import { expect, type Page } from "@playwright/test";
import axe from "axe-core";

const PHONE = { width: 375, height: 740 };

async function seriousFindings(page: Page) {
  const { violations } = await page.evaluate(() =>
    (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ["violations"] }),
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}: ${node.failureSummary}`));
}

async function useTheme(page: Page, colorScheme: "light" | "dark") {
  await page.emulateMedia({ colorScheme });
  await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
}

/**
 * The view as it stands has no serious finding of axe, in the light theme at a desk and the dark one
 * on a phone, fits the phone's width, and has made no element out of users' text.
 */
export async function expectGoodManners(page: Page) {
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  await expect(page.locator("img")).toHaveCount(0);
  await page.evaluate(axe.source);
  expect(await seriousFindings(page)).toEqual([]);

  const desk = page.viewportSize() ?? PHONE;
  await page.setViewportSize(PHONE);
  await useTheme(page, "dark");
  await expect
    .poll(() => page.evaluate(() => document.documentElement.scrollWidth))
    .toBeLessThanOrEqual(PHONE.width);
  expect(await seriousFindings(page)).toEqual([]);

  await page.setViewportSize(desk);
  await useTheme(page, "light");
}
