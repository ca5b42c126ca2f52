import { effect, type Signal, signal } from "@preact/signals";

/** Outlasts a reload and a new sign-in in this browser tab, but for the keys that are secret. */
export function storedSignal<T>(
  name: string,
  initial: T,
  isSecret: (key: string) => boolean = () => false,
): Signal<T> {
  const stored = sessionStorage.getItem(name);
  const kept = signal(stored === null ? initial : (JSON.parse(stored) as T));
  effect(() => {
    const text = JSON.stringify(kept.value, (key, value: unknown) =>
      isSecret(key) ? undefined : value,
    );
    try {
      sessionStorage.setItem(name, text);
    } catch {
      // What is too large to store lasts as long as the page, and no older state comes back.
      sessionStorage.removeItem(name);
    }
  });
  return kept;
}
