/* eslint-disable no-control-regex -- control characters are this file's subject */
import Anser from "anser";

export interface Look {
  /** As `red, green, blue`. */
  color?: string;
  background?: string;
  decorations: readonly string[];
}

export interface Span {
  text: string;
  look?: Look;
  isMatch?: boolean;
}

export interface Painted {
  spans: Span[];
  /** The colour sequences that are still in force, for the next row. */
  pen: string;
}

/** Each kind of sequence also matches when it is cut short, as at the end of a read. */
const CONTROLS = new RegExp(
  [
    /\x1b\[[0-?]*[ -/]*[@-~]?/,
    /\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?/,
    /\x1b[ -/]*[0-~]?/,
    /[\x00-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f]/,
  ]
    .map((kind) => kind.source)
    .join("|"),
  "g",
);
const COLORS = /\x1b\[[\d;]*m/g;
const IS_COLOR = /^\x1b\[[\d;]*m$/;
const IS_RESET = /^\x1b\[0*[;m]/;
const LONGEST_PEN = 8;

// These stand for their sequences on the way through Anser, which would drop those.
const ERASE_REST = "\x01";
const ERASE_ALL = "\x02";
const STAND_INS: Record<string, string> = {
  "\x1b[K": ERASE_REST,
  "\x1b[0K": ERASE_REST,
  "\x1b[2K": ERASE_ALL,
  "\x1b[G": "\r",
  "\x1b[0G": "\r",
  "\x1b[1G": "\r",
};
const REDRAWS = /[\r\x08\x01\x02]/;

const MOST_MATCHES_IN_ROW = 200;

function penAfter(text: string): string {
  const sequences: string[] = text.match(COLORS) ?? [];
  const reset = sequences.findLastIndex((sequence) => IS_RESET.test(sequence));
  return sequences.slice(Math.max(reset, 0)).slice(-LONGEST_PEN).join("");
}

function colored(text: string): Span[] {
  if (!text.includes("\x1b")) {
    return [{ text }];
  }
  return Anser.ansiToJson(text, { remove_empty: true }).map(({ content, fg, bg, decorations }) => ({
    text: content,
    look:
      fg || bg || decorations.length > 0 ? { color: fg, background: bg, decorations } : undefined,
  }));
}

function merged(cells: readonly Span[]): Span[] {
  const spans: Span[] = [];
  for (const cell of cells) {
    const last = spans.at(-1);
    if (last && last.look === cell.look) {
      last.text += cell.text;
    } else {
      spans.push({ ...cell });
    }
  }
  return spans;
}

/** What is left on a terminal's line after the cursor has moved back and written over it. */
function redrawn(spans: readonly Span[]): Span[] {
  const cells: (Span | undefined)[] = [];
  let column = 0;
  for (const { text, look } of spans) {
    for (const char of text) {
      if (char === "\r" || char === "\b") {
        column = char === "\r" ? 0 : Math.max(column - 1, 0);
      } else if (char === ERASE_REST || char === ERASE_ALL) {
        cells.splice(char === ERASE_ALL ? 0 : column);
      } else {
        cells[column++] = { text: char, look };
      }
    }
  }
  return merged(Array.from(cells, (cell) => cell ?? { text: " " }));
}

/** A row as a terminal shows it, with its line feed. Bytes that are not UTF-8 become U+FFFD. */
export function paint(bytes: Uint8Array, pen = ""): Painted {
  // As a stream, so that a character whose rest has yet to come is left out.
  const raw = new TextDecoder().decode(bytes, { stream: true });
  const line = raw.replace(/\r?\n$/, "");
  const text =
    pen + line.replace(CONTROLS, (code) => (IS_COLOR.test(code) ? code : (STAND_INS[code] ?? "")));
  const spans = REDRAWS.test(text) ? redrawn(colored(text)) : colored(text);
  return { spans: line === raw ? spans : [...spans, { text: "\n" }], pen: penAfter(text) };
}

/** Splits the spans where `wanted` begins and ends, in any letter case. */
export function withMatches(spans: Span[], wanted: string): Span[] {
  if (wanted === "") {
    return spans;
  }
  const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "giu");
  const whole = spans.map((span) => span.text).join("");
  const edges = Array.from(whole.matchAll(pattern))
    .slice(0, MOST_MATCHES_IN_ROW)
    .flatMap((match) => [match.index, match.index + match[0].length]);

  const parts: Span[] = [];
  let at = 0;
  let edgesPassed = 0;
  for (const { text, look } of spans) {
    for (const end = at + text.length; at < end;) {
      const edge = edges[edgesPassed] ?? Infinity;
      const stop = Math.min(edge, end);
      if (stop > at) {
        parts.push({ text: whole.slice(at, stop), look, isMatch: edgesPassed % 2 === 1 });
      }
      edgesPassed += stop === edge ? 1 : 0;
      at = stop;
    }
  }
  return parts;
}
