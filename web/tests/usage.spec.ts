import { readFileSync } from "node:fs";

import { FOUR_GPUS } from "./support/corq";
import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

test("usage is reported by period and group, and downloads as the command's CSV", async ({
  corq,
  open,
  page,
}) => {
  corq.configure(`${FOUR_GPUS}usage: {time_zone: UTC, currency: EUR, rates: {gpu: 3600000}}\n`);
  await corq.run("team", "set", "vision", "--quota", 4);
  await open("/usage");
  await expect(page.getByText("Nothing ran in this period")).toBeVisible();

  await corq.run(
    "run",
    "--team",
    "vision",
    "--gpus",
    2,
    "--project",
    HOSTILE,
    "--name",
    "=1+1",
    "sleep",
    0.1,
  );
  await corq.run("run", "--team", "vision", "--array", "1-50", "true");
  const rows = page.getByRole("table", { name: "Usage" }).getByRole("row");
  await expect(rows.nth(1)).toContainText("vision51");
  const [{ cost }] = await corq.json("usage");
  await expect(page.getByText(`${Math.round(cost).toLocaleString("en")}.00 EUR`)).toBeVisible();

  await page.getByRole("button", { name: "Jobs", exact: true }).first().click();
  await expect(page.getByRole("figure", { name: "Jobs over time" })).toContainText("Jobs that ran");
  await page.getByRole("button", { name: "By project" }).click();
  await expect(rows).toContainText(["Project", HOSTILE, "No project"]);
  await expectGoodManners(page);
  await page.getByRole("columnheader", { name: "Jobs" }).getByRole("button").dblclick();
  await expect(rows).toContainText(["Project", "No project", HOSTILE]);

  await page.getByRole("link", { name: HOSTILE }).click();
  await expect(rows).toContainText(["Job", "1 =1+1"]);
  await page.getByRole("button", { name: "Stop filtering by project" }).click();
  await expect(rows).toHaveCount(51);
  await page.getByRole("button", { name: "Next" }).click();
  await expect(rows).toHaveCount(2);

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the report as CSV" }).click();
  const saved = readFileSync(await (await download).path(), "utf8");
  expect(saved.trimEnd()).toBe(await corq.run("usage", "--by", "job", "--csv"));
  expect(saved).toContain("'=1+1");

  await page.getByRole("button", { name: "Dates" }).click();
  await page.getByLabel("Before").fill("2020-01-01");
  await expect(page.getByText("Nothing ran in this period")).toBeVisible();
  await page.getByLabel("From").fill("2021-01-01");
  await expect(page.getByRole("alert")).toContainText("period is empty");
});

test("a user sees only their own usage", async ({ corq, open, page }) => {
  const ada = await corq.user("ada");
  await corq.run("run", "true");
  await ada.run("run", "true");

  await open("/usage", ada);
  await expect(page.getByText("What your own jobs have held and used.")).toBeVisible();
  await expect(page.getByRole("table", { name: "Usage" }).getByRole("link")).toHaveText(["ada"]);

  await open("/usage?user=bob", ada);
  await expect(page.getByRole("alert")).toContainText("may see what bob has used");
});
