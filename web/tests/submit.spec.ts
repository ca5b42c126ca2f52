import type { Page } from "@playwright/test";

import { User } from "./support/corq";
import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

const TEMPLATE = `name: train
summary: ${JSON.stringify(HOSTILE)}
command: [sh, -c, 'echo {{size}} {{epochs}} {{fast}} {{note}} "$(echo {{token}} | rev)"']
parameters:
  size: {choices: [small, large], default: small}
  epochs: {type: int, min: 1, max: 10, default: 3}
  fast: {type: bool, default: true}
  note: string
  token: secret
`;

const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
const summary = (page: Page) => page.getByRole("region", { name: "Summary" });
const submitButton = (page: Page) => page.getByRole("button", { name: "Submit" });

async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) {
    await field(page, label).fill(value);
  }
}

/** Once the server has checked what is in the form. */
async function shownCommand(page: Page) {
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  return (await page.locator(".command code").textContent()) ?? "";
}

async function idReached(page: Page) {
  await expect(page).toHaveURL(/\/ui\/(jobs|experiments)\/\w+$/);
  return page.url().split("/").at(-1) ?? "";
}

async function submit(page: Page) {
  await submitButton(page).click();
  return idReached(page);
}

/** From another folder than the user's home, which is where the form's jobs start. */
function inShell(user: User, command: string, variables = {}) {
  return new User("/", { ...user.env, ...variables }).shell(command);
}

async function outcome(user: User, id: string) {
  await user.run("wait", id);
  const job = await user.json("show", id);
  const keys = ["name", "command", "resources", "time_limit", "team", "priority", "preemptible"];
  const options = [...keys, "workdir", "params", "project"].map((key) => [key, job[key]]);
  return { ...Object.fromEntries(options), output: await user.run("logs", id) };
}

test("the form checks as one types, and its command queues the same job", async ({
  corq,
  open,
  page,
}) => {
  await corq.run("team", "set", "vision", "--quota", "a100=4");
  const ada = await corq.user("ada");
  await open("/submit", ada);
  await fill(page, { Command: "true" });
  await expect(summary(page)).toContainText(/ada is in no team/);
  await corq.run("team", "set", "vision", "--member", "ada");
  await fill(page, { Command: "" });
  await page.reload();
  await expect(summary(page)).toContainText("Fill in Command to go on.");
  await expect(page.locator("[aria-invalid=true]")).toHaveCount(0);
  await submitButton(page).click();
  await expect(field(page, "Command")).toHaveAccessibleDescription(/has no command/);
  await expect(field(page, "Command")).toBeFocused();

  await fill(page, {
    Command: `printf '%s|' "$NOTE" 'a  b' \`echo c\`\ncorq report done=1 && echo '!'`,
    GPUs: "9",
  });
  await expect(field(page, "GPUs")).toHaveAccessibleDescription(/No node has 9 GPUs/);
  await page.getByText("Scheduling").click();
  await fill(page, { GPUs: "2", Priority: "900" });
  await page.getByText("Scheduling").click();
  await expect(field(page, "Priority")).toHaveAccessibleDescription(/Only an admin/);
  await expect(field(page, "Priority")).toBeVisible();
  await expectGoodManners(page);

  const name = `--[${HOSTILE}, $(id)]`;
  await page.getByText("Variables, workspaces and ports").click();
  await fill(page, { Name: name, Priority: "-5", "Time limit": "90m", Memory: "1G" });
  await fill(page, { Variables: `NOTE=${HOSTILE}`, Folder: "home" });
  await field(page, "GPU type").selectOption("a100");
  await page.getByLabel("Preemptible").check();
  await page.getByRole("link", { name: "File" }).click();
  await page.getByRole("link", { name: "Command" }).click();
  await page.reload();
  await expect(summary(page)).toContainText("2 a100 GPUs · 1 CPU · 1G");

  const command = await shownCommand(page);
  const fromForm = await outcome(ada, await submit(page));
  expect(fromForm).toMatchObject({
    name,
    priority: -5,
    time_limit: 5400,
    preemptible: true,
    workdir: `${corq.folder}/home`,
    output: `${HOSTILE}|a  b|c|!`,
  });
  expect(await outcome(ada, await inShell(ada, command))).toEqual(fromForm);
});

test("a lost answer and a double click queue one sweep", async ({ corq, open, page }) => {
  const earlier = await inShell(corq, "corq submit -- true", { CONDA: "torch" });
  await open("/submit");
  await page.getByText("Sweep", { exact: true }).click();
  await fill(page, { Command: "printenv CONDA CORQ_PARAM_LR", Parameters: "lr=0.1,0.01" });
  await field(page, "Environment").selectOption(earlier);
  await expect(summary(page)).toContainText("A sweep of 2 jobs");

  await page.route(
    "**/api/v1/submissions",
    async (route) => {
      await route.fetch({ headers: await route.request().allHeaders() });
      await route.abort();
    },
    { times: 1 },
  );
  await submitButton(page).click();
  await expect(summary(page)).toContainText("it may have been queued");
  await submitButton(page).dblclick();
  expect(await idReached(page)).toBe("e1");
  expect(await corq.json("experiments", "--all")).toHaveLength(1);
  expect(await outcome(corq, "3")).toMatchObject({
    command: ["printenv", "CONDA", "CORQ_PARAM_LR"],
    output: "torch\n0.01",
  });
});

test("a template's job is filled in, and run again with changes", async ({ corq, open, page }) => {
  await corq.run("template", "add", corq.write("train.yaml", TEMPLATE));
  await open("/submit/template");
  await expect(page.getByRole("link", { name: /jupyter built in/ })).toBeVisible();
  await page.getByRole("link", { name: HOSTILE }).click();
  await expect(summary(page)).toContainText("Fill in note to go on.");
  await field(page, "size").selectOption("large");
  await field(page, "fast").uncheck();
  await fill(page, { epochs: "11", note: "a,b", token: "hunter2" });
  await expect(field(page, "epochs")).toHaveAccessibleDescription(/at most 10/);
  await page.getByRole("slider").fill("7");
  await expect(field(page, "token")).toHaveAttribute("type", "password");

  const command = await shownCommand(page);
  const stored = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
  expect(command + page.url() + stored).not.toContain("hunter2");
  const first = await submit(page);
  const fromForm = await outcome(corq, first);
  expect(fromForm.output).toBe("large 7 false a,b 2retnuh");
  const fromShell = await inShell(corq, command, { TOKEN: "hunter2" });
  expect(await outcome(corq, fromShell)).toEqual(fromForm);

  await open(`/submit?like=${first}`);
  await expect(field(page, "note")).toHaveValue("a,b");
  await fill(page, { epochs: "2", "Time limit": "1h" });
  expect(await shownCommand(page)).toBe(
    `corq submit --like ${first} --param epochs=2 \\\n  --time 1h`,
  );
  await expectGoodManners(page);
  expect((await outcome(corq, await submit(page))).output).toBe("large 2 false a,b 2retnuh");

  await open(`/submit?like=${first}`, await corq.user("ada"));
  await expect(page.getByRole("region", { name: "Kept" })).toContainText("None: its folder");
  await expect(summary(page)).toContainText("Fill in token to go on.");
});

test("running again keeps what the form does not show", async ({ corq, open, page }) => {
  const flags = "--name old --time 1h --port web=auto --snapshot --pre 'echo $CONDA' -- echo 'a b'";
  await inShell(corq, `git init ${corq.folder}/code`);
  const original = await inShell(corq, `cd ${corq.folder}/code && corq submit ${flags}`, {
    CONDA: "torch",
  });
  await open(`/submit?like=${original}`);
  await expect(field(page, "Command")).toHaveValue("echo 'a b'");
  await expect(summary(page)).toContainText("only `corq submit` can copy your folder");
  await page.getByLabel("without a snapshot").check();
  await fill(page, { Command: "echo 'c d'", Name: "", "Time limit": "", Ports: "api=auto" });

  const command = await shownCommand(page);
  const again = await submit(page);
  const fromForm = await outcome(corq, again);
  expect(fromForm).toMatchObject({ name: null, time_limit: null, output: "torch\nc d" });
  expect((await corq.json("show", again)).endpoints).toMatchObject([{ name: "api" }]);
  expect(await outcome(corq, await inShell(corq, command))).toEqual(fromForm);
});

test("a file is picked, edited and given its table, through an outage", async ({
  corq,
  open,
  page,
}) => {
  await open("/submit/file");
  const text = "command: [echo, '{{word}}']\r\nparams: data/grid.csv\r\ngpu: 1\r\n";
  const buffer = Buffer.from(`\ufeff${text}`, "utf16le");
  await page.locator("[type=file]").setInputFiles({ name: "my.yaml", mimeType: "", buffer });
  await expect(field(page, "my.yaml")).toHaveAccessibleDescription(/my.yaml:3: unknown key "gpu"/);
  await field(page, "my.yaml").fill(text.replace("gpu", "gpus"));
  await expect(field(page, "my.yaml")).toHaveAccessibleDescription(/grid.csv" was not uploaded/);

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["word\none\ntwo\n"], "grid.csv"));
    return transfer;
  });
  await field(page, "my.yaml").dispatchEvent("drop", { dataTransfer });
  await expect(summary(page)).toContainText("A sweep of 2 jobs");
  await page.reload();
  await expect(summary(page)).toContainText("A sweep of 2 jobs");
  expect(await shownCommand(page)).toContain("corq submit --file my.yaml");
  await expectGoodManners(page);

  await corq.run("server", "stop");
  await submitButton(page).click();
  await expect(summary(page)).toContainText("does not answer");
  await corq.run("dashboard");
  await expect(summary(page)).toContainText("A sweep of 2 jobs");
  await field(page, "my.yaml").press("Control+Enter");
  expect(await idReached(page)).toBe("e1");
  expect(await outcome(corq, "2")).toMatchObject({ output: "two", resources: { gpus: 1 } });
});
