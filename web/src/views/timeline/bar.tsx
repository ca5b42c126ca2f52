import { useCaller } from "../../api/caller";
import { href } from "../../shell/location";
import { teamColor } from "../../ui/colors";
import { moment } from "../../ui/format";
import type { useHover } from "../../ui/hover_card";
import type { Bar, Piece } from "./lanes";
import { chooseRange, fractionOf, type Range, SPANS } from "./range";
import { barPlace, barTitle } from "./words";

const LEAST_TITLE_WIDTH = 64;
const DIGIT_WIDTH = 7.5;
const LABEL_PADDING = 12;
const LEAST_LABEL_HEIGHT = 13;

/** What all bars of a chart have in common. */
export interface Scene {
  range: Range;
  now: number;
  /** In pixels. */
  width: number;
  laneHeight: number;
  /** The key of the one piece that Tab leads to. */
  tabStop?: string;
  hoverable: ReturnType<typeof useHover<string>>["hoverable"];
}

/** What has not happened yet moves on with the time, until the next answer comes. */
export function drawnPeriod({ bar, start, end }: Piece, now: number): Range {
  if (bar.kind === "past") {
    return { since: start, until: end };
  }
  const since = bar.kind === "running" ? start : Math.max(start, now);
  return { since, until: Math.max(end, since, now) };
}

function markOf({ bar }: Piece): string | undefined {
  if (bar.failures > 0) {
    return "failed";
  }
  return bar.outcome === "preempted" || bar.end_basis === "preemption" ? "preempted" : undefined;
}

function labelOf(bar: Bar, width: number): string | undefined {
  if (width >= LEAST_TITLE_WIDTH) {
    return barTitle(bar);
  }
  const id = bar.job?.toString();
  return id && width >= id.length * DIGIT_WIDTH + LABEL_PADDING ? id : undefined;
}

function zoomInto({ start, end }: Piece, { since, until }: Range): void {
  const from = Math.max(start, since);
  const to = Math.min(end, until);
  const shorter = SPANS.filter((span) => span < until - since);
  const span = shorter.find((known) => known >= to - from) ?? shorter.pop() ?? until - since;
  chooseRange(span, (from + to) / 2);
}

interface BarProps {
  node: string;
  piece: Piece;
  scene: Scene;
  /** Another bar lies on it, and has the same words. */
  isCovered: boolean;
}

export function BarView({ node, piece, scene, isCovered }: BarProps) {
  const { teams } = useCaller();
  const { range, now, laneHeight } = scene;
  const { bar } = piece;
  const { since, until } = drawnPeriod(piece, now);
  const left = fractionOf(since, range);
  const width = fractionOf(until, range) - left;
  const height = piece.height * laneHeight;
  const words = height >= LEAST_LABEL_HEIGHT && !isCovered && labelOf(bar, width * scene.width);
  const title = barTitle(bar);
  const standing = bar.outcome ?? bar.kind;

  const attributes = {
    class: `bar ${bar.kind}`,
    "aria-label": `${title}, ${standing}, ${node}, ${barPlace(bar)}, from ${moment(piece.start)}`,
    "data-key": piece.key,
    "data-mark": until <= range.until ? markOf(piece) : undefined,
    "data-open": bar.end === null || bar.end_basis === "guess" ? "" : undefined,
    "data-unsure": bar.uncertain ? "" : undefined,
    tabIndex: piece.key === scene.tabStop ? 0 : -1,
    style: {
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      top: `${piece.top * laneHeight}px`,
      height: `${height}px`,
      "--team": teamColor(teams, bar.team),
      "--elapsed":
        bar.kind === "running" ? `${(fractionOf(now, range) - left) * scene.width}px` : "",
    },
    ...scene.hoverable(piece.key),
  };
  const label = words && <span class="clip">{words}</span>;
  return bar.job === null ? (
    <button {...attributes} onClick={() => zoomInto(piece, range)}>
      {label}
    </button>
  ) : (
    <a {...attributes} href={href(`/jobs/${bar.job}`)}>
      {label}
    </a>
  );
}
