/** A line of a log, or a piece of a very long one. */
export interface Row {
  start: number;
  end: number;
  /** The row's last bytes: all of them, unless a progress bar has drawn over the earlier ones. */
  bytes: Uint8Array;
}

const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const ESCAPE = 0x1b;

/** Long lines are cut at multiples of this, so the cuts do not depend on where a read began. */
export const GRID = 8192;
const LONG_LINE = GRID / 2;
const LONGEST_ESCAPE = 64;
const LONGEST_CHARACTER = 4;

/** At or just before `at`, and inside neither a character nor an escape sequence. */
function cleanCut(bytes: Uint8Array, at: number): number {
  const escape = bytes.subarray(at - LONGEST_ESCAPE, at).lastIndexOf(ESCAPE);
  if (escape >= 0) {
    return at - LONGEST_ESCAPE + escape;
  }
  let cut = at;
  while (at - cut < LONGEST_CHARACTER - 1 && ((bytes[cut] ?? 0) & 0xc0) === 0x80) {
    cut -= 1;
  }
  return cut;
}

/** Where the rows of a line end. A progress bar stays one row, however long it runs. */
function rowEnds(line: Uint8Array, start: number): number[] {
  const ends = [];
  const first = Math.ceil((start + LONG_LINE) / GRID) * GRID - start;
  for (let at = first; at < line.length - 1; at += GRID) {
    if (!line.subarray(at - LONG_LINE, at + 1).includes(CARRIAGE_RETURN)) {
      ends.push(cleanCut(line, at));
    }
  }
  return [...ends, line.length];
}

function withoutOverdrawn(row: Uint8Array): Uint8Array {
  const redraw = row.length > GRID ? row.lastIndexOf(CARRIAGE_RETURN, -LONG_LINE) : 0;
  return row.subarray(Math.max(redraw, 0));
}

/** The rows of the bytes that were read at `start`. The first and the last may be incomplete. */
export function splitRows(bytes: Uint8Array, start: number): Row[] {
  const rows: Row[] = [];
  for (let from = 0; from < bytes.length;) {
    const line = bytes.subarray(from, bytes.indexOf(LINE_FEED, from) + 1 || bytes.length);
    const lineStart = start + from;
    let rowStart = 0;
    for (const rowEnd of rowEnds(line, lineStart)) {
      rows.push({
        start: lineStart + rowStart,
        end: lineStart + rowEnd,
        bytes: withoutOverdrawn(line.subarray(rowStart, rowEnd)),
      });
      rowStart = rowEnd;
    }
    from += line.length;
  }
  return rows;
}

function joined(first: Uint8Array, second: Uint8Array): Uint8Array {
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

function endsLine(row: Row): boolean {
  return row.bytes.at(-1) === LINE_FEED;
}

/** The rows, and those of the bytes that come right after them. */
export function appended(rows: readonly Row[], bytes: Uint8Array): Row[] {
  const last = rows.at(-1);
  if (!last || endsLine(last)) {
    return rows.concat(splitRows(bytes, last?.end ?? 0));
  }
  const added = splitRows(joined(last.bytes, bytes), last.end - last.bytes.length);
  return rows
    .slice(0, -1)
    .concat(added.map((row, index) => (index === 0 ? { ...row, start: last.start } : row)));
}

/** Likewise, for the bytes that come right before them. */
export function prepended(rows: readonly Row[], bytes: Uint8Array): Row[] {
  const [first, ...others] = rows;
  if (!first) {
    return [];
  }
  const start = first.start - bytes.length;
  if (first.bytes.length === first.end - first.start) {
    return splitRows(joined(bytes, first.bytes), start).concat(others);
  }
  // The row's own start is overdrawn already, and so is whatever of its line comes before that.
  const added = splitRows(bytes, start);
  const last = added.at(-1);
  return last && !endsLine(last)
    ? added.slice(0, -1).concat({ ...first, start: last.start }, others)
    : added.concat(rows);
}

/** The row with bytes of its own, so that it does not keep a whole read in memory. */
export function detached(row: Row): Row {
  const { bytes } = row;
  return bytes.length === bytes.buffer.byteLength ? row : { ...row, bytes: bytes.slice() };
}
