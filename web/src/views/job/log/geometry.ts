/** A row, and how far below the screen's top it is. */
export interface Anchor {
  start: string;
  below: number;
}

const BOTTOM_SLACK_PX = 4;

/** Where the rows of a scrolling screen are, in its own pixels. */
export class Geometry {
  private readonly lines: HTMLCollectionOf<HTMLElement>;

  constructor(readonly screen: HTMLElement) {
    this.lines = screen.querySelector(".log-lines")?.children as HTMLCollectionOf<HTMLElement>;
  }

  get above(): number {
    return this.screen.scrollTop;
  }

  get below(): number {
    return this.screen.scrollHeight - this.screen.scrollTop - this.height;
  }

  get height(): number {
    return this.screen.clientHeight;
  }

  get isAtBottom(): boolean {
    return this.below < BOTTOM_SLACK_PX;
  }

  /** The index of the row that lies so many screens below the screen's top, or the nearest. */
  indexAt(screens: number): number {
    const y = this.above + screens * this.height;
    let low = 0;
    let high = this.lines.length - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.lines[middle]?.offsetTop ?? 0) <= y) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  /** The very first row may be incomplete, and so is no anchor. */
  anchor(): Anchor | undefined {
    const line = this.lines[Math.max(this.indexAt(0), 1)];
    return line && { start: line.dataset.start ?? "", below: line.offsetTop - this.above };
  }

  /** Most browsers do this by themselves, and a needless scroll would stop one that is under way. */
  restore({ start, below }: Anchor): void {
    const line = this.lineAt(start);
    if (line && Math.abs(line.offsetTop - this.above - below) > 1) {
      this.screen.scrollTop = line.offsetTop - below;
    }
  }

  toBottom(): void {
    this.screen.scrollTop = this.screen.scrollHeight;
  }

  toRow(start: number): void {
    this.screen.scrollTop = start === 0 ? 0 : (this.lineAt(start)?.offsetTop ?? 0);
  }

  /** Scrolls only if the row's first mark is out of sight. */
  toMatch(start: number): void {
    const line = this.lineAt(start);
    const {
      offsetTop = 0,
      offsetLeft = 0,
      offsetHeight = 0,
    } = line?.querySelector("mark") ?? line ?? {};
    const { screen } = this;
    if (offsetTop < this.above || offsetTop + offsetHeight > this.above + this.height) {
      screen.scrollTop = offsetTop - this.height / 2;
    }
    if (
      offsetLeft < screen.scrollLeft ||
      offsetLeft > screen.scrollLeft + 0.8 * screen.clientWidth
    ) {
      screen.scrollLeft = offsetLeft - screen.clientWidth / 2;
    }
  }

  private lineAt(start: string | number): HTMLElement | null {
    return this.screen.querySelector(`[data-start="${start}"]`);
  }
}
