import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryValue, setQuery } from "../../shell/location";
import { Chart } from "../../ui/chart";
import { seriesColor } from "../../ui/colors";
import { Select } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { isLogScale, LogSwitch } from "../experiment/log_switch";
import { drawable, shortened, valueText } from "../experiment/values";
import type { RunProps } from "./choice";
import { ValueFacts } from "./values";

type Curve = Api["JobCurves"]["curves"][number];

function useCurves({ job, attempt }: RunProps): Curve[] {
  const path = withQuery(`/jobs/${job.id}/curves`, { attempt: attempt.number, points: 500 });
  const on = attempt.outcome === null ? (["state"] as const) : [];
  return useApi<Api["JobCurves"]>(path, { on, periodMs: 1000 }).data?.curves ?? [];
}

function CurveChart({ curve: { name, steps, values }, index }: { curve: Curve; index: number }) {
  const isLogarithmic = isLogScale();
  const line = {
    label: name,
    color: seriesColor(index),
    values: values.map((value) => drawable(value, isLogarithmic)),
  };
  return (
    <Chart
      label={`${name} by step`}
      xLabel="step"
      x={steps}
      series={[line]}
      format={valueText}
      isLogarithmic={isLogarithmic}
      group="curves"
    />
  );
}

/** A chart for each number that the attempt has reported; nothing if there is none. */
export function AllCurves(run: RunProps) {
  const curves = useCurves(run);
  return curves.length === 0 ? null : (
    <Card title="Curves" actions={<LogSwitch />}>
      <div class="job-curves">
        {curves.map((curve, index) => (
          <div key={curve.name}>
            <h3 class="clip">{curve.name}</h3>
            <CurveChart curve={curve} index={index} />
          </div>
        ))}
      </div>
    </Card>
  );
}

/** The latest values, and one's curve: by default a loss, which tells best how a training goes. */
export function ReportedValues(run: RunProps) {
  const { results, results_step } = run.job;
  const curves = useCurves(run);
  const lines = curves.filter(({ steps }) => steps.length > 1);
  const shown =
    lines.find(({ name }) => name === queryValue("curve")) ??
    lines.find(({ name }) => /loss/i.test(name)) ??
    lines[0];
  const controls = shown && (
    <>
      <LogSwitch />
      <Select
        label="Value of the curve"
        value={shown.name}
        onChange={(curve) => setQuery({ curve })}
        choices={lines.map(({ name }) => ({ value: name, label: shortened(name, 16) }))}
      />
    </>
  );
  // The chart's legend has its own value, and may be a step ahead of the job.
  const others = Object.entries(results).filter(
    ([name, value]) =>
      name !== shown?.name || typeof value !== "number" || drawable(value, isLogScale()) === null,
  );
  const step = (results_step ?? 0) > 1 ? ` at step ${results_step}` : "";
  return (
    <Card title={`Reported values${step}`} actions={controls}>
      <div class="stack">
        {shown && <CurveChart key={shown.name} curve={shown} index={curves.indexOf(shown)} />}
        {others.length > 0 && (
          <div class="job-values" role="group" aria-label="The latest values" tabIndex={0}>
            <ValueFacts values={Object.fromEntries(others)} />
          </div>
        )}
      </div>
    </Card>
  );
}
