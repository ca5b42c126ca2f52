import { useMemo } from "preact/hooks";

import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryChoice, setQuery } from "../../shell/location";
import { Chart } from "../../ui/chart";
import type { Series } from "../../ui/chart_options";
import { Empty, Loaded } from "../../ui/feedback";
import { Segmented } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { chosenAttempt, chosenReplica, RunChoice, type RunProps } from "./choice";
import { AllCurves } from "./curves";
import { type Gauge, GAUGES, seriesOf, withGaps } from "./gauges";
import { NotStarted } from "./not_started";

interface History {
  memory_limit_bytes: number | null;
  points: Api["Points"];
}

const RANGE_SECONDS = { all: Infinity, "5m": 300, "1h": 3_600, "1d": 86_400 };
type Range = keyof typeof RANGE_SECONDS;
const RANGES = [
  { value: "5m", label: "5 min" },
  { value: "1h", label: "1 hour" },
  { value: "1d", label: "1 day" },
  { value: "all", label: "Whole run" },
] as const;

const POINTS = 300;
const PERIOD_MS = 1_000;

/** A range of an attempt that has ended reaches back from that end. */
function sinceFor(range: Range, { finished_at }: Api["Attempt"]): string | null {
  if (range === "all") {
    return null;
  }
  return finished_at === null
    ? range
    : new Date(Date.parse(finished_at) - 1000 * RANGE_SECONDS[range]).toISOString();
}

function whyUnmeasured(gauge: Gauge, job: Api["Job"]): string {
  if (gauge.isOfGpus) {
    return "The cards' driver gave no figures for this time.";
  }
  return gauge.title === "Network" && (job.image === null || job.host_network)
    ? "This job shares its machine's network, so its own traffic cannot be told apart."
    : "The job's machine gave no figures for this time.";
}

function Gauges({ job, history }: { job: Api["Job"]; history: History }) {
  const { x, charts } = useMemo(() => {
    const { x, points } = withGaps(history.points);
    const limit: Series = {
      label: "Limit",
      values: x.map(() => history.memory_limit_bytes),
      color: "var(--bad)",
      look: "dashed",
    };
    const charts = GAUGES.map((gauge) => {
      const series = seriesOf(gauge, points);
      const hasLimit = gauge.figures.memory_bytes && series.length > 0 && limit.values[0];
      return { gauge, series: hasLimit ? [...series, limit] : series };
    });
    return { x, charts };
  }, [history]);
  const holdsGpus = job.resources.gpus > 0 || job.roles.some((role) => role.gpus);

  return (
    <div class="job-charts">
      {charts
        .filter(({ gauge, series }) => !gauge.isOfGpus || holdsGpus || series.length > 0)
        .map(({ gauge, series }) => (
          <Card key={gauge.title} title={gauge.title}>
            {series.length > 0 ? (
              <Chart label={gauge.title} x={x} series={series} group="job" {...gauge.look} />
            ) : (
              <Empty title="Not measured">
                <p>{whyUnmeasured(gauge, job)}</p>
              </Empty>
            )}
          </Card>
        ))}
    </div>
  );
}

function AttemptCharts({ job, attempt }: RunProps) {
  const range = queryChoice<Range>("range", ["all", "5m", "1h", "1d"]);
  const rank = chosenReplica(attempt)?.rank ?? null;
  const isLive = attempt.outcome === null;
  const query = { attempt: attempt.number, replica: rank, since: sinceFor(range, attempt) };
  const history = useApi<History>(
    withQuery(`/jobs/${job.id}/history`, { ...query, points: POINTS }),
    { on: isLive ? ["samples"] : [], periodMs: PERIOD_MS },
  );
  const noSamples = (
    <Card>
      <Empty title={isLive ? "No samples yet" : "No samples"}>
        <p>
          {isLive
            ? "The charts appear with the first sample in this range."
            : "The attempt ended before its first sample, or its samples are no longer kept."}
        </p>
      </Empty>
    </Card>
  );
  return (
    <>
      <div class="row">
        <Segmented
          label="Range"
          value={range}
          choices={RANGES}
          onChange={(value) => setQuery({ range: value === "all" ? null : value })}
        />
        <RunChoice job={job} attempt={attempt} rank={rank} offersSum />
      </div>
      <Loaded answer={history}>
        {(known) => (known.points.length > 0 ? <Gauges job={job} history={known} /> : noSamples)}
      </Loaded>
      <AllCurves job={job} attempt={attempt} />
    </>
  );
}

export function ChartsTab({ job }: { job: Api["Job"] }) {
  const attempt = chosenAttempt(job) ?? job.attempts.at(-1);
  return attempt ? (
    <AttemptCharts job={job} attempt={attempt} />
  ) : (
    <NotStarted job={job} what="charts" />
  );
}
