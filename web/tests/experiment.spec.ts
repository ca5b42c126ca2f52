import type { Locator, Page } from "@playwright/test";

import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

const tile = (page: Page, label: string) => page.locator(".tile", { hasText: label });
const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });
const trialIds = (page: Page) => page.getByRole("table").getByRole("link");

async function confirm(page: Page, action: string, confirmation = action) {
  await button(page, action).click();
  await button(page.getByRole("dialog"), confirmation).click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
}

test("a sweep's trials, curves and plot follow it live", async ({ corq, open, page }) => {
  await open("/experiments");
  await expect(page.getByText("No experiments yet")).toBeVisible();

  const gate = await corq.gate();
  const script = `corq report loss=50 "note=$CORQ_PARAM_TAG"; ${gate.wait}
    corq report loss=$CORQ_PARAM_LR --step 9`;
  const param = { lr: ["10", "0.1", "9", "0.001"], tag: [HOSTILE] };
  const sweep = { name: HOSTILE, command: script, param, minimize: "loss", deadline: "1h" };
  await corq.submit("-f", corq.write("sweep.json", JSON.stringify(sweep)));
  await page.getByRole("link", { name: `e1 ${HOSTILE}` }).click();
  await expect(tile(page, "Workers running")).toContainText("4");
  const curves = page.getByRole("figure", { name: "loss by step" });
  await expect(curves.locator("strong")).toHaveText(["50", "50", "50", "50"]);

  gate.open();
  await expect(tile(page, "Best loss")).toContainText("0.001");
  await expect(tile(page, "Deadline")).toContainText(/59m.* earlymet/);
  await expect(curves.locator("strong")).toHaveText(["10", "0.1", "9", "0.001"]);
  await expect(trialIds(page)).toHaveText(["4", "2", "3", "1"]);
  await expect(page.getByRole("row", { name: "best" })).toContainText(HOSTILE);
  await expectGoodManners(page);

  await button(page, "loss").click();
  await expect(trialIds(page)).toHaveText(["1", "3", "2", "4"]);
  await page.getByLabel("Draw the curve of job 2").check();
  await page.getByLabel("Log scale").check();
  await page.reload();
  await expect(curves.locator("strong")).toHaveText(["0.1"]);
  await expect(page.getByLabel("Log scale")).toBeChecked();

  const plot = page.getByRole("region", { name: "Plot" });
  await expect(plot.getByText("lr (log)")).toBeVisible();
  await page.getByLabel("Horizontal axis").selectOption("tag");
  await expect(plot.getByText("<img src=x…", { exact: true })).toBeVisible();
  await expect(plot.getByRole("link", { name: "Job 3" })).toHaveAttribute("href", "/ui/jobs/3");
  await plot.getByRole("group").press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(/\/ui\/jobs\/2$/);
});

test("the owner steers an experiment, and others only see it", async ({ corq, open, page }) => {
  const [ada, bo] = await Promise.all([corq.user("ada"), corq.user("bo")]);
  await ada.submit("--name", "moons", "--array", "1-120", "--begin", "1h", "true");
  await corq.submit("--name", "stars", "--array", "1-2", "--begin", "1h", "true");

  await open("/experiments", bo);
  await expect(page.getByRole("row")).toHaveCount(3);
  await page.getByRole("searchbox").fill("ADA");
  await expect(page.getByRole("row")).toHaveCount(2);
  await page.getByRole("link", { name: "e1 moons" }).click();
  await button(page, "Last").click();
  await expect(trialIds(page).first()).toHaveText("101");
  await expect(page.locator(".page-head").getByRole("button")).toHaveCount(0);

  await open("/experiments/e1/details", ada);
  const state = page.locator(".page-head .badge");
  await button(page, "Deadline and limits").click();
  await page.getByLabel("Deadline", { exact: true }).fill("soon");
  await button(page, "Save").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("soon");
  await page.getByLabel("Deadline", { exact: true }).fill("2h");
  await page.getByLabel("Estimate").fill("1h");
  await page.getByLabel("Most jobs at once").fill("2");
  await button(page, "Save").click();
  await expect(tile(page, "Deadline")).toContainText("at risk");
  await expect(tile(page, "Workers running")).toContainText("needed, at most 2");
  await expect(page.getByText("It cannot meet its deadline")).toBeVisible();

  await confirm(page, "Pause");
  await expect(state).toHaveText("paused");
  await button(page, "Resume").click();
  await expect(state).toHaveText("queued");
  await confirm(page, "Cancel", "Cancel the experiment");
  await expect(state).toHaveText("cancelled");
  await confirm(page, "Retry");
  await expect(page.getByText("120 jobs queued again")).toBeVisible();

  await open("/experiments?show=unfinished", ada);
  await expect(page.getByRole("row", { name: "moons" })).toContainText("at risk");
  await expectGoodManners(page);
});

test("a pipeline is a graph that leads to its jobs", async ({ corq, open, page }) => {
  await corq.run(
    "team",
    "set",
    "vision",
    "--quota",
    "a100=4",
    "--approve-above",
    "a100=1",
    "--member",
    "ada",
  );
  const ada = await corq.user("ada");
  const pipeline = {
    get: { command: "corq report size=3", gpus: 2 },
    fit: { command: "test {{index}} = 1 -o -e fixed", array: "1-2", after: "get" },
    ship: { command: "true", when: `get.size == ${HOSTILE}` },
    tidy: { command: "true", after_any: ["get", "fit"] },
  };
  await ada.submit("-f", corq.write("flow.json", JSON.stringify({ pipeline })));
  await open("/experiments/e1");
  const stage = (name: string) => page.getByRole("link", { name: new RegExp(`^${name} `) });

  await expect(stage("get")).toContainText("unapproved");
  await button(page, "Approve").click();
  await expect(stage("tidy")).toContainText("succeeded");
  await expect(stage("fit")).toContainText("1 succeeded, 1 failed");
  await expect(stage("ship")).toContainText("skipped");
  await expect(stage("ship")).toContainText(HOSTILE);
  await expect(stage("get")).toHaveAttribute("href", "/ui/jobs/1");
  const lefts = await Promise.all(
    ["get", "fit", "ship", "tidy"].map(async (name) => (await stage(name).boundingBox())?.x ?? 0),
  );
  expect(lefts.map((left) => lefts.filter((other) => other < left).length)).toEqual([0, 1, 1, 3]);
  await expectGoodManners(page);

  await stage("fit").click();
  await expect(trialIds(page)).toHaveText(["2", "3"]);
  await page.getByLabel("State").selectOption("failed");
  await expect(trialIds(page)).toHaveText(["3"]);
  corq.write("fixed", "");
  await confirm(page, "Retry");
  await expect(page.getByText("No job matches")).toBeVisible();
  await expect(page.locator(".page-head .badge")).toHaveText("succeeded");

  await button(page, "Retry").click();
  await page.getByLabel("From the stage").fill("fit");
  await page.keyboard.press("Enter");
  await expect(page.getByText("3 jobs queued again")).toBeVisible();
  await corq.run("wait", "e1");
  expect([await corq.json("show", 1), await corq.json("show", 2)]).toMatchObject([
    { attempt: 1 },
    { attempt: 2 },
  ]);
});

test("running trials are stopped by a pause, and killed by a forced cancel", async ({
  corq,
  open,
  page,
}) => {
  const gate = await corq.gate();
  const script = `[ $CORQ_ATTEMPT = 1 ] || trap '' TERM; corq report run=$CORQ_ATTEMPT.000001; ${gate.wait}`;
  await corq.submit("--array", "1-2", "--grace", "1h", "sh", "-c", script);
  await open("/experiments/e1");
  const rows = page.locator("tbody tr");
  await expect(rows).toHaveText([/running 1\.000001/, /running 1\.000001/]);

  await button(page, "Pause").click();
  await page.getByLabel("Stop the running jobs too").check();
  await button(page.getByRole("dialog"), "Pause").click();
  await expect(rows).toHaveText([/paused/, /paused/]);
  await button(page, "Resume").click();
  await expect(rows).toHaveText([/running 2\.000001/, /running 2\.000001/]);

  await button(page, "Cancel").click();
  await page.getByLabel("Kill what runs at once").check();
  await button(page, "Cancel the experiment").click();
  await expect(rows).toHaveText([/cancelled/, /cancelled/]);
});

test("a long pipeline comes in pages", async ({ corq, open, page }) => {
  const stages = Array.from({ length: 10_000 }, (_, at) => [
    `s${at}`,
    at === 0 ? { command: "true", begin: "1h" } : { command: "true", after: `s${at - 1}` },
  ]);
  const file = JSON.stringify({ pipeline: Object.fromEntries(stages) });
  await corq.submit("-f", corq.write("chain.json", file));

  await open("/experiments/e1/graph?page=100");
  await expect(page.locator("a.pipeline-stage")).toHaveCount(100);
  await expect(page.locator("a.pipeline-stage").first()).toContainText(
    /^s9900.*after 1 stage not shown/,
  );
});

test("extreme numbers are drawn", async ({ corq, open, page }) => {
  const script = `corq report tiny=1e-300 huge=1e308 negative=-1 flat=1e17 near=1 odd=$CORQ_PARAM_X
    corq report tiny=1 huge=-1e308 negative=0 flat=1e17 near=1.0000000000000002
    corq report late=1 --step 999999999999999998; corq report late=2 spread=1e$CORQ_INDEX`;
  await corq.run("run", "--param", "x=1e-320,1e308,nan,-1e308", "--", "sh", "-c", script);

  await open("/experiments/e1?y=result.odd&curve=flat");
  await expect(page.getByText("1 job without a number left out")).toBeVisible();
  await expect(page.getByLabel("Log scale")).not.toBeChecked();
  await page.getByLabel("Value of the curves").selectOption("spread");
  await expect(page.getByLabel("Log scale")).toBeChecked();
  const latest = page.getByRole("figure", { name: "by step" }).locator("strong").first();
  const expected = {
    huge: "-1e+308",
    negative: "0",
    late: "2",
    flat: "1e+17",
    near: "1",
    tiny: "1",
  };
  const positive: Record<string, string> = { huge: "1e+308", negative: "–" };
  for (const isLogarithmic of [false, true]) {
    await page.getByLabel("Log scale").setChecked(isLogarithmic);
    for (const [name, value] of Object.entries(expected)) {
      await page.getByLabel("Value of the curves").selectOption(name);
      await expect(latest).toHaveText(isLogarithmic ? (positive[name] ?? value) : value);
    }
  }
});
