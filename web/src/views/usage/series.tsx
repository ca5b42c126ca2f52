import { useMemo } from "preact/hooks";

import { serverNow } from "../../api/live";
import { type Query, withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryChoice, setQuery } from "../../shell/location";
import { Chart } from "../../ui/chart";
import type { Series } from "../../ui/chart_options";
import { Loaded } from "../../ui/feedback";
import { Segmented } from "../../ui/fields";
import { number, size } from "../../ui/format";
import { Card } from "../../ui/layout";
import { CsvLink } from "./download";
import { periodRefresh } from "./period";

type Figure = Exclude<keyof Api["UsageBin"], "start">;

const SERIES_PERIOD_MS = 30_000;
const BIN_MS = 15 * 60_000;
const MEASURES = ["gpus", "cpus", "memory", "jobs", "disk"] as const;
type Measure = (typeof MEASURES)[number];

const PLOTS: Record<Measure, { label: string; isBytes?: boolean; lines: [Figure, string][] }> = {
  gpus: { label: "GPUs", lines: [["mean_gpus", "GPUs held"]] },
  cpus: { label: "CPUs", lines: [["mean_cpus", "CPUs held"]] },
  memory: { label: "Memory", isBytes: true, lines: [["mean_memory_bytes", "Memory held"]] },
  jobs: { label: "Jobs", lines: [["jobs", "Jobs that ran"]] },
  disk: {
    label: "Disk",
    isBytes: true,
    lines: [
      ["io_read_bytes", "Read"],
      ["io_write_bytes", "Written"],
    ],
  },
};

/** The rest of this month is not a time in which nothing ran. */
function hasHappened(bin: Api["UsageBin"]): boolean {
  return bin.jobs > 0 || Date.parse(bin.start) + BIN_MS <= serverNow();
}

function Plot({ period, measure }: { period: Api["UsageBin"][]; measure: Measure }) {
  const bins = useMemo(() => period.filter(hasHappened), [period]);
  const { label, isBytes, lines } = PLOTS[measure];
  const x = useMemo(() => bins.map((bin) => Date.parse(bin.start) / 1000), [bins]);
  const series = useMemo(
    () =>
      lines.map(([figure, name]): Series => ({
        label: name,
        look: "steps",
        values: bins.map((bin) => bin[figure]),
      })),
    [bins, lines],
  );
  return (
    <Chart
      label={`${label} over time`}
      x={x}
      series={series}
      height={220}
      atLeast={1}
      isBytes={isBytes}
      format={isBytes ? size : number}
    />
  );
}

export function UsageSeries({ filter }: { filter: Query }) {
  const measure = queryChoice("measure", MEASURES);
  const answer = useApi<Api["UsageBin"][]>(
    withQuery("/usage/series", filter),
    periodRefresh(SERIES_PERIOD_MS),
  );
  const lacksStart = !filter.from && !filter.month;
  const choices = MEASURES.map((value) => ({ value, label: PLOTS[value].label }));
  return (
    <Card
      title="Over time"
      actions={
        <>
          <Segmented
            label="Measure"
            value={measure}
            choices={choices}
            onChange={(chosen) => setQuery({ measure: chosen })}
          />
          <CsvLink label="Download the series as CSV" path="/usage/series" query={filter} />
        </>
      }
    >
      <Loaded answer={answer}>
        {(bins) => (
          <>
            <Plot period={bins} measure={measure} />
            <p class="muted small">
              Each step is 15 minutes. What is held is its average; jobs and bytes are its sums.
              {lacksStart && " Without a first date, the chart shows only 30 days."}
            </p>
          </>
        )}
      </Loaded>
    </Card>
  );
}
