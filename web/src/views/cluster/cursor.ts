import type { Api } from "../../api/types";
import type { Gpu, Holder } from "./gpus";

/** A place on the map: the node's number among all that match, and one of its stops. */
export interface Cursor {
  node: number;
  stop: number;
}

/** Something to point at: the node's name, a GPU that nobody holds, or a job's part of one. */
export interface Stop {
  gpu?: Gpu;
  holder?: Holder;
}

export interface Extent {
  nodes: number;
  columns: number;
  rowsInView: number;
  /** Undefined for a node that has not been fetched. */
  nodeAt: (index: number) => Api["MappedNode"] | undefined;
}

export function stopsOf(node: Api["MappedNode"] | undefined): Stop[] {
  const stopsOn = (gpu: Gpu): Stop[] =>
    gpu.holders.length > 0 ? gpu.holders.map((holder) => ({ gpu, holder })) : [{ gpu }];
  return [{}, ...(node?.gpus ?? []).flatMap(stopsOn)];
}

/** Jobs end and nodes leave under the cursor. */
export function clamped(cursor: Cursor, extent: Extent): Cursor {
  const node = Math.max(Math.min(cursor.node, extent.nodes - 1), 0);
  return { node, stop: Math.min(cursor.stop, stopsOf(extent.nodeAt(node)).length - 1) };
}

export function idOf({ node, stop }: Cursor): string {
  return `stop-${node}-${stop}`;
}

export function cursorOn(element: EventTarget | null): Cursor | undefined {
  const found = element instanceof Element && /^stop-(\d+)-(\d+)$/.exec(element.id);
  return found ? { node: Number(found[1]), stop: Number(found[2]) } : undefined;
}

/** Where a key leads. Undefined if it is not one of the map's. */
export function moved(from: Cursor, key: string, extent: Extent): Cursor | undefined {
  const { node, stop } = clamped(from, extent);
  const last = extent.nodes - 1;
  const byRows = (rows: number): Cursor => {
    const rowsAbove = Math.floor(node / extent.columns);
    const rowsBelow = Math.floor(last / extent.columns) - rowsAbove;
    const steps = Math.max(-rowsAbove, Math.min(rows, rowsBelow));
    return { node: Math.min(node + steps * extent.columns, last), stop: from.stop };
  };
  const isAtEnd = stop === stopsOf(extent.nodeAt(node)).length - 1;
  switch (key) {
    case "ArrowLeft":
      return stop === 0 && node > 0
        ? { node: node - 1, stop: Infinity }
        : { node, stop: Math.max(stop - 1, 0) };
    case "ArrowRight":
      return isAtEnd && node < last ? { node: node + 1, stop: 0 } : { node, stop: stop + 1 };
    case "ArrowUp":
      return byRows(-1);
    case "ArrowDown":
      return byRows(1);
    case "PageUp":
      return byRows(-extent.rowsInView);
    case "PageDown":
      return byRows(extent.rowsInView);
    case "Home":
      return { node: 0, stop: 0 };
    case "End":
      return { node: last, stop: 0 };
    default:
      return undefined;
  }
}
