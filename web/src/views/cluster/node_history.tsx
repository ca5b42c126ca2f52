import { useMemo } from "preact/hooks";

import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryChoice, setQuery } from "../../shell/location";
import { Chart } from "../../ui/chart";
import type { ChartLook } from "../../ui/chart_options";
import { Empty, Loaded } from "../../ui/feedback";
import { Segmented } from "../../ui/fields";
import { number, percent, size } from "../../ui/format";
import { Card } from "../../ui/layout";
import { ServerWarning } from "./live_nodes";
import { nodePath } from "./node_path";

const RANGES = ["1h", "6h", "24h", "7d", "30d"] as const;
const POINTS = 300;

/** Points that are further apart than this many usual steps are not joined. */
const STEPS_IN_A_GAP = 5;

interface Panel extends ChartLook {
  title: string;
  lines: [gauge: keyof Api["Spreads"], label: string][];
}

const BYTES = { format: size, isBytes: true, atLeast: 1024 };
const RATE = { ...BYTES, format: (rate: number) => `${size(rate)}/s` };

const PANELS: Panel[] = [
  { title: "GPU load", lines: [["gpu_percent", "Mean"]], format: percent, atLeast: 100 },
  { title: "GPU memory", lines: [["gpu_memory_bytes", "Used"]], ...BYTES },
  {
    title: "GPU power",
    lines: [["gpu_power_watts", "All GPUs"]],
    format: (watts) => `${number(watts)} W`,
    atLeast: 100,
  },
  {
    title: "GPU temperature",
    lines: [["gpu_temperature_celsius", "Hottest"]],
    format: (celsius) => `${number(celsius)} °C`,
    atLeast: 100,
  },
  {
    title: "CPU",
    lines: [["cpu_percent", "Cores in use"]],
    format: (load) => number(load / 100),
    atLeast: 100,
  },
  { title: "Memory", lines: [["memory_bytes", "Used"]], ...BYTES },
  {
    title: "Disk",
    lines: [
      ["io_read_rate", "Read"],
      ["io_write_rate", "Written"],
    ],
    ...RATE,
  },
  {
    title: "Network",
    lines: [
      ["net_rx_rate", "Received"],
      ["net_tx_rate", "Sent"],
    ],
    ...RATE,
  },
];

/** With an empty point wherever samples are missing, as while the node ran no job. */
function withGaps(points: Api["Points"]): { at: number; point?: Api["Spreads"] }[] {
  const timed = points.map((point) => ({ at: Date.parse(point.at) / 1000, point }));
  const steps = timed.map(({ at }, index) => at - (timed[index - 1]?.at ?? at));
  const usual = steps.toSorted((a, b) => a - b)[Math.floor(steps.length / 2)] ?? 0;
  return timed.flatMap((each, index) => {
    const isAfterGap = (steps[index] ?? 0) > STEPS_IN_A_GAP * Math.max(usual, each.point.seconds);
    return isAfterGap ? [{ at: each.at - usual }, each] : [each];
  });
}

function Charts({ points }: { points: Api["Points"] }) {
  const rows = useMemo(() => withGaps(points), [points]);
  const x = rows.map(({ at }) => at);
  const measured = PANELS.filter(({ lines }) =>
    lines.some(([gauge]) => points.some((point) => point[gauge] !== null)),
  );
  if (measured.length === 0) {
    return (
      <Empty title="No samples in this time">
        <p>Try a longer range, or look again while a job runs here.</p>
      </Empty>
    );
  }
  return (
    <div class="columns">
      {measured.map(({ title, lines, ...look }) => (
        <div key={title}>
          <h3>{title}</h3>
          <Chart
            label={title}
            x={x}
            series={lines.map(([gauge, label]) => ({
              label,
              look: lines.length === 1 ? "area" : "line",
              values: rows.map(({ point }) => point?.[gauge]?.mean ?? null),
            }))}
            height={140}
            group="node"
            {...look}
          />
        </div>
      ))}
    </div>
  );
}

export function NodeHistory({ name }: { name: string }) {
  const since = queryChoice("range", RANGES);
  const answer = useApi<{ points: Api["Points"] }>(
    withQuery(`${nodePath(name)}/history`, { since, points: POINTS }),
    { on: ["samples"], periodMs: 5_000 },
  );
  const ranges = (
    <Segmented
      label="Range"
      value={since}
      choices={RANGES.map((range) => ({ value: range, label: range }))}
      onChange={(range) => setQuery({ range })}
    />
  );
  return (
    <Card title="History" actions={ranges}>
      <div class="stack">
        <ServerWarning answer={answer} />
        <Loaded answer={answer}>{({ points }) => <Charts key={since} points={points} />}</Loaded>
      </div>
    </Card>
  );
}
