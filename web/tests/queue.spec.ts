import type { Page, Route } from "@playwright/test";

import type { User } from "./support/corq";
import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

const LATER = ["--begin", "1h"];

const tick = (page: Page, id: number) =>
  page.getByRole("checkbox", { name: `Select job ${id}`, exact: true });
const row = (page: Page, id: number) => page.getByRole("row").filter({ has: tick(page, id) });
const ids = (page: Page) => page.locator("tbody td:nth-child(2)");
const bar = (page: Page) => page.getByRole("region", { name: "Selected jobs" });
const offers = (page: Page) => bar(page).locator(".bulk-actions button");

async function choose(page: Page, action: string) {
  await offers(page).filter({ hasText: action }).click();
  await expect(page.getByRole("dialog")).toBeVisible();
}

async function confirm(page: Page, words: string) {
  await page.getByRole("dialog").getByRole("button", { name: words, exact: true }).click();
}

async function states(user: User) {
  return (await user.json("ls", "--all")).map((job: { state: string }) => job.state);
}

test("the queue follows the jobs, and filters, searches and sorts by its address", async ({
  corq,
  open,
  page,
}) => {
  await corq.run("team", "set", "vision", "--quota", 4);
  await open("/jobs?sort=nonsense");
  await expect(page.getByText("Nothing is queued or running")).toBeVisible();

  const gate = await corq.gate();
  await corq.submit("--team", "vision", "--gpus", 4, "--time", "1h", "--", ...gate.command);
  await corq.submit("--name", HOSTILE, "--gpus", 2, "--preemptible", "true");
  await corq.submit(...LATER, "--param", "lr=0.1,0.25", "--", "train", "{{lr}}");
  await corq.reach(await corq.submit("--name", "broken", "false"), "failed");
  await expect(ids(page)).toHaveText(["1", "2", "3", "4"]);
  await expect(row(page, 1)).toContainText("/ 1h");
  await expect(row(page, 2)).toContainText(`${HOSTILE}preemptible`);
  await expect(row(page, 2)).toContainText(/GPU.*in (59m|1h).*estimated/);
  await expect(row(page, 4).getByRole("link", { name: "e1[1]" })).toBeVisible();
  await page.setViewportSize({ width: 1100, height: 900 });
  await expect(page.getByRole("columnheader", { name: "Run time" })).toBeInViewport({
    ratio: 0.99,
  });
  await tick(page, 2).check();
  await expectGoodManners(page);

  await page.getByRole("button", { name: "failed 1" }).click();
  await expect(ids(page)).toHaveText(["5"]);
  await expect(bar(page)).toBeHidden();
  await page.getByRole("button", { name: "all 5" }).click();
  await page.getByRole("button", { name: "GPUs" }).click();
  await expect(ids(page)).toHaveText(["3", "4", "5", "2", "1"]);
  await page.keyboard.press("/");
  await page.keyboard.type("TRAIN 0.2");
  await expect(ids(page)).toHaveText(["4"]);
  await expect(page).toHaveURL(/sort=gpus&state=all&search=TRAIN%200.2$/);

  await page.reload();
  await expect(ids(page)).toHaveText(["4"]);
  await page.getByLabel("Team", { exact: true }).selectOption("vision");
  await expect(page.getByText("No job matches")).toBeVisible();
  await page.getByRole("button", { name: "Clear filters" }).click();
  await page.getByLabel("Experiment", { exact: true }).selectOption("e1");
  await expect(ids(page)).toHaveText(["3", "4"]);
});

test("ticked jobs take each action, and rows keep their places", async ({ corq, open, page }) => {
  await corq.run("team", "set", "vision", "--quota", 4, "--approve-above", 1);
  const gate = await corq.gate();
  await corq.reach(await corq.submit("--", ...gate.command), "running");
  await corq.submit(...LATER, "--team", "vision", "--gpus", 2, "true");
  await corq.submit(...LATER, "--array", "1-3", "true");
  await open("/jobs?sort=id");

  await ids(page).nth(3).hover();
  await corq.run("cancel", 3);
  await expect(row(page, 3)).toContainText("no longer on this page");
  await expect(ids(page)).toHaveText(["1", "2", "3", "4", "5"]);
  await page.getByRole("heading", { name: "Queue" }).hover();
  await expect(ids(page)).toHaveText(["1", "2", "4", "5"]);

  await tick(page, 1).check();
  await tick(page, 4).click({ modifiers: ["Shift"] });
  await expect(offers(page)).toHaveText(["Approve 1", "Pause", "Set priority", "Cancel"]);
  await choose(page, "Approve");
  await confirm(page, "Approve 1 job");
  await expect(row(page, 2)).toContainText("queued");

  await page.getByRole("button", { name: "all 5" }).click();
  await expect(ids(page)).toHaveCount(5);
  const pickPage = async (action: string) => {
    await expect(page.getByRole("dialog")).toBeHidden();
    await page.getByRole("checkbox", { name: "on this page" }).press("Space");
    await choose(page, action);
  };
  await pickPage("Pause");
  await expect(page.getByRole("dialog")).toContainText("starts over");
  await confirm(page, "Pause 3 jobs");
  await expect(page.getByText("3 jobs paused")).toBeVisible();
  expect(await states(corq)).toEqual(["running", "paused", "cancelled", "paused", "paused"]);
  await expect(row(page, 5)).toContainText("paused");

  await pickPage("Resume");
  await corq.run("cancel", 5);
  await confirm(page, "Resume 3 jobs");
  const summary = page.getByRole("dialog", { name: "2 jobs resumed, 1 refused" });
  await expect(summary.getByRole("listitem")).toHaveText(/already finished \(cancelled\).*5/);
  await page.keyboard.press("Escape");
  await expect(row(page, 5)).toContainText("cancelled");

  await pickPage("Retry");
  await confirm(page, "Retry 2 jobs");
  await expect(row(page, 5)).toContainText("queued");

  await pickPage("Set priority");
  await page.getByRole("textbox", { name: "Priority" }).fill("high");
  await confirm(page, "Set the priority of 5 jobs");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("high");
  await page.getByRole("textbox", { name: "Priority" }).fill("150");
  await page.keyboard.press("Enter");
  await expect(row(page, 1)).toContainText("150");

  await pickPage("Pause");
  await page.getByLabel("Also pause the 1 running job").check();
  await confirm(page, "Pause 5 jobs");
  await expect.poll(() => states(corq)).toEqual(Array(5).fill("paused"));
});

test("a user cancels all of their own that match, and none that came later", async ({
  corq,
  open,
  page,
}) => {
  const ada = await corq.user("ada");
  await corq.submit(...LATER, "--name", "shard of another", "true");
  await ada.submit(...LATER, "--name", "shard", "--array", "1-600", "true");
  await ada.submit(...LATER, "--name", "kept", "true");
  await open("/jobs?search=shard", ada);

  await tick(page, 1).check();
  await expect(bar(page)).toContainText("You may change none of these jobs");
  await page.getByRole("button", { name: "Next page" }).click();
  await tick(page, 51).check();
  await expect(bar(page)).toContainText("2 selected");
  await page.getByRole("button", { name: "Select all 601 that match" }).click();
  await expect(offers(page)).toHaveText(["Pause 600", "Set priority 600", "Cancel 600"]);
  await choose(page, "Cancel");
  await ada.submit(...LATER, "--name", "shard that is late", "true");
  await confirm(page, "Cancel 600 jobs");

  await expect(page.getByText("600 jobs cancelled")).toBeVisible();
  await expect(ids(page)).toHaveText(["1", "603"]);
  expect((await corq.json("ls")).map((job: { id: number }) => job.id)).toEqual([1, 602, 603]);
  await page.getByLabel("User", { exact: true }).selectOption("Mine");
  await expect(ids(page)).toHaveText(["603"]);
});

test("an action that is cut short says how far it came", async ({ corq, open, page }) => {
  await corq.submit(...LATER, "--array", "1-600", "true");
  await open("/timeline");
  await page.getByRole("link", { name: "Queue", exact: true }).click();
  const begin = async (action: string, words: string) => {
    await page.getByRole("checkbox", { name: "on this page" }).check();
    await page.getByRole("button", { name: "Select all" }).click();
    await choose(page, action);
    await confirm(page, words);
  };

  let requests = 0;
  await page.route("**/jobs/pause", (route) => (++requests > 1 ? route.abort() : route.continue()));
  await begin("Pause", "Pause 600 jobs");
  await expect(page.getByRole("alert")).toContainText(
    /250 jobs paused.*350 jobs to go.*not answer/,
  );

  const held = new Promise<Route>((resolve) => void page.route("**/jobs/cancel", resolve));
  await begin("Cancel", "Cancel 600 jobs");
  const first = await held;
  await page.goBack();
  await expect(page.getByRole("heading", { name: "Timeline" })).toBeVisible();
  await first.continue();
  await expect(page.getByText("250 jobs cancelled. It stopped with 350 jobs to go.")).toBeVisible();
  expect(await corq.json("ls", "--limit", 1000)).toHaveLength(350);
});
