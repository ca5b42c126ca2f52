import { effect, signal } from "@preact/signals";

/** By a field's key. A field that was never touched is missing. */
export type Values = Record<string, string>;

export const SECRET_PREFIX = "secret.";

const STORED_KEY = "corq.drafts";

const drafts = signal(
  JSON.parse(sessionStorage.getItem(STORED_KEY) ?? "{}") as Record<string, Values>,
);

// They outlast a reload and a new sign-in in this browser tab, but secrets do not.
effect(() => {
  const text = JSON.stringify(drafts.value, (key, value: unknown) =>
    key.startsWith(SECRET_PREFIX) ? undefined : value,
  );
  try {
    sessionStorage.setItem(STORED_KEY, text);
  } catch {
    // What is too large to store still lasts as long as the page.
  }
});

/** What was typed into one of the forms. */
export function typedInto(draft: string): Values {
  return drafts.value[draft] ?? {};
}

export function setTyped(draft: string, values: Values): void {
  drafts.value = { ...drafts.value, [draft]: values };
}
