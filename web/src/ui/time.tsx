import { signal } from "@preact/signals";

import { isVisible, serverNow } from "../api/live";
import { duration, moment, NOTHING } from "./format";

const ticks = signal(0);
setInterval(() => {
  if (isVisible.value) {
    ticks.value += 1;
  }
}, 1000);

/** The server's time in milliseconds. A component that reads it is drawn again each second. */
export function now(): number {
  void ticks.value;
  return serverNow();
}

/** `5m 3s ago` or `in 2h`, with the exact time as its tooltip. */
export function When({ at }: { at: string | null | undefined }) {
  if (at == null) {
    return <>{NOTHING}</>;
  }
  const ahead = (Date.parse(at) - now()) / 1000;
  return (
    <time dateTime={at} title={moment(at)}>
      {ahead >= 1 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`}
    </time>
  );
}

/** Likewise, for what is expected: it is never said to lie in the past. */
export function Due({ at }: { at: string }) {
  return Date.parse(at) - now() < 1000 ? <>any moment</> : <When at={at} />;
}

/** The time between two instants, which counts on while the second is missing. */
export function Elapsed({ from, to }: { from: string | null | undefined; to?: string | null }) {
  if (from == null) {
    return <>{NOTHING}</>;
  }
  const end = to == null ? now() : Date.parse(to);
  return <>{duration((end - Date.parse(from)) / 1000)}</>;
}
