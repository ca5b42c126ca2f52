import uPlot from "uplot";

import { resolveColor } from "../shell/theme";
import { seriesColor } from "./colors";
import { number } from "./format";

export interface Series {
  label: string;
  /** One for each x. A null is a gap. */
  values: (number | null)[];
  color?: string;
  look?: "line" | "area" | "steps" | "dashed";
}

export interface ChartLook {
  /** What x is: seconds since 1970, or else a number such as a step. */
  xLabel?: string;
  format?: (value: number) => string;
  /** The y axis starts at zero and reaches at least this. Without it, it fits the values. */
  atLeast?: number;
  /** Puts ticks at round numbers of KiB, MiB and so on. */
  isBytes?: boolean;
  isLogarithmic?: boolean;
  /** Draws across nulls, for series that have their values at different x. */
  joinsGaps?: boolean;
  height?: number;
  /** Charts with the same group share their cursor. */
  group?: string;
}

type Ticks = Exclude<uPlot.Axis.Splits, number[]>;

const BYTE_STEPS = Array.from({ length: 54 }, (_, power) => 2 ** power);
const MOST_TICKS = 50;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const FINE_CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** The label of a tick at `seconds`, where ticks are `step` seconds apart. */
export function timeTick(seconds: number, step: number): string {
  const at = new Date(seconds * 1000);
  if (step < 60) {
    return FINE_CLOCK.format(at);
  }
  return (at.getHours() === 0 && at.getMinutes() === 0 ? DAY : CLOCK).format(at);
}

export function colorOf(series: Series, index: number): string {
  return series.color ?? seriesColor(index);
}

export function axisStyle(): uPlot.Axis {
  return {
    stroke: resolveColor("var(--muted)"),
    font: `11px ${resolveColor("var(--sans)")}`,
    grid: { stroke: resolveColor("var(--line)"), width: 1 },
    ticks: { show: false },
  };
}

/** uPlot's own loops for ticks never end at values such as 1e-40, and a job may report any. */
const evenTicks: Ticks = (_plot, _axis, least, most, step) => {
  const first = Math.ceil(least / step - 1e-9);
  const length = Math.min(Math.floor(most / step + 1e-9) - first + 1, MOST_TICKS);
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(15)));
};

const logTicks: Ticks = (...axis) => {
  const [, , least, most] = axis;
  const decades = Math.log10(most) - Math.log10(least);
  if (decades < 1) {
    return evenTicks(...axis);
  }
  const stride = Math.ceil(decades / 6);
  const first = Math.floor(Math.log10(least));
  return Array.from({ length: 8 }, (_, index) => first + index * stride)
    .flatMap((power) => (decades < 3 ? [1, 2, 5] : [1]).map((digit) => Number(`${digit}e${power}`)))
    .filter((tick) => tick >= least && tick <= most);
};

function xAxis({ xLabel }: ChartLook): uPlot.Axis {
  const common = { ...axisStyle(), grid: { show: false }, size: 26, space: 80 };
  if (xLabel !== undefined) {
    return {
      ...common,
      splits: evenTicks,
      values: (_plot, ticks) => ticks.map((tick) => (Number.isInteger(tick) ? number(tick) : "")),
    };
  }
  return {
    ...common,
    values: (_plot, ticks, _axis, _space, step) =>
      ticks.map((tick) => (Number.isInteger(tick) ? timeTick(tick, step) : "")),
  };
}

function yAxis({ format = number, isBytes, isLogarithmic }: ChartLook): uPlot.Axis {
  return {
    ...axisStyle(),
    ...(isBytes && { incrs: BYTE_STEPS }),
    splits: isLogarithmic ? logTicks : evenTicks,
    filter: (_plot, ticks) => ticks,
    size: (_plot, labels: string[] | null) =>
      14 + 6.5 * Math.max(3, ...(labels ?? []).map((label) => label.length)),
    values: (_plot, ticks: (number | null)[]) =>
      ticks.map((tick) => (tick === null ? "" : format(tick))),
  };
}

function yScale({ atLeast, isLogarithmic }: ChartLook): uPlot.Scale {
  if (isLogarithmic) {
    return {
      distr: 3,
      range: (_plot, least: number | null, most: number | null) => [
        (least ?? 1) / 1.1,
        Math.min((most ?? 10) * 1.1, Number.MAX_VALUE),
      ],
    };
  }
  if (atLeast === undefined) {
    return {};
  }
  return {
    range: (_plot, _least, most: number | null) => [0, Math.max(atLeast, 1.05 * (most ?? 0))],
  };
}

function lineOf(series: Series, index: number, { joinsGaps }: ChartLook): uPlot.Series {
  const color = resolveColor(colorOf(series, index));
  const isFilled = series.look === "area" || series.look === "steps";
  return {
    stroke: color,
    width: 1.5,
    spanGaps: joinsGaps,
    points: { size: 4, fill: color, space: 24 },
    ...(isFilled && { fill: `${color}26` }),
    ...(series.look === "dashed" && { dash: [5, 5], width: 1, points: { show: false } }),
    ...(series.look === "steps" && {
      paths: uPlot.paths.stepped?.({ align: 1 }),
      points: { show: false },
    }),
  };
}

export function chartOptions(
  look: ChartLook,
  series: readonly Series[],
): Omit<uPlot.Options, "width" | "height"> {
  return {
    legend: { show: false },
    padding: [10, 22, 0, 0],
    cursor: {
      y: false,
      drag: { x: true, y: false },
      ...(look.group && { sync: { key: look.group } }),
    },
    scales: { x: { time: look.xLabel === undefined }, y: yScale(look) },
    axes: [xAxis(look), yAxis(look)],
    series: [{}, ...series.map((one, index) => lineOf(one, index, look))],
  };
}
