import type { ComponentChildren } from "preact";

import type { Answer } from "../api/use_api";
import type { Tone } from "./colors";
import { sentence } from "./format";
import { Icon, type IconName } from "./icon";

const TONE_ICONS: Partial<Record<Tone, IconName>> = { good: "check", warn: "alert", bad: "alert" };

interface NoticeProps {
  tone?: Tone;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone = "accent", action, children }: NoticeProps) {
  return (
    <div class="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={TONE_ICONS[tone] ?? "info"} />
      <p class="grow">{typeof children === "string" ? sentence(children) : children}</p>
      {action}
    </div>
  );
}

/** Says that there is nothing here, and what the user can do about it. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

interface LoadedProps<T> {
  answer: Answer<T>;
  children: (data: T) => ComponentChildren;
}

/** Shows an answer once it is there, and until then that it loads or why it does not. */
export function Loaded<T>({ answer, children }: LoadedProps<T>) {
  if (answer.data !== undefined) {
    return <>{children(answer.data)}</>;
  }
  if (answer.error) {
    return <Notice tone="bad">{answer.error.message}</Notice>;
  }
  return (
    <div class="empty loading" aria-busy="true">
      Loading…
    </div>
  );
}
