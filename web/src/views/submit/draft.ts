import { storedSignal } from "./stored_signal";

/** By a field's key. A field that was never touched is missing. */
export type Values = Record<string, string>;

export const SECRET_PREFIX = "secret.";

const drafts = storedSignal<Record<string, Values>>("corq.drafts", {}, (key) =>
  key.startsWith(SECRET_PREFIX),
);

/** What was typed into one of the forms. */
export function typedInto(draft: string): Values {
  return drafts.value[draft] ?? {};
}

export function setTyped(draft: string, values: Values): void {
  drafts.value = { ...drafts.value, [draft]: values };
}
