import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";

import type { Tone } from "./colors";
import { Notice } from "./feedback";
import { Icon } from "./icon";

interface Toast {
  message: string;
  tone: Tone;
}

const GOOD_NEWS_MS = 5_000;
const MOST_TOASTS = 4;

const toasts = signal<Toast[]>([]);

function dismiss(gone: Toast): void {
  toasts.value = toasts.value.filter((shown) => shown !== gone);
}

/** Good news goes by itself. Warnings and errors stay until they are dismissed. */
export function toast(message: string, tone: Tone): void {
  const added = { message, tone };
  const others = toasts.value.filter((shown) => shown.message !== message);
  toasts.value = [...others, added].slice(-MOST_TOASTS);
  if (tone === "good") {
    setTimeout(() => dismiss(added), GOOD_NEWS_MS);
  }
}

export function Toasts() {
  // They go with their session, since the next may be another user's.
  useEffect(() => () => toasts.peek().forEach(dismiss), []);
  return (
    <aside class="toasts" aria-label="Messages" aria-live="polite">
      {toasts.value.map((shown) => (
        <Notice
          key={shown}
          tone={shown.tone}
          action={
            <button
              class="button quiet compact"
              aria-label="Dismiss"
              onClick={() => dismiss(shown)}
            >
              <Icon name="close" />
            </button>
          }
        >
          {shown.message}
        </Notice>
      ))}
    </aside>
  );
}
