import { queryValue, setQuery } from "../../shell/location";
import { durationInput } from "../../ui/format";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** The lengths that the chart can have, in milliseconds. */
export const SPANS = [
  ...[1, 2, 5, 15].map((count) => count * MINUTE),
  ...[1, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 3, 7, 30].map((count) => count * DAY),
];

const TICK_STEPS = [
  ...[5, 10, 15, 30].map((count) => count * 1000),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 4, 7].map((count) => count * DAY),
];
const LONGEST_TICK_STEP = 14 * DAY;
const PIXELS_PER_TICK = 64;
const LAST_CENTRE = Date.UTC(2200, 0);

/** What the chart shows, in milliseconds. */
export interface Range {
  since: number;
  until: number;
}

export function spanName(span: number): string {
  return durationInput(span / 1000);
}

/** What the address asks for. Without a span the server fits one; without a centre it is now. */
export function chosenRange(): { span?: number; centre?: number } {
  const at = Date.parse(queryValue("at"));
  const centre = at > 0 && at < LAST_CENTRE ? at : undefined;
  const span = SPANS.find((known) => spanName(known) === queryValue("span"));
  return { span: span ?? (centre === undefined ? undefined : HOUR), centre };
}

export function chooseRange(span?: number, centre?: number): void {
  setQuery({
    span: span === undefined ? null : spanName(span),
    at: centre === undefined ? null : new Date(centre).toISOString().replace(/\.\d+/, ""),
  });
}

/** The route's parameters, which stay the same while the chart follows the time. */
export function rangeQuery(): { since?: string; until?: string } {
  const { span, centre } = chosenRange();
  if (span === undefined) {
    return {};
  }
  const half = span / 2;
  if (centre === undefined) {
    return { since: spanName(half), until: `+${spanName(half)}` };
  }
  return {
    since: new Date(centre - half).toISOString(),
    until: new Date(centre + half).toISOString(),
  };
}

/** How far along the range a time is, from 0 to 1. */
export function fractionOf(time: number, { since, until }: Range): number {
  return Math.min(Math.max((time - since) / (until - since), 0), 1);
}

/** Round times by the browser's clock, as many as have room for their labels. */
export function ticksIn({ since, until }: Range, width: number): { step: number; at: number[] } {
  const least = ((until - since) * PIXELS_PER_TICK) / width;
  const step = TICK_STEPS.find((known) => known >= least) ?? LONGEST_TICK_STEP;
  const behindUtc = (time: number) => new Date(time).getTimezoneOffset() * MINUTE;
  const at = new Set<number>();
  let local = Math.ceil((since - behindUtc(since)) / step) * step;
  for (; local < until - behindUtc(until); local += step) {
    at.add(local + behindUtc(local + behindUtc(since)));
  }
  return { step, at: [...at] };
}
