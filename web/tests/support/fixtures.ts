import { readFileSync } from "node:fs";

import { type BrowserContext, expect, type Page, test as base } from "@playwright/test";

import { Corq, type User } from "./corq";

export { expect };

/** Would run a script, or at least make an element, wherever it is taken for HTML. */
export const HOSTILE = `<img src=x onerror=alert(1)>"'&amp;`;

const OPENAPI = JSON.parse(
  readFileSync(new URL("../../../src/api/openapi.json", import.meta.url), "utf8"),
);

function isDocumented(method: string, path: string) {
  return Object.entries<object>(OPENAPI.paths).some(
    ([route, methods]) =>
      method.toLowerCase() in methods &&
      new RegExp(`^${route.replace(/\{\w+\}/g, "[^/]+")}$`).test(path),
  );
}

/** Collects what no page may do: fail, break its policy, or ask anything but the public API. */
function watch(context: BrowserContext, origin: () => string) {
  const faults: string[] = [];
  context.on("weberror", (failure) => faults.push(String(failure.error().stack)));
  context.on("dialog", (dialog) => {
    faults.push(`a script opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  context.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) {
      faults.push(message.text());
    }
  });
  context.on("request", (request) => {
    const url = new URL(request.url());
    const isPage = url.pathname === "/" || url.pathname.startsWith("/ui/");
    if (url.origin !== origin() || !(isPage || isDocumented(request.method(), url.pathname))) {
      faults.push(`${request.method()} ${request.url()} is not of the public API`);
    }
  });
  return faults;
}

interface Fixtures {
  corq: Corq;
  /** Opens a view such as `/jobs/1`, signed in as the server's owner or as `user`. */
  open: (view: string, user?: User) => Promise<void>;
}

async function signIn(page: Page, link: string, view: string) {
  const { origin, hash } = new URL(link);
  await page.goto("about:blank");
  await page.goto(`${origin}/ui${view}${hash}`);
}

export const test = base.extend<Fixtures>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from the pattern
  corq: async ({}, use) => {
    const corq = new Corq();
    await use(corq);
    await corq.close();
  },

  open: async ({ corq, context, page }, use) => {
    let origin = "";
    const faults = watch(context, () => origin);
    await use(async (view, user = corq) => {
      const link = await user.run("dashboard");
      origin = new URL(link).origin;
      await signIn(page, link, view);
      await expect(page.getByRole("banner").getByText("Live")).toBeVisible();
    });
    await page.close();
    expect(faults).toEqual([]);
  },
});
