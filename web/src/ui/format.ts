import type { Api } from "../api/types";

/** Stands for what is unknown or was not measured. */
export const NOTHING = "–";

type Maybe = number | null | undefined;

/** Text that may not be UTF-8, with replacement characters where it is not. */
export function text(bytes: Api["Bytes"] | null | undefined): string {
  if (bytes == null || typeof bytes === "string") {
    return bytes ?? "";
  }
  return new TextDecoder().decode(
    Uint8Array.from(atob(bytes.base64), (char) => char.charCodeAt(0)),
  );
}

/** A word as a POSIX shell must be given it. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export function commandText(words: readonly Api["Bytes"][]): string {
  return words.map((word) => shellWord(text(word))).join(" ");
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const THREE_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** `12,345`, `12.3`, `0.0123` or `1.23e-5`. */
export function number(value: Maybe): string {
  if (value == null) {
    return NOTHING;
  }
  const magnitude = Math.abs(value);
  if (magnitude !== 0 && (magnitude < 1e-3 || magnitude >= 1e15)) {
    return value.toExponential(2).replace(/\.?0+e/, "e");
  }
  return (magnitude >= 100 ? WHOLE : THREE_DIGITS).format(value);
}

/** `1 job`, `1,200 jobs`. */
export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(value: Maybe): string {
  return value == null ? NOTHING : `${WHOLE.format(value)}%`;
}

export function size(bytes: Maybe): string {
  if (bytes == null) {
    return NOTHING;
  }
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${number(power === 0 ? Math.round(bytes) : bytes / 1024 ** power)} ${units[power]}`;
}

const TIME_UNITS = [
  ["d", 86_400],
  ["h", 3_600],
  ["m", 60],
  ["s", 1],
] as const;

function durationParts(seconds: number): string[] {
  let rest = Math.floor(Math.max(seconds, 0));
  return TIME_UNITS.map(([unit, length]) => {
    const count = Math.floor(rest / length);
    rest %= length;
    return count === 0 ? "" : `${count}${unit}`;
  });
}

/** In its two largest units: `2h 5m`. */
export function duration(seconds: Maybe): string {
  if (seconds == null) {
    return NOTHING;
  }
  const parts = durationParts(seconds);
  const largest = Math.max(parts.findIndex(Boolean), 0);
  return (
    parts
      .slice(largest, largest + 2)
      .join(" ")
      .trim() || "0s"
  );
}

/** Exactly, and as the server reads it: `1h30m`. Empty for none. */
export function durationInput(seconds: Maybe): string {
  if (seconds == null) {
    return "";
  }
  const milliseconds = Math.round((seconds % 1) * 1000);
  return durationParts(seconds).join("") + (milliseconds > 0 ? `${milliseconds}ms` : "") || "0s";
}

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** In the browser's zone and language. */
export function moment(at: string | number | null | undefined): string {
  return at == null ? NOTHING : MOMENT.format(new Date(at));
}

/** A stable word such as `out_of_memory`, for reading. */
export function spaced(word: string): string {
  return word.replaceAll("_", " ");
}

/** As in `ada is in no team`. */
const NAME_FIRST = /^(?!(there|this|that|it|nothing|nobody|none) )\S+ (is|has|was|may|needs) /;

/** The server's messages begin in lower case, to follow `corq: `. A name keeps its case. */
export function sentence(message: string): string {
  if (NAME_FIRST.test(message)) {
    return message;
  }
  return message.replace(/^(?!corq)[a-z](?=[a-z]* [a-z])/, (letter) => letter.toUpperCase());
}
