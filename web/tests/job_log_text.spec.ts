import { expect, test } from "@playwright/test";

import { appended, GRID, prepended, type Row, splitRows } from "../src/views/job/log/rows";
import { paint, withMatches } from "../src/views/job/log/terminal";

const bytesOf = (text: string) => new TextEncoder().encode(text);

function shown(bytes: Uint8Array) {
  return paint(bytes)
    .spans.map((span) => span.text)
    .join("");
}

const outline = (rows: Row[]) => rows.map((row) => [row.start, row.end, shown(row.bytes)]);

const LONG_LINE = "\x1b[31mä\x1b[0m€".repeat(4000) + "😀".repeat(9000) + "x";
const PROGRESS = Array.from({ length: 9000 }, (_, step) => `\r${step} of 9000`).join("");
const MIXED = bytesOf(`first\n\n${LONG_LINE}\nwindows\r\n${PROGRESS}\nlast €`);

test("a row is shown as a terminal shows it", () => {
  const cases = {
    "plain\n": "plain\n",
    "windows\r\n": "windows\n",
    "10%\r100%\r": "100%",
    "downloading\rdone\n": "doneloading\n",
    "downloading\r\x1b[Kdone": "done",
    "downloading\x1b[2K\x1b[1Gdone": "done",
    "ab\x1b[2Kc": "  c",
    "12\b\b\b34😀\b!": "34!",
    "\x1b]0;title\x07\x1b[?25l\x1b(B\x1b[2Aa\x07\x00\x01b\x1b[38:5:1m": "ab",
    "\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\": "link",
    "cut short\x1b[3": "cut short",
    "cut short\x1b": "cut short",
  };
  for (const [written, seen] of Object.entries(cases)) {
    expect(shown(bytesOf(written)), JSON.stringify(written)).toBe(seen);
  }
  expect(shown(Uint8Array.of(0x61, 0xff, 0xc3, 0x62, 0xe2, 0x82))).toBe("a\ufffd\ufffdb");
});

test("colours last from row to row, and through a redraw", () => {
  const first = paint(bytesOf("a\x1b[1;31mb\n"));
  const red = { color: "187, 0, 0", decorations: ["bold"] };
  expect(first.spans).toMatchObject([{ text: "a" }, { text: "b", look: red }, { text: "\n" }]);

  const second = paint(bytesOf("xyz\r\x1b[mc"), first.pen);
  expect(second.spans).toMatchObject([
    { text: "c", look: undefined },
    { text: "yz", look: red },
  ]);
  expect(paint(bytesOf("d"), second.pen).spans).toEqual([{ text: "d" }]);
});

test("matches are marked in any letter case and across colours", () => {
  const { spans } = paint(bytesOf("Ä.\x1b[32mbä.B äxb"));
  const parts = withMatches(spans, "ä.b").map(({ text, isMatch }) =>
    isMatch ? `[${text}]` : text,
  );
  expect(parts.join("")).toBe("[Ä.][b][ä.B] äxb");
});

test("a long line is cut between characters, and a progress bar stays one small row", () => {
  const rows = splitRows(MIXED, 0);
  expect(rows.map((row) => shown(row.bytes)).join("")).toBe(
    `first\n\n${"ä€".repeat(4000)}${"😀".repeat(9000)}x\nwindows\n8999 of 9000\nlast €`,
  );
  expect(rows.filter((row) => shown(row.bytes).includes("of 9000"))).toHaveLength(1);
  expect(Math.max(...rows.map((row) => row.bytes.length))).toBeLessThan(2 * GRID);
});

test("rows are the same however the log was read", () => {
  const whole = outline(splitRows(MIXED, 0));
  for (const length of [97, 4099, GRID, 70_001]) {
    let rows: Row[] = [];
    for (let at = 0; at < MIXED.length; at += length) {
      rows = appended(rows, MIXED.subarray(at, at + length));
    }
    expect(outline(rows), `forwards by ${length}`).toEqual(whole);
  }
  for (const length of [GRID, 3 * GRID]) {
    let at = MIXED.length - (MIXED.length % length);
    let rows = splitRows(MIXED.subarray(at), at);
    for (; at > 0; at -= length) {
      rows = prepended(rows, MIXED.subarray(at - length, at));
    }
    expect(outline(rows), `backwards by ${length}`).toEqual(whole);
  }
});
