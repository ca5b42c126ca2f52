import { useMemo, useRef, useState } from "preact/hooks";

import type { Api } from "../../api/types";
import { href, navigate } from "../../shell/location";
import { Swatch } from "../../ui/badges";
import { counted, number } from "../../ui/format";
import { useWidth } from "../../ui/use_width";
import { STATE_COLORS } from "./counts";
import { type Scale, scaleFor } from "./plot_scale";
import { shortened, valueText } from "./values";

type Point = Api["TrialPoint"];

interface Props {
  points: Point[];
  /** Of which `points` may be a sample. */
  total: number;
  labels: [string, string];
  best?: number;
  isStale?: boolean;
}

const HEIGHT = 240;
const BOTTOM = HEIGHT - 38;
const LETTER_WIDTH = 6.5;
const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

function layOut(points: Point[], width: number) {
  const up = scaleFor(
    points.map(({ y }) => y),
    6,
  );
  const left = 28 + LETTER_WIDTH * Math.max(3, ...up.ticks.map(({ label }) => label.length));
  const across = scaleFor(
    points.map(({ x }) => x),
    Math.max(Math.floor((width - left) / 70), 2),
  );
  const toX = (share: number) => left + share * (width - left - 12);
  const toY = (share: number) => (1 - share) * BOTTOM;
  const dots = points
    .flatMap((point) => {
      const [x, y] = [across.place(point.x), up.place(point.y)];
      return x === undefined || y === undefined ? [] : [{ point, cx: toX(x), cy: toY(y) }];
    })
    .sort((a, b) => a.cx - b.cx || b.cy - a.cy);
  return { across, up, left, toX, toY, dots };
}

function titleOf(label: string, { kind }: Scale): string {
  return kind === "log" ? `${label} (log)` : label;
}

function Axes({ layout, labels }: { layout: ReturnType<typeof layOut>; labels: Props["labels"] }) {
  const { across, up, left, toX, toY } = layout;
  return (
    <g class="axes">
      {up.ticks.map(({ at, label }) => (
        <g key={at}>
          <line x1={left} x2={toX(1)} y1={toY(at)} y2={toY(at)} />
          <text x={left - 6} y={toY(at) + 4} text-anchor="end">
            {label}
          </text>
        </g>
      ))}
      {across.ticks.map(({ at, label }) => (
        <g key={at}>
          <line x1={toX(at)} x2={toX(at)} y1={0} y2={BOTTOM} />
          <text x={toX(at)} y={BOTTOM + 16} text-anchor="middle">
            {label}
          </text>
        </g>
      ))}
      <g class="titles" text-anchor="middle">
        <text x={toX(0.5)} y={HEIGHT - 4}>
          {titleOf(labels[0], across)}
        </text>
        <text transform={`translate(10 ${BOTTOM / 2}) rotate(-90)`}>{titleOf(labels[1], up)}</text>
      </g>
    </g>
  );
}

/** Each point is a link. The arrow keys walk through them, so that they take one stop of Tab. */
export function Scatter({ points, total, labels, best, isStale }: Props) {
  const frame = useRef<HTMLElement>(null);
  const width = useWidth(frame);
  const layout = useMemo(() => layOut(points, Math.max(width, 200)), [points, width]);
  const { dots } = layout;
  const [chosenJob, choose] = useState<number>();
  const chosen = dots.find(({ point }) => point.job === chosenJob);
  const bestDot = dots.find(({ point }) => point.job === best);
  const describe = ({ job, state, x, y }: Point) =>
    `Job ${job}, ${state}: ${labels[0]} ${shortened(valueText(x), 40)}, ${labels[1]} ${shortened(valueText(y), 40)}`;

  function onKeyDown(event: KeyboardEvent): void {
    const step = STEPS[event.key];
    if (step && !event.altKey) {
      event.preventDefault();
      choose(dots.at(chosen ? (dots.indexOf(chosen) + step) % dots.length : 0)?.point.job);
    } else if (event.key === "Enter" && chosen) {
      navigate(href(`/jobs/${chosen.point.job}`));
    }
  }

  return (
    <figure ref={frame} class="chart experiment-scatter" aria-busy={isStale}>
      <svg
        height={HEIGHT}
        role="group"
        aria-label={`${labels[1]} against ${labels[0]}. The arrow keys choose a job, and Enter opens it`}
        tabindex={0}
        onKeyDown={onKeyDown}
        onPointerLeave={() => choose(undefined)}
      >
        <Axes layout={layout} labels={labels} />
        {dots.map(({ point, cx, cy }) => (
          <a
            key={point.job}
            href={href(`/jobs/${point.job}`)}
            tabindex={-1}
            aria-label={describe(point)}
            onPointerEnter={() => choose(point.job)}
          >
            <circle
              cx={cx}
              cy={cy}
              r={dots.length > 200 ? 3 : 5}
              fill={STATE_COLORS[point.state]}
            />
          </a>
        ))}
        {bestDot && <circle class="ring best" cx={bestDot.cx} cy={bestDot.cy} r={9} />}
        {chosen && <circle class="ring" cx={chosen.cx} cy={chosen.cy} r={7} />}
      </svg>
      <figcaption>
        {[...new Set(dots.map(({ point }) => point.state))].sort().map((state) => (
          <span key={state}>
            <Swatch color={STATE_COLORS[state]} />
            {state}
          </span>
        ))}
        {bestDot && <span>The best has a ring</span>}
        {total > points.length && (
          <span>
            A sample of {number(points.length)} from {number(total)}
          </span>
        )}
        {points.length > dots.length && (
          <span>{counted(points.length - dots.length, "job")} without a number left out</span>
        )}
        <strong class="reading clip" aria-live="polite">
          {chosen && describe(chosen.point)}
        </strong>
      </figcaption>
    </figure>
  );
}
