import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryValue, setQuery } from "../../shell/location";
import { Chart } from "../../ui/chart";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded } from "../../ui/feedback";
import { Select } from "../../ui/fields";
import { text } from "../../ui/format";
import { Card } from "../../ui/layout";
import { LogSwitch } from "./reported_curves";
import { tickedJobs } from "./ticked";
import { drawable, shortened, valueIn, valueText } from "./values";

const UNTICKED_CURVES = 6;

function labelOf({ job, stage, params }: Api["TrialCurve"]): string {
  const settings = Object.entries(params).map(([name, value]) => `${name}=${text(value)}`);
  return shortened([`#${job}`, stage, ...settings].filter(Boolean).join(" "), 36);
}

function Lines({ name, curves }: { name: string; curves: Api["TrialCurve"][] }) {
  const isLogarithmic = queryValue("log") !== "";
  const x = [...new Set(curves.flatMap(({ steps }) => steps))].sort((a, b) => a - b);
  const series = curves.map((curve) => {
    const byStep = new Map(curve.steps.map((step, at) => [step, curve.values[at]]));
    return {
      label: labelOf(curve),
      values: x.map((step) => drawable(byStep.get(step), isLogarithmic)),
    };
  });
  return (
    <Chart
      label={`${name} by step`}
      xLabel="step"
      x={x}
      series={series}
      format={valueText}
      isLogarithmic={isLogarithmic}
      joinsGaps
      height={240}
    />
  );
}

interface Props {
  experiment: Api["Experiment"];
  page: Api["Trials"];
}

/** One value's curves, for the ticked jobs or else for the first of the table that have it. */
export function TrialCurves({ experiment, page: { results, trials } }: Props) {
  const name = queryValue("curve") || (results[0] ?? "");
  const ticked = tickedJobs();
  const first = trials
    .filter((trial) => valueIn(trial.results, name) !== undefined)
    .slice(0, UNTICKED_CURVES)
    // By id, so that a job keeps its colour when it overtakes another.
    .map(({ id }) => id)
    .sort((a, b) => a - b);
  const jobs = (ticked.length > 0 ? ticked : first).join();
  const answer = useApi<Api["TrialCurve"][]>(
    name && jobs
      ? withQuery(`/experiments/${experiment.id}/curves`, { name, jobs, points: 400 })
      : null,
    { periodMs: 1000 },
  );
  const nothing = (
    <Empty title="No curves yet">
      <p>A job draws one by reporting a number as it goes:</p>
      <CommandLine command={`corq report ${results[0] ?? "loss"}=0.31 --step 200`} />
    </Empty>
  );
  const controls = results.length > 0 && (
    <>
      {ticked.length > 0 && (
        <button class="button quiet" onClick={() => setQuery({ ticked: null })}>
          Untick all
        </button>
      )}
      <LogSwitch />
      <Select
        label="Value of the curves"
        value={name}
        onChange={(curve) => setQuery({ curve })}
        choices={results.map((value) => ({ value, label: shortened(value, 24) }))}
      />
    </>
  );
  return (
    <Card title={ticked.length > 0 ? "Ticked curves" : "Top curves"} actions={controls}>
      {name && jobs ? (
        <Loaded answer={answer}>
          {(curves) =>
            curves.some(({ steps }) => steps.length > 0) ? (
              <Lines name={name} curves={curves} />
            ) : (
              nothing
            )
          }
        </Loaded>
      ) : (
        nothing
      )}
    </Card>
  );
}
