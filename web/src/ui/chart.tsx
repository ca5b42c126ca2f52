import "uplot/dist/uPlot.min.css";
import "./chart.css";

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";

import { theme } from "../shell/theme";
import { Swatch } from "./badges";
import { type ChartLook, chartOptions, colorOf, type Series } from "./chart_options";
import { moment, NOTHING, number } from "./format";
import { useWidth } from "./use_width";

const DEFAULT_HEIGHT = 180;

interface ChartProps extends ChartLook {
  label: string;
  /** In rising order. */
  x: number[];
  series: Series[];
}

function isZoomed(plot: uPlot): boolean {
  const [x] = plot.data;
  const { min = -Infinity, max = Infinity } = plot.scales.x ?? {};
  return x.length > 1 && (min > (x[0] ?? min) || max < (x[x.length - 1] ?? max));
}

/** The values under the cursor, or else the latest. It also stands for the picture in words. */
function Legend({ chart, cursor }: { chart: ChartProps; cursor: number | null }) {
  const { x, series, xLabel, format = number } = chart;
  const at = cursor === null ? undefined : x[cursor];
  return (
    <figcaption>
      {series.map((one, index) => {
        const value =
          cursor === null ? one.values.findLast((each) => each !== null) : one.values[cursor];
        return (
          <span key={index} class="clip">
            <Swatch color={colorOf(one, index)} />
            {one.label} <strong>{value == null ? NOTHING : format(value)}</strong>
          </span>
        );
      })}
      {at !== undefined && (
        <span class="chart-cursor">{xLabel ? `${xLabel} ${number(at)}` : moment(at * 1000)}</span>
      )}
    </figcaption>
  );
}

/** Lines over time or steps. Dragging zooms in, and a double click out. */
export function Chart(props: ChartProps) {
  const { label, x, series, height = DEFAULT_HEIGHT, ...look } = props;
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>();
  const width = useWidth(frame);
  const [cursor, setCursor] = useState<number | null>(null);

  // Only a change of the look needs a new plot, so that new data keeps the zoom and the cursor.
  const latest = useRef(props);
  latest.current = props;
  const design = JSON.stringify([theme.value, look, series.map((one) => [one.color, one.look])]);
  useLayoutEffect(() => {
    const options = chartOptions(latest.current, latest.current.series);
    const hooks = { setCursor: [(moved: uPlot) => setCursor(moved.cursor.idx ?? null)] };
    const made = new uPlot(
      { ...options, hooks, width, height },
      undefined,
      frame.current ?? undefined,
    );
    plot.current = made;
    return () => made.destroy();
  }, [design, width, height]);

  useLayoutEffect(() => {
    const shown = plot.current;
    const keepsZoom = shown !== undefined && isZoomed(shown);
    shown?.setData([x, ...series.map((one) => one.values)], !keepsZoom);
    if (keepsZoom) {
      shown.redraw();
    }
  }, [x, series, design, width, height]);

  return (
    <figure class="chart" aria-label={label}>
      <div ref={frame} style={{ height: `${height}px` }} />
      <Legend chart={props} cursor={cursor} />
    </figure>
  );
}
