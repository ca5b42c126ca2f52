import { signal } from "@preact/signals";

const STORED_KEY = "corq.session-key";

/**
 * The half of a sign-in that only this origin can read; the other half is an HttpOnly cookie.
 * Browsers send a cookie to every port of its host, and so to jobs' endpoints too.
 */
export const sessionKey = signal(localStorage.getItem(STORED_KEY));

/** Why the server last refused the sign-in. */
export const refusal = signal<string | null>(null);

export function keepSession(key: string): void {
  localStorage.setItem(STORED_KEY, key);
  refusal.value = null;
  sessionKey.value = key;
}

export function forgetSession(why: string | null): void {
  localStorage.removeItem(STORED_KEY);
  refusal.value = why;
  sessionKey.value = null;
}

addEventListener("storage", () => {
  sessionKey.value = localStorage.getItem(STORED_KEY);
});
