import { queryValue, setQuery } from "../../shell/location";
import { Checkbox } from "../../ui/fields";

/** Beside a curve that rises this many times as high, another is a flat line. */
const DWARFING_RATIO = 100;

/** Whether only a log scale shows all of these, as when one trial has diverged. */
export function needLogScale(curves: readonly { values: number[] }[]): boolean {
  const peaks = curves.map(({ values }) => Math.max(0, ...values)).filter((peak) => peak > 0);
  const hasNegative = curves.some(({ values }) => values.some((value) => value < 0));
  return !hasNegative && Math.max(...peaks) > DWARFING_RATIO * Math.min(...peaks);
}

export function isLogScale(byDefault = false): boolean {
  const chosen = queryValue("log");
  return chosen === "" ? byDefault : chosen !== "false";
}

export function LogSwitch({ byDefault = false }: { byDefault?: boolean }) {
  return (
    <Checkbox
      label="Log scale"
      value={isLogScale(byDefault)}
      onChange={(log) => setQuery({ log: String(log) })}
    />
  );
}
