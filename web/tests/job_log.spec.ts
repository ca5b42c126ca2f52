import { readFileSync, rmSync, writeFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

const MOST_ROWS = 1_000;

const screenOf = (page: Page) => page.getByRole("log");
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const line = (page: Page, text: string) => screenOf(page).getByText(text, { exact: true });

async function numbersOn(page: Page) {
  const rows = await screenOf(page).locator("[data-start]").allTextContents();
  expect(rows.length).toBeLessThan(MOST_ROWS);
  // The first and the last row, far out of sight, may be incomplete.
  const numbers = rows.slice(1, -1).map(Number).filter(Boolean);
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index));
  return numbers;
}

function setHidden(page: Page, isHidden: boolean) {
  return page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, isHidden);
}

test("a long log opens at its end, scrolls, jumps, is searched, copied and saved", async ({
  corq,
  open,
  page,
}) => {
  const colors = [30, 31, 32, 33, 34, 35, 36, 37, 93, 7, 41].map((n) => `\x1b[${n}mink\x1b[m`);
  const head = `${HOSTILE}\n\n${colors.join(" ")}\n10%\r100%\nNeedle one\n${"wide ".repeat(99)}needle\n`;
  corq.write("head", head);
  const id = await corq.submit("sh", "-c", "cat head; seq 10000000; echo the end");
  await corq.reach(id, "succeeded");
  await open(`/jobs/${id}/logs`);
  await expect(line(page, "the end")).toBeInViewport();

  await screenOf(page).hover();
  await expect(async () => {
    await page.mouse.wheel(0, -4000);
    expect((await numbersOn(page)).at(-1)).toBeLessThan(9_999_400);
  }).toPass({ intervals: [0] });
  await numbersOn(page);

  await page.getByRole("slider").fill("500");
  await expect.poll(async () => Math.round((await numbersOn(page))[0] / 1e5)).toBe(51);
  await screenOf(page).press("End");
  await expect(line(page, "the end")).toBeInViewport();

  const search = page.getByRole("searchbox");
  const current = screenOf(page).locator("[aria-current]");
  const status = page.getByRole("search").getByRole("status");
  await search.fill("NEEDLE");
  await button(page, "Wrap").click();
  await search.press("Shift+Enter");
  await expect(current).toContainText("wide needle");
  await expect(current.locator("mark")).toBeInViewport();
  await expect(screenOf(page).locator("mark")).toHaveText(["Needle", "needle"]);
  await button(page, "Next match").click();
  await expect(current).toHaveText("Needle one");
  await expect(status).toHaveText("Continued from the start");
  await search.fill("10%");
  await search.press("Enter");
  await expect(status).toContainText("overdrawn");
  await search.fill("nowhere");
  await search.press("Enter");
  await expect(status).toHaveText("No match");

  await button(page, "Start").click();
  await expect(line(page, HOSTILE)).toBeInViewport();
  await expect(screenOf(page).locator("[data-look~=ink]")).toHaveCount(10);
  const selected = await screenOf(page).evaluate((screen) => {
    const rows = screen.querySelectorAll("[data-start]");
    getSelection()?.setBaseAndExtent(rows[0], 0, rows[4], 1);
    return getSelection()?.toString();
  });
  expect(selected).toBe(`${HOSTILE}\n\n${"ink ".repeat(10)}ink\n100%\nNeedle one`);
  await expectGoodManners(page);

  const small = await corq.submit("cat", "head");
  await open(`/jobs/${small}/logs`);
  await expect(line(page, HOSTILE)).toBeVisible();
  const saving = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download" }).click();
  const saved = await saving;
  expect(saved.suggestedFilename()).toBe(`job-${small}-attempt-1-replica-0.log`);
  expect(readFileSync(await saved.path(), "utf8")).toBe(head);
});

test("a log is followed through a restart, a hidden tab, a flood and a retry", async ({
  corq,
  open,
  page,
}) => {
  const gates = await Promise.all([1, 2, 3, 4, 5].map(() => corq.gate()));
  const parts = [
    String.raw`echo attempt $CORQ_ATTEMPT; [ $CORQ_ATTEMPT = 1 ] || exit 0; printf 'a\342\202'`,
    String.raw`printf '\254\n'; seq 1 20`,
    "seq 21 100",
    "seq 101 3000000",
    "echo unseen",
    "false",
  ];
  const script = parts.map((part, index) => `${part}; ${gates[index]?.wait ?? "exit"}`).join("; ");
  const id = await corq.submit("--begin", "1h", "sh", "-c", script);
  await open(`/jobs/${id}/logs`);
  await expect(page.getByText("This job has not started")).toBeVisible();
  await corq.run("update", id, "--begin", "none");
  await expect(line(page, "a")).toBeVisible();

  await corq.run("server", "stop");
  await expect(page.getByText("Disconnected.")).toBeVisible();
  gates[0].open();
  await corq.run("ls");
  await expect(line(page, "20")).toBeVisible();
  const numbers = Array.from({ length: 20 }, (_, index) => `${index + 1}\n`).join("");
  expect(await screenOf(page).textContent()).toBe(`attempt 1\na€\n${numbers}`);

  const streamEnd = page.waitForEvent("requestfailed", (sent) => sent.url().includes("follow"));
  await setHidden(page, true);
  await streamEnd;
  gates[1].open();
  await expect.poll(() => corq.run("logs", id, "--tail", 1)).toBe("100");
  await setHidden(page, false);
  await expect(line(page, "100")).toBeInViewport();
  expect(await numbersOn(page)).toHaveLength(99);

  gates[2].open();
  await expect(line(page, "3000000")).toBeInViewport();
  await screenOf(page).press("PageUp");
  await expect(button(page, "Follow")).toHaveAttribute("aria-pressed", "false");
  await expect(line(page, "3000000")).not.toBeInViewport();
  gates[3].open();
  await expect(line(page, "unseen")).toBeAttached();
  await expect(line(page, "unseen")).not.toBeInViewport();
  await button(page, "Back to the live end").click();
  await expect(line(page, "unseen")).toBeInViewport();
  await numbersOn(page);

  gates[4].open();
  await button(page, "Retry").click();
  await expect(screenOf(page)).toHaveText("attempt 2");
  await page.getByLabel("Attempt").selectOption("1");
  await expect(line(page, "unseen")).toBeInViewport();
  await button(page, "Show attempt 2").click();
  await expect(screenOf(page)).toHaveText("attempt 2");
});

test("a followed log that is cut short or deleted says so", async ({ corq, open, page }) => {
  const gate = await corq.gate();
  const id = await corq.submit("sh", "-c", `seq 100; ${gate.wait}`);
  await page.clock.install();
  await open(`/jobs/${id}/logs`);
  await expect(line(page, "100")).toBeVisible();
  const { log_path } = await corq.json("show", id);
  const expectAfterSilence = (text: RegExp) =>
    expect(async () => {
      await page.clock.fastForward(10_000);
      expect(await page.locator(".log-body").textContent()).toMatch(text);
    }).toPass();

  writeFileSync(log_path, "anew\n");
  await expectAfterSilence(/^anew\n$/);
  rmSync(log_path);
  await expectAfterSilence(/There is no log/);
});
