import type { Api } from "../../api/types";
import { NOTHING, text } from "../../ui/format";

export type Value = Api["TrialPoint"]["x"];

/** Trials often differ only in late digits, so this keeps all that a 32-bit float has. */
export function valueText(value: Value | undefined): string {
  if (typeof value !== "number") {
    return value === undefined ? NOTHING : text(value);
  }
  const magnitude = Math.abs(value);
  const rounded = Number(value.toPrecision(7));
  if (magnitude !== 0 && (magnitude < 1e-4 || magnitude >= 1e15)) {
    return rounded.toExponential();
  }
  return String(magnitude >= 1e7 ? Math.round(value) : rounded);
}

/** A name such as `constructor` must not find what every object has. */
export function valueIn<T>(values: Record<string, T>, name: string): T | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}

export function shortened(words: string, most: number): string {
  const letters = [...words];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : words;
}

/** A logarithmic axis has no place for zero and below. */
export function drawable(value: number | undefined, isLogarithmic: boolean): number | null {
  return value === undefined || (isLogarithmic && value <= 0) ? null : value;
}
