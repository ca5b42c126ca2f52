import type { Page } from "@playwright/test";

import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

const MACHINE = "node: {name: lab1, cpus: 16, memory: 64G}\nmonitor: {period: 0.2s}\n";

function cards(page: Page) {
  return page.getByRole("listitem", { name: /^GPU \d+$/ });
}

function key(page: Page, name: string) {
  return page.getByRole("group", { name: "Legend" }).getByRole("button", { name });
}

test("the map follows each GPU's holders and condition", async ({ corq, open, page }) => {
  corq.useDriver(6);
  corq.configure(MACHINE);
  const outOfService = [`4 process ${process.pid}`, "5 ecc 3"];
  corq.tellDriver(...outOfService);
  await corq.run("team", "set", "vision", "--quota", 2);
  await corq.run("team", "set", "speech");
  await open("/");
  await expect(cards(page).nth(4)).toContainText("Outside use");
  await expect(cards(page).nth(5)).toContainText("Faulty");
  await expect(key(page, "Free")).toHaveText("Free 4");

  const gate = await corq.gate();
  const submit = (name: string, ...flags: (string | number)[]) =>
    corq.submit("--name", name, ...flags, "--", ...gate.command);
  const trainer = await submit(HOSTILE, "--team", "vision", "--gpus", 1);
  await submit("notebook", "--team", "speech", "--gpus", 1, "--preemptible");
  await submit("half", "--team", "vision", "--gpus", 0.5);
  await submit("quarter", "--team", "vision", "--gpus", 0.25);
  await submit("large", "--team", "vision", "--gpus", 2);
  const [busy] = (await corq.json("show", trainer)).replicas[0].gpus;
  corq.tellDriver(...outOfService, `${busy} busy 90`);

  const card = (hasText: string) => cards(page).filter({ hasText });
  await expect(card(HOSTILE)).toContainText("90%");
  await expect(card("notebook")).toContainText(/idle \d+s.*borrowed/);
  await expect(card("half")).toContainText(/50%.*quarter25%/);
  await expect(key(page, "Idle but held")).toHaveText("Idle but held 2");
  await expect(page.getByRole("row", { name: /vision/ })).toContainText("1.75 / 2");
  await expect(page.getByRole("region", { name: "Waiting longest" })).toContainText(/large.*quota/);
  await expectGoodManners(page);

  await key(page, "Idle but held").click();
  await key(page, "speech").click();
  await page.getByRole("button", { name: "Load" }).click();
  await page.reload();
  await expect(cards(page)).toHaveText([/notebook/]);
  await expect(page.getByRole("button", { name: "Load" })).toHaveAttribute("aria-pressed", "true");
  await page.getByRole("searchbox").fill("half");
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await page.getByRole("button", { name: "Show all" }).click();

  await card(HOSTILE).click();
  await expect(page).toHaveURL(new RegExp(`/ui/jobs/${trainer}$`));
  await page.goBack();
  gate.open();
  await expect(key(page, "Free")).toHaveText("Free 4");
  await page.getByRole("link", { name: "vision", exact: true }).click();
  await expect(page).toHaveURL(/\/ui\/jobs\?team=vision$/);
});

test("an admin drains and resumes a node from its page", async ({ corq, open, page }) => {
  corq.useDriver(2);
  corq.configure(MACHINE);
  corq.tellDriver("0 busy 80", "1 busy 20");
  await corq.submit("--name", HOSTILE, "--gpus", 1, "--", ...(await corq.gate()).command);
  await open("/");
  await page.getByRole("link", { name: "lab1" }).click();
  await expect(page.getByRole("table", { name: "Jobs on lab1" })).toContainText(HOSTILE);
  await expect(page.getByRole("table", { name: "Cards" })).toContainText("H200");
  await page.getByRole("button", { name: "24h" }).click();
  await expect(page).toHaveURL(/range=24h/);
  await expect(page.getByRole("figure", { name: "GPU load" })).toContainText("Mean 50%");

  await page.getByRole("button", { name: "Drain lab1" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Reason").fill(HOSTILE);
  await dialog.getByLabel("From").fill("soonish");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("soonish");
  await dialog.getByLabel("From").fill("2");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("unit");
  await dialog.getByLabel("From").fill("");
  await page.keyboard.press("Enter");
  await expect(page.getByText(/^Drained .* ago/)).toContainText(HOSTILE);
  expect((await corq.json("nodes"))[0].drain.reason).toBe(HOSTILE);
  await expectGoodManners(page);

  await page.getByRole("button", { name: "Resume lab1" }).click();
  await expect(cards(page).filter({ hasText: "Free" })).toHaveCount(1);
  expect((await corq.json("nodes"))[0].drain).toBeNull();
});

test("a user sees a machine without GPUs, and cannot drain it", async ({ corq, open, page }) => {
  corq.configure("node: {name: lab1, cpus: 4, memory: 8G, gpus: []}\n");
  await open("/", await corq.user("ada"));
  await expect(page.getByText("No job runs here")).toBeVisible();

  await corq.submit("--name", "convert", "--cpus", 3, "--", ...(await corq.gate()).command);
  await expect(page.getByRole("row", { name: /convert/ })).toContainText("running");
  await expect(page.getByText("3 of 4")).toBeVisible();

  await page.getByRole("link", { name: "lab1" }).click();
  await expect(page.getByRole("region", { name: "Facts" })).toBeVisible();
  await expect(page.getByRole("button", { name: /Drain/ })).toHaveCount(0);
});
