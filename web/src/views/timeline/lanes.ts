import type { Api } from "../../api/types";

export type Bar = Api["TimelineBar"];

/** Jobs without GPUs get up to this many lanes, and then thinner and thinner rows in them. */
const MOST_SHARED_LANES = 4;
const MOST_ROWS = 32;
const ROUNDING = 1e-6;

/** A rectangle of a bar, which has several if its GPUs are not neighbours. */
export interface Piece {
  /** It stays as a job goes from planned to running to past, so that the focus does too. */
  key: string;
  bar: Bar;
  start: number;
  /** Infinity if none is in sight. */
  end: number;
  /** In lanes, from the top of the node. */
  top: number;
  height: number;
}

export interface Lane {
  label: string;
  note?: string;
  height: number;
}

export interface NodeLayout {
  lanes: Lane[];
  pieces: Piece[];
  /** How many runs found no row. */
  hidden: number;
}

function pieceOf(bar: Bar, top: number, height: number): Piece {
  const end = bar.end === null ? Infinity : Date.parse(bar.end);
  return { key: "", bar, start: Date.parse(bar.start), end, top, height };
}

/** A reservation lies under the other bars, and takes no room from them. */
function takesRoom({ bar }: Piece): boolean {
  return bar.kind !== "reserved";
}

/** The first gap in the lane that holds the share, or else the largest. */
function findGap(lane: number, share: number, others: Piece[]): { top: number; height: number } {
  const gaps = [];
  let top = lane;
  for (const other of [...others.sort((a, b) => a.top - b.top), { top: lane + 1, height: 0 }]) {
    gaps.push({ top, height: Math.min(other.top - top, share) });
    top = Math.max(top, other.top + other.height);
  }
  const best = gaps.reduce((one, next) => (next.height > one.height + ROUNDING ? next : one));
  return best.height > ROUNDING ? best : { top: lane, height: share };
}

function onGpus(bars: Bar[], laneOf: Map<number, number>): Piece[] {
  const pieces: Piece[] = [];
  const sharers = new Map<number, Piece[]>();
  for (const bar of bars) {
    const lanes = (bar.gpus ?? []).flatMap((index) => laneOf.get(index) ?? []);
    let last: Piece | undefined;
    for (const lane of lanes) {
      if (last && last.top + last.height === lane && bar.share === 1) {
        last.height += 1;
        continue;
      }
      const piece = (last = pieceOf(bar, lane, 1));
      pieces.push(piece);
      if (bar.share < 1 && takesRoom(piece)) {
        const others = (sharers.get(lane) ?? []).filter((other) => other.end > piece.start);
        Object.assign(piece, findGap(lane, bar.share, others));
        sharers.set(lane, [...others, piece]);
      }
    }
  }
  return pieces;
}

/** Adds a lane in which bars that overlap lie one under another. */
function addSharedLane(layout: NodeLayout, lane: Omit<Lane, "height">, bars: Bar[]): void {
  const rowEnds: number[] = [];
  const pieces: Piece[] = [];
  for (const bar of bars) {
    const piece = pieceOf(bar, 0, 1);
    const free = rowEnds.findIndex((end) => end <= piece.start);
    const row = free < 0 ? rowEnds.length : free;
    if (row >= MOST_ROWS) {
      layout.hidden += bar.count;
      continue;
    }
    rowEnds[row] = piece.end;
    pieces.push({ ...piece, top: row });
  }
  const rows = Math.max(rowEnds.length, 1);
  const height = Math.min(rows, MOST_SHARED_LANES);
  const above = layout.lanes.reduce((sum, other) => sum + other.height, 0);
  layout.lanes.push({ ...lane, height });
  for (const piece of pieces) {
    layout.pieces.push({
      ...piece,
      top: above + (piece.top * height) / rows,
      height: height / rows,
    });
  }
}

function giveKeys(node: string, pieces: Piece[]): void {
  const seen = new Map<string, number>();
  for (const piece of pieces) {
    const name = [node, piece.bar.job, takesRoom(piece)].join("/");
    const count = seen.get(name) ?? 0;
    seen.set(name, count + 1);
    piece.key = `${name}/${count}`;
  }
}

export function layOut({ name, gpus, bars }: Api["TimelineNode"]): NodeLayout {
  const laneOf = new Map(gpus.map((gpu, lane) => [gpu.index, lane]));
  const layout: NodeLayout = {
    lanes: gpus.map(({ index, state }) => ({
      label: `GPU ${index}`,
      note: { ready: undefined, outside: "In use outside corq", faulty: "Faulty" }[state],
      height: 1,
    })),
    pieces: onGpus(bars, laneOf),
    hidden: 0,
  };
  const withoutGpus = bars.filter((bar) => bar.gpus?.length === 0);
  if (withoutGpus.length > 0 || gpus.length === 0) {
    addSharedLane(layout, { label: "No GPU" }, withoutGpus);
  }
  const elsewhere = bars.filter(
    (bar) => bar.gpus?.length !== 0 && !bar.gpus?.some((index) => laneOf.has(index)),
  );
  if (elsewhere.length > 0) {
    addSharedLane(layout, { label: "Any GPU" }, elsewhere);
  }
  giveKeys(name, layout.pieces);
  return layout;
}
