import { signal } from "@preact/signals";

import { store, stored } from "./storage";

const STORED_KEY = "corq.session-key";

/**
 * The half of a sign-in that only this origin can read; the other half is an HttpOnly cookie.
 * Browsers send a cookie to every port of its host, and so to jobs' endpoints too.
 */
export const sessionKey = signal(stored("localStorage", STORED_KEY));

/** Why the server last refused the sign-in. */
export const refusal = signal<string | null>(null);

/** For every tab. Null signs them out. */
export function keepSession(key: string | null): void {
  store("localStorage", STORED_KEY, key);
  refusal.value = null;
  sessionKey.value = key;
}

/** For this tab alone: the refusal may come of a sign-in in another, whose key must stay stored. */
export function forgetSession(why: string): void {
  refusal.value = why;
  sessionKey.value = null;
}

addEventListener("storage", ({ key }) => {
  if (key === STORED_KEY || key === null) {
    refusal.value = null;
    sessionKey.value = stored("localStorage", STORED_KEY);
  }
});
