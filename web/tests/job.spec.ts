import type { Page } from "@playwright/test";

import { withGaps } from "../src/views/job/gauges";
import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

const card = (page: Page, name: string) => page.getByRole("region", { name });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const tile = (page: Page, label: string) => page.locator(".tile", { hasText: label });
const stateOf = (page: Page) => page.locator(".page-head .badge");

async function save(page: Page, label: string, value: string) {
  await page.getByRole("dialog").getByLabel(label).fill(value);
  await page.keyboard.press("Enter");
}

test("a job's page says why it waits, acts on it, and tells how it ended", async ({
  corq,
  open,
  page,
}) => {
  const [ada, bo] = [await corq.user("ada"), await corq.user("bo")];
  const team = ["--quota", 4, "--approve-above", 2, "--member", "ada", "--member", "bo"];
  await corq.run("team", "set", "vision", ...team);
  const [holding, working] = [await corq.gate(), await corq.gate()];
  const holder = await bo.submit("--gpus", 2, "--time", "1h", ...holding.command);
  corq.write("data.txt", "12345");
  const description = {
    name: HOSTILE,
    gpus: 3,
    inputs: { data: "data.txt" },
    tasks: [
      { name: "train", command: `corq report --step 1 loss=0.125; ${working.wait}` },
      { name: "check", command: ["sh", "-c", 'echo "$0"; exit 3', HOSTILE] },
    ],
    post: ["true"],
  };
  const id = await ada.submit("-f", corq.write("job.json", JSON.stringify(description)));

  await open(`/jobs/${id}`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(HOSTILE);
  await button(page, "Approve").click();
  const why = card(page, "Why it waits");
  await expect(why).toContainText("needs 3, 2 available");
  await expect(why.getByRole("link")).toHaveAttribute("href", `/ui/jobs/${holder}`);
  await expect(why).toContainText(/Estimated start\s*in 59m/);

  await button(page, "Set priority").click();
  await save(page, "Priority", "high");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("high");
  await save(page, "Priority", "7");
  await expect(card(page, "Command and options")).toContainText("Priority7");

  holding.open();
  await expect(card(page, "Reported values")).toContainText("loss0.125");
  await expect(card(page, "How it runs")).toContainText(/GPUs\d, \d, \d/);
  await button(page, "Pause").click();
  await expect(page.getByRole("dialog")).toContainText("starts over");
  await button(page, "Stop and pause").click();
  await expect(stateOf(page)).toHaveText("paused");
  working.open();
  await button(page, "Resume").click();

  await expect(card(page, "How it ended")).toContainText("exited with code 3");
  await expect(page.getByLabel("The log's last lines")).toHaveText(HOSTILE);
  const rowsOf = (name: string) => card(page, name).locator("tbody tr");
  await expect(rowsOf("Steps")).toHaveText([/^trainsucceeded/, /^checkfailed/, /did not run/]);
  await expect(rowsOf("Attempts")).toHaveText([/^2failed/, /^1paused/]);
  await expect(rowsOf("Inputs and outputs")).toHaveText([/^datainput.*data\.txt/]);
  await expect(page.getByRole("link", { name: "Run again with changes" })).toHaveAttribute(
    "href",
    `/ui/submit?like=${id}`,
  );
  await expectGoodManners(page);

  await open(`/jobs/${id}`, bo);
  await expect(card(page, "How it ended")).toContainText("exited with code 3");
  await expect(page.locator(".page-head").getByRole("button")).toHaveCount(0);
  await expect(page.getByLabel("The log's last lines")).toHaveCount(0);
  await page.getByRole("link", { name: "Charts" }).first().click();
  await expect(page.getByRole("figure", { name: "loss by step" })).toContainText("0.125");
  await page.getByRole("link", { name: "Logs" }).click();
  await expect(page.getByText("Only the job's owner, ada, and admins")).toBeVisible();
});

test("a service shows its endpoints, scales, and charts what is measured", async ({
  corq,
  open,
  page,
}) => {
  corq.useDriver(2);
  corq.configure("node: {cpus: 16, memory: 64G}\nmonitor: {period: 0.2s}\n");
  corq.tellDriver("0 busy 80", "1 busy 80");
  const gate = await corq.gate();
  const options = "--service --gpus 1 --memory 1G --port http=auto --port db=auto".split(" ");
  const script = `echo I am $CORQ_ROLE_RANK; ${gate.wait}`;
  const id = await corq.submit(...options, "sh", "-c", script);
  await open(`/jobs/${id}`);

  await expect(tile(page, "GPU load")).toContainText("80%mean");
  await expect(tile(page, "of 1 GiB")).toContainText(/^Memory.*peak/);
  const endpoints = card(page, "Endpoints");
  await expect(endpoints).toContainText(`corq forward ${id} db`);
  await expect(endpoints.getByRole("link")).toHaveAttribute(
    "href",
    /^http:\/\/127\.0\.0\.1:\d+\/$/,
  );
  await button(page, "Scale").click();
  await save(page, "Replicas", "2");
  await card(page, "Replicas").getByRole("link", { name: "Log" }).nth(1).click();
  await expect(page.getByRole("log")).toHaveText("I am 1");
  await page.getByLabel("Replica").selectOption("0");
  await expect(page.getByRole("log")).toHaveText("I am 0");

  await page.getByRole("link", { name: "Charts" }).click();
  const legend = (name: string) => page.getByRole("figure", { name, exact: true });
  await expect(legend("GPU load")).toContainText("80%");
  await expect(legend("Memory")).toContainText("Limit 1 GiB");
  await expect(card(page, "Network")).toContainText("Not measured");
  await page.getByLabel("Replica").selectOption("");
  await button(page, "5 min").click();
  await expect(legend("Memory")).toContainText("Limit 2 GiB");
  corq.tellDriver("0 busy 20", "1 busy 40");
  await expect(legend("GPU load")).toContainText("30%");
  await legend("CPU").hover();
  await expect(legend("GPU load").locator(".chart-cursor")).toBeVisible();
  await expectGoodManners(page);

  await button(page, "Cancel").click();
  await button(page, "Cancel the job").click();
  await expect(stateOf(page)).toHaveText("cancelled");
  await expect(legend("GPU load")).toContainText("30%");
  await page.getByRole("link", { name: "Overview" }).click();
  await expect(tile(page, "GPUs busy")).toContainText(/[1-9]\d%/);
  await expect(endpoints.getByRole("link")).toHaveCount(0);
});

test("a gang's overview follows its first worker, and tells what it made", async ({
  corq,
  open,
  page,
}) => {
  corq.configure("node: {cpus: 16, memory: 64G}\nmonitor: {period: 0.2s}\n");
  const [early, late] = [await corq.gate(), await corq.gate()];
  const script = `echo rank $RANK; corq report accuracy=0.5 loss=2; ${early.wait}
    seq 20; corq report accuracy=0.75 loss=1; ${late.wait}; printf abc > $OUTPUT_DIR/model.pt`;
  const description = {
    command: script,
    memory: "1G",
    roles: { ps: { command: ["sleep", "1h"] }, worker: { count: 1, cpus: 4 } },
    param: { note: [HOSTILE] },
    outputs: { model: "*.pt" },
  };
  await corq.submit("-f", corq.write("gang.json", JSON.stringify(description)));
  await open("/jobs/1");

  const lines = page.getByLabel("The log's last lines").locator("[data-start]");
  await expect(lines).toHaveText(["rank 1"]);
  await expect(card(page, "Command and options")).toContainText("1 × worker4 CPUs, 1 GiB");
  await expect(card(page, "Replicas").locator("tbody tr")).toHaveText([/^0ps/, /^1worker/]);
  await expect(card(page, "Parameters")).toContainText(`note${HOSTILE}`);
  await expect(tile(page, "CPUs in use")).toContainText("of 5");

  early.open();
  await expect(lines).toHaveText(Array.from({ length: 14 }, (_, index) => String(index + 7)));
  await expect(page.getByRole("figure", { name: "loss by step" })).toContainText("loss 1");
  await page.getByLabel("Value of the curve").selectOption("accuracy");
  await expect(page.getByRole("figure", { name: "accuracy by step" })).toContainText("0.75");
  await expect(lines.last()).toBeInViewport();
  await page.getByRole("link", { name: "Logs" }).click();
  await expect(page.getByRole("log")).toContainText("rank 1");
  await page.goBack();

  late.open();
  await expect(card(page, "Inputs and outputs")).toContainText(/model\.pt13 B/);
  await button(page, "Retry").click();
  await expect(page.getByRole("dialog")).toContainText("replaces");
  await button(page, "Run it again").click();
  await expect(card(page, "Attempts").locator("tbody tr")).toHaveText([/^2succeeded/, /^1succ/]);

  await page.getByRole("link", { name: "Run again with changes" }).click();
  await expect(card(page, "Kept")).toContainText("ps: {count: 1, command: [sleep, 1h]");
  await expect(card(page, "Summary")).toContainText("Replicas1 × ps, 1 × worker");
});

test("a job that asked for too much gets the suggestion of corq show", async ({
  corq,
  open,
  page,
}) => {
  const gate = await corq.gate();
  const before = await corq.submit("true");
  const id = await corq.submit("--after", before, "--cpus", 4, "--memory", "8G", ...gate.command);
  await open(`/jobs/${id}`);
  await expect(card(page, "Dependencies")).toContainText(`After the success ofJob ${before}`);
  await expect(tile(page, "Run time")).toContainText(/[1-9]\d*s/);
  gate.open();
  const suggestion = card(page, "What it uses").locator("code");
  await expect(suggestion).toContainText("--cpus 1");
  expect(await corq.run("show", id)).toContain(`request:  ${await suggestion.textContent()}`);
});

test("a chart's line breaks where nothing was sampled", () => {
  const points = [0, 1, 2, 60, 61, 63].map((second) => ({
    at: new Date(1000 * second).toISOString(),
    seconds: 1,
  }));
  const drawn = withGaps(points as Parameters<typeof withGaps>[0]);
  expect(drawn.x).toEqual([0, 1, 2, 31, 60, 61, 63]);
  expect(drawn.points).toEqual([...points.slice(0, 3), null, ...points.slice(3)]);
});
