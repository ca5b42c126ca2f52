import { effect, type Signal, signal } from "@preact/signals";

import { store, stored } from "../../api/storage";

/** Outlasts a reload and a new sign-in in this browser tab, but for the keys that are secret. */
export function storedSignal<T>(
  name: string,
  initial: T,
  isSecret: (key: string) => boolean = () => false,
): Signal<T> {
  const before = stored("sessionStorage", name);
  const kept = signal(before === null ? initial : (JSON.parse(before) as T));
  effect(() => {
    const text = JSON.stringify(kept.value, (key, value: unknown) =>
      isSecret(key) ? undefined : value,
    );
    // What is too large to store lasts as long as the page, and no older state comes back.
    store("sessionStorage", name, null);
    store("sessionStorage", name, text);
  });
  return kept;
}
