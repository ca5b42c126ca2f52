import type { Api } from "../../api/types";
import { NOTHING, number, percent } from "../../ui/format";
import { Tile, Tiles } from "../../ui/layout";

type Row = Api["UsageRow"];

/** Null if no row has the figure, since what was not measured is not zero. */
function sumOf(rows: Row[], figure: (row: Row) => number | null): number | null {
  const known = rows.map(figure).filter((value) => value !== null);
  return known.length > 0 ? known.reduce((sum, value) => sum + value) : null;
}

/** As the command's table has it, so that a job of a few seconds does not seem to have had nothing. */
export function amount(value: number | null): string {
  if (value === null) {
    return NOTHING;
  }
  return value > 0 && value < 0.005
    ? "<0.01"
    : value.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

export function Totals({ rows }: { rows: Row[] }) {
  const held = sumOf(rows, (row) => row.gpu_hours) ?? 0;
  const busy = sumOf(rows, (row) => row.gpu_hours_busy);
  const cpuSeconds = sumOf(rows, (row) => row.cpu_seconds);
  const energy = sumOf(rows, (row) => row.energy_kwh);
  const cost = sumOf(rows, (row) => row.cost);
  return (
    <Tiles>
      <Tile label="GPU hours held" value={amount(held)}>
        {held > 0 &&
          (busy === null
            ? "Their load was not measured"
            : `${percent((100 * busy) / held)} of them busy`)}
      </Tile>
      <Tile label="CPU hours held" value={amount(sumOf(rows, (row) => row.cpu_hours))}>
        {cpuSeconds !== null && `${amount(cpuSeconds / 3600)} used`}
      </Tile>
      <Tile label="Jobs" value={number(sumOf(rows, (row) => row.jobs))}>
        that ran in the period
      </Tile>
      {energy !== null && <Tile label="GPU energy" value={`${amount(energy)} kWh`} />}
      {cost !== null && <Tile label="Cost" value={`${amount(cost)} ${rows[0]?.currency ?? ""}`} />}
    </Tiles>
  );
}
