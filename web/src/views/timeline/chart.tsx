import { useMemo, useRef, useState } from "preact/hooks";

import type { Api } from "../../api/types";
import { timeTick } from "../../ui/chart_options";
import { HoverCard, useHover } from "../../ui/hover_card";
import { now as clock } from "../../ui/time";
import { useWidth } from "../../ui/use_width";
import { moveFocus } from "./arrow_keys";
import { drawnPeriod, type Scene } from "./bar";
import { BarDetails } from "./bar_details";
import { layOut, type Piece } from "./lanes";
import { NodeLanes } from "./node_lanes";
import { fractionOf, type Range, ticksIn } from "./range";

const FEW_LANES = 20;
const ROOMY_LANE = 30;
const DENSE_LANE = 19;

/** A tick's label needs this many pixels on each side, and twice that beside the word "now". */
const LABEL_ROOM = 24;

const DATE = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

function Axis({ range, now, width }: { range: Range; now: number; width: number }) {
  const { step, at } = ticksIn(range, width);
  const x = (time: number) => fractionOf(time, range) * width;
  const showsNow = range.since <= now && now <= range.until;
  const hasRoom = (time: number) =>
    Math.min(x(time), width - x(time)) >= LABEL_ROOM &&
    (!showsNow || Math.abs(x(time) - x(now)) >= 2 * LABEL_ROOM);
  return (
    <>
      <div class="axis">
        <strong>{DATE.format(range.since)}</strong>
        <div class="plot">
          {at.filter(hasRoom).map((time) => (
            <span key={time} style={{ left: `${x(time)}px` }}>
              {timeTick(time / 1000, step / 1000)}
            </span>
          ))}
          {showsNow && (
            <span class="now" style={{ left: `${x(now)}px` }}>
              now
            </span>
          )}
        </div>
      </div>
      <div class="plot rules">
        {at.map((time) => (
          <i key={time} style={{ left: `${x(time)}px` }} />
        ))}
        {showsNow && <i class="now" style={{ left: `${x(now)}px` }} />}
      </div>
    </>
  );
}

interface ChartProps {
  nodes: Api["TimelineNode"][];
  span: number;
  /** Without it, the chart follows the time. */
  centre?: number;
}

export function TimelineChart({ nodes, span, centre }: ChartProps) {
  const gauge = useRef<HTMLDivElement>(null);
  const width = useWidth(gauge);
  const { hover, hoverable } = useHover<string>();
  const [focused, setFocused] = useState<string>();
  const layouts = useMemo(() => nodes.map((node) => ({ node, ...layOut(node) })), [nodes]);

  // The time moves by whole pixels, so that a long range is seldom drawn again.
  const pixel = span / Math.max(width, 1);
  const now = Math.ceil(clock() / pixel) * pixel;
  const middle = centre ?? now;
  const range = useMemo(
    () => ({ since: middle - span / 2, until: middle + span / 2 }),
    [middle, span],
  );

  const lanes = useMemo(() => {
    const isInRange = (piece: Piece) => {
      const { since, until } = drawnPeriod(piece, now);
      return since < range.until && until >= range.since;
    };
    const shown = layouts.map((layout) => ({ ...layout, pieces: layout.pieces.filter(isInRange) }));
    const keys = shown.flatMap(({ pieces }) => pieces.map((piece) => piece.key));
    const laneCount = shown.reduce((sum, layout) => sum + layout.lanes.length, 0);
    const scene: Scene = {
      range,
      now,
      width,
      laneHeight: laneCount <= FEW_LANES ? ROOMY_LANE : DENSE_LANE,
      tabStop: keys.find((key) => key === focused) ?? keys[0],
      hoverable,
    };
    return shown.map((layout) => (
      <NodeLanes key={layout.node.name} node={layout.node} layout={layout} scene={scene} />
    ));
  }, [layouts, range, now, width, focused, hoverable]);

  const hovered = layouts
    .map(({ node, pieces }) => ({ node, piece: pieces.find(({ key }) => key === hover?.value) }))
    .find(({ piece }) => piece);
  return (
    <>
      <div
        class="gantt"
        role="group"
        aria-label="Jobs on each GPU; the arrow keys move between them"
        onKeyDown={moveFocus}
        onFocusIn={({ target }) => setFocused((target as HTMLElement).dataset.key ?? focused)}
      >
        <div ref={gauge} class="plot" />
        {width > 0 && <Axis range={range} now={now} width={width} />}
        {lanes}
      </div>
      {hover && hovered?.piece && (
        <HoverCard hover={hover}>
          <BarDetails node={hovered.node.name} piece={hovered.piece} />
        </HoverCard>
      )}
    </>
  );
}
