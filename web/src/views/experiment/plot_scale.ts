import { shortened, type Value, valueText } from "./values";

/** Places values along an axis, from 0 to 1. */
export interface Scale {
  kind: "linear" | "log" | "words";
  /** Nothing for a stray word among numbers, such as `nan`. */
  place: (value: Value) => number | undefined;
  ticks: { at: number; label: string }[];
}

/** Keeps the outermost points off the frame. */
const MARGIN = 0.05;
const LEAST_LOG_RATIO = 15;

function everyFew<T>(items: T[], most: number): T[] {
  const stride = Math.ceil(items.length / most);
  return items.filter((_, index) => index % stride === 0);
}

function multiplesOf(step: number, least: number, most: number): number[] {
  const first = Math.ceil(least / step);
  const count = Math.floor(most / step) - first + 1;
  return Array.from({ length: count }, (_, index) => (first + index) * step);
}

function linearTicks(least: number, most: number, room: number, areWhole: boolean): number[] {
  const rough = Math.max((most - least) / room, areWhole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return step > 0 && step < Infinity ? multiplesOf(step, least, most) : [least];
}

function logTicks(least: number, most: number, room: number): number[] {
  const powers = multiplesOf(1, Math.log10(least) - 1, Math.log10(most));
  const factors = powers.length > 3 ? [1] : [1, 3];
  const ticks = powers.flatMap((power) => factors.map((factor) => factor * 10 ** power));
  return everyFew(
    ticks.filter((tick) => tick >= 0.999 * least && tick <= most),
    room,
  );
}

/** `numbers` are distinct and rise. They call for a log scale if that puts their median nearer the middle. */
function numberScale(numbers: number[], room: number): Scale {
  const [least = 0] = numbers;
  const most = numbers.at(-1) ?? 0;
  const median = numbers[(numbers.length - 1) >> 1] ?? 0;
  const shareBy = (bend: (value: number) => number) => (value: number) =>
    least === most ? 0.5 : (bend(value) - bend(least)) / (bend(most) - bend(least));
  const [linear, log] = [shareBy((value) => value / 2), shareBy(Math.log)];
  const isLog =
    least > 0 &&
    most / least >= LEAST_LOG_RATIO &&
    Math.abs(log(median) - 0.5) < Math.abs(linear(median) - 0.5);
  const place = (value: number) => MARGIN + (1 - 2 * MARGIN) * (isLog ? log : linear)(value);

  // The few values of a grid are their own ticks, where their labels have room.
  const areSpread = numbers.every(
    (value, index) => index === 0 || place(value) - place(numbers[index - 1] ?? 0) > 0.8 / room,
  );
  const ticks = areSpread
    ? numbers
    : isLog
      ? logTicks(least, most, room)
      : linearTicks(least, most, room, numbers.every(Number.isInteger));
  return {
    kind: isLog ? "log" : "linear",
    place: (value) => (typeof value === "number" ? place(value) : undefined),
    ticks: ticks.map((tick) => ({ at: place(tick), label: valueText(tick) })),
  };
}

function wordScale(values: Value[], room: number): Scale {
  const words = [...new Set(values.map(valueText))].sort(
    new Intl.Collator("en", { numeric: true }).compare,
  );
  const places = new Map(words.map((word, index) => [word, (index + 0.5) / words.length]));
  return {
    kind: "words",
    place: (value) => places.get(valueText(value)),
    ticks: everyFew([...places], room).map(([word, at]) => ({ at, label: shortened(word, 11) })),
  };
}

/** `room` is the most ticks that fit. */
export function scaleFor(values: Value[], room: number): Scale {
  const numbers = values.filter((value) => typeof value === "number");
  if (2 * numbers.length <= values.length) {
    return wordScale(values, room);
  }
  return numberScale(
    [...new Set(numbers)].sort((a, b) => a - b),
    room,
  );
}
