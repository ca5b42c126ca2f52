import { batch, signal } from "@preact/signals";

import { isVisible } from "../../../api/live";
import { ApiError } from "../../../api/request";
import { appended, detached, GRID, prepended, type Row, splitRows } from "./rows";
import type { LogSource } from "./source";

const USUAL_READ = 64 << 10;
const LONGEST_READ = 1 << 20;
const MOST_NEW_ROWS = 200;
const FEW_ROWS = 20;

/** One progress bar can fill gigabytes, so reading pauses after this until the user moves. */
const READING_ALLOWANCE = 32 << 20;

const FOLLOW_REST_MS = 120;
const RETRY_MS = 1_000;

/** What the screen shows, in bytes, and on which sides it is about to run out of rows. */
export interface Sight {
  top: number;
  bottom: number;
  wantsEarlier?: boolean;
  wantsLater?: boolean;
}

function rest(milliseconds: number): Promise<void> {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}

function onGrid(offset: number): number {
  return Math.max(Math.floor(offset / GRID) * GRID, 0);
}

/** Any other failure, such as an outage or a busy server, passes. */
function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && (error.status === 403 || error.status === 404);
}

/** The few hundred rows of a log that are around the screen. It reads one range at a time. */
export class Excerpt {
  readonly rows = signal<readonly Row[]>([]);
  /** Of the whole log; null until the server has told it. */
  readonly size = signal<number | null>(null);
  readonly isFollowing = signal(true);
  readonly refusal = signal<string | null>(null);
  /** The screen brings the row with this offset into view, each time that it is set. */
  readonly goal = signal<{ offset: number; isMatch: boolean } | null>(null);

  sight: Sight = { top: 0, bottom: 0 };
  private jump: { offset: number; isMatch: boolean } | null = null;
  private readLength = USUAL_READ;
  private allowance = READING_ALLOWANCE;
  private isReading = false;
  private readonly closing = new AbortController();

  constructor(readonly source: LogSource) {}

  get start(): number {
    return this.rows.peek()[0]?.start ?? 0;
  }

  get end(): number {
    return this.rows.peek().at(-1)?.end ?? 0;
  }

  get isJumping(): boolean {
    return this.jump !== null;
  }

  rowAt(offset: number): Row | undefined {
    return this.rows.peek().find((row) => row.start <= offset && offset < row.end);
  }

  close(): void {
    this.closing.abort();
  }

  /** Keeps the size up to date until the log ends. A log that is live may have yet to appear. */
  async watch(isLive: boolean, stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      try {
        let expected = this.knownSize;
        const onSize = (size: number) => {
          this.refusal.value = null;
          this.learnSize(size, expected);
          expected = 0;
          void this.readWhatIsWanted();
        };
        if ((await this.source.watch(onSize, stop)) || !isLive) {
          return;
        }
        await rest(this.source.restMs);
      } catch (error) {
        if (isRefusal(error)) {
          this.refusal.value = error.message;
          if (!isLive) {
            return;
          }
        }
        await rest(RETRY_MS);
      }
    }
  }

  follow(): void {
    this.jump = null;
    this.isFollowing.value = true;
    this.allowMore();
  }

  jumpTo(offset: number, isMatch = false): void {
    this.jump = { offset, isMatch };
    this.isFollowing.value = false;
    this.allowMore();
  }

  allowMore(): void {
    this.allowance = READING_ALLOWANCE;
    void this.readWhatIsWanted();
  }

  see(sight: Sight): void {
    this.sight = sight;
    void this.readWhatIsWanted();
  }

  /** Drops the rows before the index `first` and after `last`. */
  keepOnly(first: number, last: number): void {
    const rows = this.rows.peek();
    if (first > 0 || last < rows.length - 1) {
      this.rows.value = rows.slice(first, last + 1);
    }
  }

  keepLast(count: number): void {
    const { length } = this.rows.peek();
    this.keepOnly(Math.max(length - count, 0), length - 1);
  }

  private get knownSize(): number {
    return this.size.peek() ?? 0;
  }

  /** Answers overtake each other, so only less than was known before asking means a shrunk log. */
  private learnSize(size: number, expected: number): void {
    if (size >= expected) {
      this.size.value = Math.max(this.knownSize, size);
      return;
    }
    batch(() => {
      this.size.value = size;
      this.show([]);
      this.follow();
    });
  }

  private async readWhatIsWanted(): Promise<void> {
    if (this.isReading) {
      return;
    }
    this.isReading = true;
    for (let step = this.nextStep(); step; step = this.nextStep()) {
      try {
        await step();
      } catch (error) {
        if (isRefusal(error)) {
          this.refusal.value = error.message;
        }
        await rest(RETRY_MS);
      }
    }
    this.isReading = false;
  }

  private nextStep(): (() => Promise<void>) | undefined {
    const { jump, sight } = this;
    const hasLater = this.end < this.knownSize;
    if (this.closing.signal.aborted || !isVisible.peek() || this.refusal.peek() !== null) {
      return undefined;
    }
    if (jump) {
      return () => this.readAround(jump);
    }
    if (hasLater && this.isFollowing.peek()) {
      return () => this.catchUp();
    }
    if (this.allowance > 0 && hasLater && sight.wantsLater) {
      return () => this.readLater();
    }
    if (this.allowance > 0 && this.start > 0 && sight.wantsEarlier) {
      return () => this.readEarlier();
    }
    return undefined;
  }

  private async read(offset: number, length: number): Promise<Uint8Array> {
    const expected = this.knownSize;
    const { bytes, size } = await this.source.read(offset, length, this.closing.signal);
    this.learnSize(size, expected);
    if (size < expected) {
      throw new Error("the log has shrunk");
    }
    return bytes;
  }

  /** What the screen wanted is void until it has looked at the new rows. */
  private show(rows: readonly Row[]): void {
    this.sight = { top: this.sight.top, bottom: this.sight.bottom };
    this.rows.value = rows.map(detached);
  }

  private async readAround(jump: { offset: number; isMatch: boolean }): Promise<void> {
    let rows = this.rows.peek();
    if (!this.rowAt(jump.offset)) {
      const start = onGrid(jump.offset - USUAL_READ / 2);
      rows = splitRows(await this.read(start, USUAL_READ), start);
      const index = rows.findLastIndex((row) => row.start <= jump.offset);
      rows = rows.slice(Math.max(index - MOST_NEW_ROWS / 2, 0), index + MOST_NEW_ROWS);
    }
    if (this.jump === jump) {
      this.jump = null;
    }
    if (!this.isFollowing.peek()) {
      batch(() => {
        this.show(rows);
        this.goal.value = jump;
      });
    }
  }

  /** Whatever a flood has written beyond one read is skipped, and read if the user scrolls up. */
  private async catchUp(): Promise<void> {
    const { end } = this;
    const start = Math.max(end, onGrid(this.knownSize - USUAL_READ));
    const bytes = await this.read(start, 2 * USUAL_READ);
    if (this.isFollowing.peek() && end === this.end) {
      const before = this.rows.peek();
      const rows = start === end ? appended(before, bytes) : splitRows(bytes, start);
      const isAllNew = start !== end || rows.length > before.length + MOST_NEW_ROWS;
      this.show(isAllNew ? rows.slice(-MOST_NEW_ROWS) : rows);
      await rest(FOLLOW_REST_MS);
    }
  }

  private async readLater(): Promise<void> {
    const { end } = this;
    const bytes = await this.read(end, this.readLength);
    if (end === this.end) {
      const before = this.rows.peek();
      this.extendTo(appended(before, bytes).slice(0, before.length + MOST_NEW_ROWS), bytes);
    }
  }

  private async readEarlier(): Promise<void> {
    const { start } = this;
    const from = onGrid(start - this.readLength);
    const bytes = await this.read(from, start - from);
    if (start === this.start) {
      const before = this.rows.peek();
      this.extendTo(prepended(before, bytes).slice(-before.length - MOST_NEW_ROWS), bytes);
    }
  }

  private extendTo(rows: readonly Row[], read: Uint8Array): void {
    const hasGainedFew = rows.length - this.rows.peek().length < FEW_ROWS;
    this.readLength = hasGainedFew ? Math.min(4 * this.readLength, LONGEST_READ) : USUAL_READ;
    this.allowance -= read.length;
    this.show(rows);
  }
}
