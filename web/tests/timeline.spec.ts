import type { Locator, Page } from "@playwright/test";

import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

function barOf(page: Page, job: string, standing: string) {
  return page.getByRole("link", { name: new RegExp(`^${job}\\b.*, ${standing}, `) });
}

async function edges(locator: Locator) {
  const box = await locator.boundingBox();
  if (!box) {
    throw new Error("it is not drawn");
  }
  return { left: box.x, right: box.x + box.width, top: box.y, bottom: box.y + box.height };
}

test("shows what ran, runs and is planned on each GPU, and follows the jobs", async ({
  corq,
  open,
  page,
}) => {
  const [first, second] = [await corq.gate(), await corq.gate()];
  const long = await corq.submit("--gpus", 3, "--time", "2h", "--", ...first.command);
  const halves = [];
  for (const name of [HOSTILE, "other half"]) {
    const options = ["--gpus", 0.5, "--time", "1h", "--name", name];
    halves.push(await corq.submit(...options, "--", ...second.command));
  }
  const large = await corq.submit("--gpus", 4, "--time", "3h", "--name", "large", "--", "false");
  const brief = await corq.submit("--gpus", 1, "--time", "30m", "--", ...first.command);
  const plain = await corq.submit("--time", "2h", "--", ...first.command);
  await corq.submit("--after", large, "--", "true");
  await open("/timeline?span=12h", await corq.user("nobody"));

  await expect(barOf(page, long, "running")).toHaveAccessibleName(/GPUs 0–2/);
  await expect(barOf(page, plain, "running")).toHaveAccessibleName(/no GPU/);
  const [upper, lower, backfilled, reserved, lane] = await Promise.all(
    [
      barOf(page, halves[0], "running"),
      barOf(page, halves[1], "running"),
      barOf(page, brief, "planned"),
      barOf(page, large, "reserved"),
      page.locator(".lane", { hasText: "GPU 3" }),
    ].map(edges),
  );
  expect([upper.top, upper.bottom, lower.bottom]).toEqual([lane.top, lower.top, lane.bottom]);
  expect(backfilled.top).toBe(lane.top);
  expect(backfilled.right).toBeLessThan(reserved.left);
  const next = page.getByRole("region", { name: "Planned next" });
  await expect(next.getByRole("row")).toHaveText([/Job/, /GPU 3/, /large.*GPUs 0–3/]);
  await expect(next).toContainText("1 waiting job: 1 behind other jobs");
  await expect(page.getByRole("region", { name: "Reservations" })).toContainText("large");

  await barOf(page, halves[0], "running").hover();
  await expect(page.getByRole("tooltip")).toContainText(HOSTILE);
  await expect(page.getByRole("tooltip")).toContainText("its time limit");
  await expectGoodManners(page);

  second.open();
  await expect(barOf(page, brief, "running")).toHaveAccessibleName(/GPU 3/);
  first.open();
  await expect(barOf(page, large, "failed")).toHaveAttribute("data-mark", "failed");
  await expect(next).toContainText("No start is planned");
});

test("keeps its range and search in the address, and works by keyboard", async ({
  corq,
  open,
  page,
}) => {
  await open("/timeline");
  await expect(page.getByText("No job is on these nodes")).toBeVisible();

  const gate = await corq.gate();
  const running = await corq.submit("--gpus", 4, "--time", "10m", "--", ...gate.command);
  const planned = await corq.submit("--gpus", 4, "--time", "10m", "--", "true");
  const [{ name }] = await corq.json("nodes");
  await corq.run("node", "drain", name, "--at", "25m", "--reason", "new disks");
  await expect(page.getByRole("group", { name, exact: true })).toContainText(/drains at.*disks/);
  await expect(page.locator(".gantt .drain")).toBeVisible();
  await expect(barOf(page, planned, "planned")).toBeVisible();

  const press = (button: string) => page.getByRole("button", { name: button, exact: true }).click();
  await press("Zoom in");
  await expect(page).toHaveURL(/\?span=15m$/);
  await expect(barOf(page, planned, "planned")).toBeHidden();
  await press("Later");
  await expect(page).toHaveURL(/span=15m&at=/);
  await page.reload();
  await expect(barOf(page, planned, "planned")).toBeVisible();
  await press("Earlier");
  await press("Earlier");
  await press("Earlier");
  await expect(barOf(page, running, "running")).toBeHidden();
  await press("Now");
  await press("Zoom out");
  await expect(page).toHaveURL(/\?span=1h$/);
  await press("Fit");
  await expect(page).toHaveURL(/timeline$/);

  await page.getByRole("searchbox").fill("no such node");
  await expect(page.getByText("No node matches")).toBeVisible();
  await page.getByRole("searchbox").fill("A100");
  await expect(page).toHaveURL(/search=A100$/);
  await expect(barOf(page, planned, "planned")).toBeVisible();

  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await expect(barOf(page, running, "running")).toBeFocused();
  await page.keyboard.press("ArrowRight");
  await expect(page.getByRole("tooltip")).toContainText(`${planned}`);
  await expect(page.getByRole("tooltip")).toContainText("planned");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("tooltip")).toBeHidden();
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(new RegExp(`/jobs/${planned}$`));
});

test("merges runs that are too short to see, and zooms in on them", async ({
  corq,
  open,
  page,
}) => {
  await corq.run("wait", await corq.submit("--gpus", 4, "--array", "1-5", "--", "true"));
  await open("/timeline?span=7d");

  await page.getByRole("button", { name: /^5 runs, past, .*GPUs 0–3/ }).click();

  await expect(page).toHaveURL(/span=\dm&at=/);
});
