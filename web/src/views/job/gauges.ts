import type { Api } from "../../api/types";
import type { ChartLook, Series } from "../../ui/chart_options";
import { seriesColor } from "../../ui/colors";
import { percent, size } from "../../ui/format";

type Point = Api["Points"][number];
type Figure = keyof Api["Spreads"];

export interface Gauge {
  title: string;
  look: ChartLook;
  /** Each figure, and its label. */
  figures: Partial<Record<Figure, string>>;
  /** Where points are joined, a peak of memory matters more than its mean. */
  reading: "mean" | "max";
  color: number;
  isOfGpus?: boolean;
}

const PERCENT = { format: percent, atLeast: 100 };
const BYTES = { format: size, isBytes: true, atLeast: 1 << 20 };
const RATE = { format: (rate: number) => `${size(rate)}/s`, isBytes: true, atLeast: 1 << 10 };

export const GAUGES: readonly Gauge[] = [
  {
    title: "GPU load",
    look: PERCENT,
    figures: { gpu_percent: "Mean of the cards" },
    reading: "mean",
    color: 1,
    isOfGpus: true,
  },
  {
    title: "GPU memory",
    look: BYTES,
    figures: { gpu_memory_bytes: "Used" },
    reading: "max",
    color: 1,
    isOfGpus: true,
  },
  {
    title: "CPU",
    look: PERCENT,
    figures: { cpu_percent: "Used, where a core is 100%:" },
    reading: "mean",
    color: 0,
  },
  { title: "Memory", look: BYTES, figures: { memory_bytes: "Used" }, reading: "max", color: 0 },
  {
    title: "Disk",
    look: RATE,
    figures: { io_read_rate: "Read", io_write_rate: "Written" },
    reading: "mean",
    color: 2,
  },
  {
    title: "Network",
    look: RATE,
    figures: { net_rx_rate: "Received", net_tx_rate: "Sent" },
    reading: "mean",
    color: 2,
  },
];

/** A pause of so many usual steps is time that was not measured. */
const STEPS_IN_A_GAP = 5;

/** The points over time, with a null in each stretch without samples, which breaks the line. */
export function withGaps(points: readonly Point[]): { x: number[]; points: (Point | null)[] } {
  const times = points.map((point) => Date.parse(point.at) / 1000);
  const steps = times.slice(1).map((time, index) => time - (times[index] ?? time));
  const usualStep = steps.toSorted((a, b) => a - b)[steps.length >> 1] ?? 0;
  const entries = points.flatMap((point, index): [number, Point | null][] => {
    const time = times[index] ?? 0;
    const step = steps[index] ?? 0;
    const isBeforeGap = step - point.seconds > STEPS_IN_A_GAP * Math.max(usualStep, point.seconds);
    const gap: [number, null][] = isBeforeGap ? [[time + step / 2, null]] : [];
    return [[time, point], ...gap];
  });
  return { x: entries.map(([time]) => time), points: entries.map(([, point]) => point) };
}

/** Those of the gauge's figures that were measured at all. */
export function seriesOf(gauge: Gauge, points: readonly (Point | null)[]): Series[] {
  const figures = Object.entries(gauge.figures) as [Figure, string][];
  return figures
    .map(([figure, label], index): Series => ({
      label,
      values: points.map((point) => point?.[figure]?.[gauge.reading] ?? null),
      color: seriesColor(gauge.color + index),
      look: figures.length === 1 ? "area" : "line",
    }))
    .filter(({ values }) => values.some((value) => value !== null));
}
