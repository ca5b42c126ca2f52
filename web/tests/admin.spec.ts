import type { Page } from "@playwright/test";

import { expect, HOSTILE, test } from "./support/fixtures";
import { expectGoodManners } from "./support/manners";

function tools(page: Page) {
  const dialog = page.getByRole("dialog");
  const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
  return {
    dialog,
    button,
    row: (text: string) => page.getByRole("row").filter({ hasText: text }),
    tab: (name: string) =>
      page.getByRole("navigation", { name: "Topics" }).getByRole("link", { name }),
    check: (label: string, on = true) => dialog.getByLabel(label, { exact: true }).setChecked(on),
    async fill(fields: Record<string, string>) {
      for (const [label, value] of Object.entries(fields)) {
        await dialog.getByLabel(label, { exact: true }).fill(value);
      }
    },
    async confirm(name = "Save") {
      await button(name).press("Enter");
      await expect(dialog).toBeHidden();
    },
  };
}

test("an admin makes, edits and removes teams and workspaces", async ({ corq, open, page }) => {
  const { dialog, button, row, tab, check, fill, confirm } = tools(page);
  await open("/admin/teams");

  await button("New team").click();
  await fill({ Name: "vision", Members: `ada, ${HOSTILE}`, "Team admins": "ada" });
  await fill({ "Quota, a100": "3", "Limit per user, a100": "2", "Approval above, all types": "1" });
  await check("host ipc");
  await check("Preemptible jobs may borrow beyond the quota", false);
  for (const [time, complaint] of [
    ["30", /Give it a unit/],
    ["soon", /"soon" is not/],
  ] as const) {
    await fill({ "Maximum time": time });
    await button("Save").press("Enter");
    await expect(dialog.getByLabel("Maximum time")).toHaveAccessibleDescription(complaint);
  }
  await fill({ "Maximum time": "2d", "Limit per user, all types": "1,5" });
  await button("Save").press("Enter");
  await expect(page.locator(":focus")).toHaveAccessibleName("Limit per user, all types");
  await expect(page.locator(":focus")).toHaveAccessibleDescription(/"1,5" is not a number/);
  await fill({ "Limit per user, all types": "" });
  await expectGoodManners(page);
  await confirm();
  await expect(row("vision")).toContainText(HOSTILE);

  // What another admin changes meanwhile stays.
  await button("Edit team vision").press("Enter");
  await corq.run("team", "set", "vision", "--member", "cy", "--min-run-time", "5m");
  await fill({ Members: "ada, bo", "Limit per user, a100": "", "Maximum grace": "" });
  await confirm();
  expect(await corq.json("team", "ls")).toEqual([
    expect.objectContaining({
      members: ["ada", "bo", "cy"],
      admins: ["ada"],
      quota: { a100: 3 },
      user_limit: {},
      approve_above: { any: 1 },
      borrow: false,
      max_time: 172_800,
      max_grace: null,
      min_run_time: 300,
      privileges: ["host_ipc"],
    }),
  ]);

  await tab("Workspaces").press("Enter");
  await button("New workspace").press("Enter");
  await fill({ Name: "data", Path: "/usr", "In containers, at": "/data" });
  await check("vision");
  await confirm();
  await expect(row("/usr")).toContainText("vision");
  await button("Edit workspace data").press("Enter");
  await check("vision", false);
  await check("Read-only");
  await confirm();
  expect(await corq.json("workspace", "ls")).toMatchObject([
    { source: "/usr", at: "/data", read_only: true, teams: [] },
  ]);
  await button("Remove workspace data").press("Enter");
  await confirm("Remove it");
  await expect(page.getByText("There are no workspaces")).toBeVisible();

  await tab("Teams").press("Enter");
  await button("Remove team vision").press("Enter");
  await confirm("Remove it");
  await expect(page.getByText("There are no teams")).toBeVisible();
});

test("an admin approves, and manages users, tokens and nodes", async ({ corq, open, page }) => {
  const { dialog, button, row, tab, check, fill, confirm } = tools(page);
  await corq.run("team", "set", "lab", "--quota", 4, "--approve-above", 1, "--member", "ada");
  const ada = await corq.user("ada");
  await open("/admin");
  await expect(page.getByText("Nothing waits for approval")).toBeVisible();

  const wanted = await ada.submit("--gpus", 2, "--name", HOSTILE, "true");
  const unwanted = await ada.submit("--gpus", 2, "true");
  const sweep = await ada.submit("--gpus", 2, "--array", "1-2", "true");
  await expect(tab("Approvals")).toHaveText("Approvals4");
  await expect(row(HOSTILE)).toContainText("1 GPU");
  // The second half of a double click that began on another row approves nothing.
  await button(`Approve job ${unwanted}`).dispatchEvent("click", { detail: 2 });
  await button(`Cancel job ${unwanted}`).click();
  await confirm("Cancel it");
  await button(`Approve job ${wanted}`).click();
  await button(`Approve experiment ${sweep}`).click();
  await ada.reach(sweep, "succeeded");
  await ada.reach(wanted, "succeeded");
  await ada.reach(unwanted, "cancelled");

  await tab("Users").press("Enter");
  await button("Edit user ada").press("Enter");
  await fill({ "E-mail address": "ada@example.org", "Maximum time": "12h" });
  await dialog.getByLabel("Default team").selectOption("lab");
  await check("Admin");
  await confirm();
  expect(await ada.json("user", "ls")).toContainEqual(
    expect.objectContaining({
      email: "ada@example.org",
      max_time: 43_200,
      team: "lab",
      admin: true,
    }),
  );

  await tab("Tokens").press("Enter");
  await button("New token").press("Enter");
  await fill({ Name: HOSTILE, User: "ada", "Expires after": "90d" });
  await button("Make it").press("Enter");
  ada.env.CORQ_TOKEN = await dialog.getByText(/^corq_/).innerText();
  await page.keyboard.press("Escape");
  await expect(page.getByText(/^corq_/)).toBeHidden();
  await ada.run("ls");
  await row(HOSTILE).getByRole("button").press("Enter");
  await confirm("Revoke it");
  await expect(ada.run("ls")).rejects.toThrow("revoked");

  await tab("Nodes").press("Enter");
  await button(/^Drain ./).press("Enter");
  await fill({ Reason: HOSTILE, From: "2h" });
  await confirm("Drain");
  await expect(row(HOSTILE)).toContainText("drain planned");
  await button(/^Resume ./).press("Enter");
  await expect(row("ready")).toBeVisible();

  await tab("Audit log").press("Enter");
  await expect(row("node drain")).toContainText(HOSTILE);
  await expectGoodManners(page);
  await page.getByRole("searchbox").fill("ada");
  await expect(page.getByRole("row")).toHaveText([/Action/, /submit/, /submit/, /submit/]);
});

test("long lists are paged, and their buttons stay in reach on a phone", async ({
  corq,
  open,
  page,
}) => {
  const { dialog, button, row, tab, fill, confirm } = tools(page);
  const team = "a-long-name-".repeat(5) + "end";
  const members = Array.from({ length: 55 }, (_, index) => `user${100 + index}`);
  await corq.run("team", "set", team, "--quota", 4, "--member", members.join());
  await corq.run("workspace", "set", team, "--host", "/usr");
  await page.setViewportSize({ width: 375, height: 740 });
  await open("/admin/constructor");
  await expect(page.getByText("There is no such page")).toBeVisible();
  await expect(tab("Account")).toBeInViewport({ ratio: 1 });

  await tab("Teams").click();
  await expect(button(`Remove team ${team}`)).toBeInViewport({ ratio: 1 });
  await tab("Workspaces").click();
  await expect(button(`Remove workspace ${team}`)).toBeInViewport({ ratio: 1 });

  await tab("Users").click();
  await button("Next page").click();
  await expect(row("user154")).toBeVisible();
  await button("New user").click();
  await fill({ "Login name": "user100" });
  await button("Save").press("Enter");
  await expect(dialog.getByLabel("Login name")).toHaveAccessibleDescription(/already/);
  await fill({ "Login name": "zoe" });
  await confirm();
  await expect(row("zoe")).toBeVisible();
});

test("others see and change only what the command line lets them", async ({ corq, open, page }) => {
  const { dialog, button, row, tab, check, confirm } = tools(page);
  await corq.run("team", "set", "lab", "--quota", 4, "--approve-above", 1, "--member", "ada,bo");
  await corq.run("workspace", "set", "data", "--host", "/usr");
  const [ada, bo] = [await corq.user("ada"), await corq.user("bo")];
  const own = await ada.submit("--gpus", 2, "true");
  await bo.submit("--gpus", 2, "true");
  const buttons = page.getByRole("main").getByRole("button");

  await open("/admin/audit", ada);
  await expect(page.getByRole("heading", { name: "Settings" })).toBeVisible();
  await expect(page.getByText("Only admins see this")).toBeVisible();
  for (const [name, shown] of Object.entries({
    Teams: "lab",
    Workspaces: "/usr",
    Nodes: "ready",
  })) {
    await tab(name).press("Enter");
    await expect(row(shown)).toBeVisible();
    await expect(page.getByRole("button", { name: /^(New|Edit|Remove|Drain) / })).toHaveCount(0);
  }
  await tab("Approvals").press("Enter");
  await expect(buttons).toHaveAccessibleName(`Cancel job ${own}`);
  await tab("Tokens").press("Enter");
  await expect(page.getByRole("row")).toHaveText([/User/, /browser session.*ada/, /ada/]);

  await tab("Account").press("Enter");
  await button("Edit user ada").press("Enter");
  await expect(dialog.getByRole("textbox")).toHaveCount(0);
  await check("failure");
  await confirm();
  expect(await ada.json("user", "ls")).toMatchObject([{ notify: ["failure"] }]);

  // An admin who is not the server's own user cannot say what is mounted.
  await corq.run("user", "set", "ada", "--admin");
  await expect(tab("Audit log")).toBeVisible();
  await tab("Workspaces").press("Enter");
  await button("Edit workspace data").press("Enter");
  await expect(dialog.getByRole("textbox")).toHaveCount(0);
  await check("lab");
  await confirm();
  await expect(row("/usr")).toContainText("lab");
  await expect(button("New workspace")).toBeHidden();
});
