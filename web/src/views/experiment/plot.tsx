import { type Query, withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryValue, setQuery } from "../../shell/location";
import { Empty, Loaded } from "../../ui/feedback";
import { type Choice, Select } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { refreshOf } from "./refresh";
import { Scatter } from "./scatter";
import { shortened } from "./values";

interface Props {
  experiment: Api["Experiment"];
  names: Pick<Api["Trials"], "params" | "results">;
  filter: Query;
}

function axesOf({ params, results }: Props["names"]): Choice<string>[] {
  const resultLabel = (name: string) =>
    shortened(name, 20) + (params.includes(name) ? " (result)" : "");
  return [
    ...params.map((name) => ({ value: `param.${name}`, label: shortened(name, 20) })),
    ...results.map((name) => ({ value: `result.${name}`, label: resultLabel(name) })),
    { value: "time", label: "seconds run" },
    { value: "id", label: "job" },
  ];
}

/** Any parameter or result against any other, with a point for each job. */
export function Plot({ experiment, names, filter }: Props) {
  const { params, results } = names;
  const axes = axesOf(names);
  const x = queryValue("x") || (params[0] ? `param.${params[0]}` : "id");
  const y = queryValue("y") || `result.${results[0]}`;
  const labelOf = (axis: string) => axes.find(({ value }) => value === axis)?.label ?? axis;
  const answer = useApi<Api["TrialPoint"][]>(
    withQuery(`/experiments/${experiment.id}/points`, { ...filter, x, y }),
    refreshOf(experiment, 1000),
  );
  const controls = (
    <>
      <Select label="Vertical axis" value={y} choices={axes} onChange={(y) => setQuery({ y })} />
      <span class="muted">against</span>
      <Select label="Horizontal axis" value={x} choices={axes} onChange={(x) => setQuery({ x })} />
    </>
  );
  return (
    <Card title="Plot" actions={controls}>
      <Loaded answer={answer}>
        {(points) =>
          points.length === 0 ? (
            <Empty title="No points yet">
              <p>
                A job shows here once it has both {labelOf(x)} and {labelOf(y)}.
              </p>
            </Empty>
          ) : (
            <Scatter
              points={points}
              total={answer.total ?? 0}
              labels={[labelOf(x), labelOf(y)]}
              best={experiment.best?.job}
              isStale={answer.isStale}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
