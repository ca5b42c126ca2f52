import { signal } from "@preact/signals";

import { type Query, withQuery } from "../api/request";

const BASE = "/ui";

function read(): { path: string; query: URLSearchParams } {
  const path = location.pathname.slice(BASE.length).replace(/\/+$/, "");
  return { path: path || "/", query: new URLSearchParams(location.search) };
}

/** The address, without the dashboard's prefix. */
export const here = signal(read());

/** The address of a view, for an ordinary `<a>`: `href("/jobs", { team })`. */
export function href(path: string, query: Query = {}): string {
  return withQuery(BASE + path, query);
}

/** Where the user was on a page when they left it, as its entry in the history keeps it. */
export interface Departure {
  top: number;
  link?: string;
}

export function navigate(address: string, { replace = false } = {}): void {
  if (replace || address === location.pathname + location.search) {
    history.replaceState(null, "", address);
  } else {
    const link = document.activeElement?.matches("main a") ? address : undefined;
    history.replaceState({ top: scrollY, link } satisfies Departure, "");
    history.pushState(null, "", address);
  }
  here.value = read();
}

/** A parameter of the address. A component that reads it is drawn again when it changes. */
export function queryValue(name: string): string {
  return here.value.query.get(name) ?? "";
}

/** Likewise, for one of a few words; anything else counts as the first. */
export function queryChoice<T extends string>(name: string, choices: readonly [T, ...T[]]): T {
  return choices.find((choice) => choice === queryValue(name)) ?? choices[0];
}

/** Changes these parameters, keeps the others, and adds no step to the browser's history. */
export function setQuery(changes: Query): void {
  const { path, query } = here.peek();
  navigate(href(path, { ...Object.fromEntries(query), ...changes }), { replace: true });
}

function followInPage(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const address = link?.getAttribute("href");
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (address?.startsWith(`${BASE}/`) && !wantsNewTab && !event.defaultPrevented) {
    event.preventDefault();
    navigate(address);
  }
}

addEventListener("click", followInPage);
addEventListener("popstate", () => {
  here.value = read();
});
