import "./experiment.css";

import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryValue, setQuery } from "../../shell/location";
import { Chart } from "../../ui/chart";
import { seriesColor } from "../../ui/colors";
import { Checkbox } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { drawable, valueText } from "./values";

/** Keeps its setting in the address, as `log`. */
export function LogSwitch() {
  const isOn = queryValue("log") !== "";
  return <Checkbox label="Log scale" value={isOn} onChange={(log) => setQuery({ log })} />;
}

/** A card with a chart for each number that the attempt has reported; nothing if there is none. */
export function ReportedCurves({ id, attempt }: { id: number | string; attempt?: number }) {
  const path = withQuery(`/jobs/${id}/curves`, { attempt, points: 500 });
  const curves = useApi<Api["JobCurves"]>(path, { periodMs: 1000 }).data?.curves ?? [];
  const isLogarithmic = queryValue("log") !== "";
  if (curves.length === 0) {
    return null;
  }
  return (
    <Card title="Curves" actions={<LogSwitch />}>
      <div class="curves">
        {curves.map(({ name, steps, values }, index) => (
          <div key={name}>
            <h3 class="clip">{name}</h3>
            <Chart
              label={`${name} by step`}
              xLabel="step"
              x={steps}
              series={[
                {
                  label: name,
                  color: seriesColor(index),
                  values: values.map((value) => drawable(value, isLogarithmic)),
                },
              ]}
              format={valueText}
              isLogarithmic={isLogarithmic}
              group="curves"
            />
          </div>
        ))}
      </div>
    </Card>
  );
}
