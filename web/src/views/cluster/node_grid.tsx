import type { ComponentProps } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

import type { Api } from "../../api/types";
import { number } from "../../ui/format";
import { useWidth } from "../../ui/use_width";
import { clamped, type Cursor, cursorOn, type Extent, idOf, moved } from "./cursor";
import { NodeTile } from "./node_tile";
import { Tooltip } from "./tooltip";

/** Nodes are fetched in runs of this many, so that a little scrolling asks for nothing. */
const RUN = 48;

/** Nodes that only fly past are not fetched. */
const SCROLL_PAUSE_MS = 80;

export interface NodeRange {
  offset: number;
  limit: number;
}

export const FIRST_NODES: NodeRange = { offset: 0, limit: RUN };

/** In pixels, each with the gap that follows a tile. */
const REGULAR = { leastWidth: 260, rowHeight: 124, mostRows: RUN };
const COMPACT = { leastWidth: 152, rowHeight: 46, mostRows: 10 };

interface NodeGridProps {
  cluster: Api["Cluster"];
  /** How many nodes match. */
  total: number;
  onRange: (range: NodeRange) => void;
}

/** A scroll by one row leaves the tiles that stay in view alone. */
function SteadyTile({ node, index, activeStop, isCompact }: ComponentProps<typeof NodeTile>) {
  return useMemo(
    () => <NodeTile {...{ node, index, activeStop, isCompact }} />,
    [node, index, activeStop, isCompact],
  );
}

/** The map of many nodes. It draws the rows in view, and is one stop for the Tab key. */
export function NodeGrid({ cluster, total, onRange }: NodeGridProps) {
  const grid = useRef<HTMLDivElement>(null);
  const [topRow, setTopRow] = useState(0);
  const [cursor, setCursor] = useState<Cursor>({ node: 0, stop: 0 });
  const [showsCursor, setShowsCursor] = useState(false);
  const [hovered, setHovered] = useState<Cursor>();

  const isCompact = total > RUN;
  const { leastWidth, rowHeight, mostRows } = isCompact ? COMPACT : REGULAR;
  const columns = Math.max(Math.floor(useWidth(grid) / leastWidth), 1);
  const rows = Math.ceil(total / columns);
  const rowsInView = Math.min(rows, mostRows);
  const topInView = Math.min(topRow, rows - rowsInView);
  const firstRow = Math.max(topInView - 1, 0);
  const first = firstRow * columns;
  const end = Math.min(first + (rowsInView + 3) * columns, total);

  const offset = RUN * Math.floor(first / RUN);
  const limit = RUN * Math.ceil(end / RUN) - offset;
  useEffect(() => {
    const pause = setTimeout(() => onRange({ offset, limit }), SCROLL_PAUSE_MS);
    return () => clearTimeout(pause);
  }, [offset, limit, onRange]);

  const nodeAt = (index: number) => cluster.nodes[index - cluster.offset];
  const extent: Extent = { nodes: total, columns, rowsInView, nodeAt };
  const active = clamped(cursor, extent);
  const isDrawn = active.node >= first && active.node < end && nodeAt(active.node) !== undefined;
  const pointed = hovered ?? (showsCursor ? active : undefined);
  const pointedNode = pointed && nodeAt(pointed.node);

  function onKeyDown(event: KeyboardEvent): void {
    const next = event.altKey || event.metaKey ? undefined : moved(cursor, event.key, extent);
    if (next && grid.current) {
      event.preventDefault();
      const top = Math.floor(next.node / columns) * rowHeight;
      const leastTop = top - (rowsInView - 1) * rowHeight;
      grid.current.scrollTop = Math.min(Math.max(grid.current.scrollTop, leastTop), top);
      document.getElementById(idOf(clamped(next, extent)))?.scrollIntoView({ block: "nearest" });
      setCursor(next);
    } else if (event.key === "Enter") {
      document.getElementById(idOf(active))?.click();
    }
    if (next ?? event.key === "Escape") {
      setHovered(undefined);
      setShowsCursor(next !== undefined);
    }
  }

  const tiles = Array.from({ length: end - first }, (_, nth) => {
    const index = first + nth;
    const node = nodeAt(index);
    const activeStop = showsCursor && index === active.node ? active.stop : undefined;
    return node ? (
      <SteadyTile key={index} {...{ node, index, activeStop, isCompact }} />
    ) : (
      <div key={index} class="node-tile awaited" />
    );
  });

  return (
    <div class="node-map">
      <div
        ref={grid}
        class={isCompact ? "node-grid compact" : "node-grid"}
        style={{ height: `${rowsInView * rowHeight}px` }}
        role="grid"
        tabIndex={0}
        aria-label="Nodes and their GPUs. Arrow keys move, and Enter opens."
        aria-rowcount={total}
        aria-activedescendant={isDrawn ? idOf(active) : undefined}
        onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / rowHeight))}
        onKeyDown={onKeyDown}
        onFocus={(event) => setShowsCursor(event.currentTarget.matches(":focus-visible"))}
        onBlur={() => setShowsCursor(false)}
        onMouseOver={(event) => setHovered(cursorOn(event.target))}
        onMouseLeave={() => setHovered(undefined)}
      >
        <div
          style={{
            height: `${rows * rowHeight}px`,
            paddingTop: `${firstRow * rowHeight}px`,
            gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
            gridAutoRows: `${rowHeight}px`,
          }}
        >
          {tiles}
        </div>
      </div>
      {rows > rowsInView && (
        <p class="map-foot muted small">
          Nodes {number(topInView * columns + 1)}–
          {number(Math.min((topInView + rowsInView) * columns, total))} of {number(total)}. Scroll
          for more.
        </p>
      )}
      {pointedNode && <Tooltip node={pointedNode} at={pointed} />}
    </div>
  );
}
