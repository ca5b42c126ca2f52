import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { setQuery } from "../../shell/location";
import { Chart } from "../../ui/chart";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded } from "../../ui/feedback";
import { Select } from "../../ui/fields";
import { shellWord, text } from "../../ui/format";
import { Card } from "../../ui/layout";
import { drawnCurves, tickedJobs } from "./drawn";
import { isLogScale, LogSwitch, needLogScale } from "./log_switch";
import { refreshOf } from "./refresh";
import { drawable, shortened, valueText } from "./values";

/** A longer label would crowd the legend, and the table has the same colours. */
const LONGEST_LABEL = 26;

function labelOf({ job, stage, params }: Api["TrialCurve"]): string {
  const settings = Object.entries(params).map(([name, value]) => `${name}=${text(value)}`);
  const label = [`#${job}`, stage, ...settings].filter(Boolean).join(" ");
  return label.length > LONGEST_LABEL ? `#${job}` : label;
}

function Lines({ name, curves }: { name: string; curves: Api["TrialCurve"][] }) {
  const isLogarithmic = isLogScale(needLogScale(curves));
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

export function TrialCurves({ experiment, page }: Props) {
  const { name, jobs } = drawnCurves(page);
  const hasTicks = tickedJobs().length > 0;
  const path = withQuery(`/experiments/${experiment.id}/curves`, {
    name,
    jobs: jobs.join(),
    points: 400,
  });
  const answer = useApi<Api["TrialCurve"][]>(
    jobs.length > 0 ? path : null,
    refreshOf(experiment, 1000),
  );
  const nothing = (
    <Empty title="No curves yet">
      <p>A job draws one by reporting a number as it goes:</p>
      <CommandLine command={`corq report ${shellWord(name)}=0.31 --step 200`} />
    </Empty>
  );
  const controls = (
    <>
      {hasTicks && (
        <button class="button quiet" onClick={() => setQuery({ ticked: null })}>
          Untick all
        </button>
      )}
      <LogSwitch byDefault={needLogScale(answer.data ?? [])} />
      <Select
        label="Value of the curves"
        value={name}
        onChange={(curve) => setQuery({ curve })}
        choices={page.results.map((value) => ({ value, label: shortened(value, 24) }))}
      />
    </>
  );
  const draw = (curves: Api["TrialCurve"][]) =>
    curves.some(({ steps }) => steps.length > 0) ? <Lines name={name} curves={curves} /> : nothing;
  return (
    <Card title={hasTicks ? "Ticked curves" : "Curves"} actions={controls}>
      {jobs.length > 0 ? <Loaded answer={answer}>{draw}</Loaded> : nothing}
    </Card>
  );
}
