import type { Query } from "../../api/request";
import type { Refresh } from "../../api/use_api";
import { queryChoice, queryValue, setQuery } from "../../shell/location";
import { Segmented } from "../../ui/fields";

const PERIODS = ["30d", "7d", "this", "last", "dates"] as const;
type Period = (typeof PERIODS)[number];

const CHOICES: { value: Period; label: string }[] = [
  { value: "7d", label: "7 days" },
  { value: "30d", label: "30 days" },
  { value: "this", label: "This month" },
  { value: "last", label: "Last month" },
  { value: "dates", label: "Dates" },
];

/** The period in the address, as the routes take it. The server settles where its days begin. */
export function periodQuery(): Query {
  const period = queryChoice("period", PERIODS);
  if (period === "this" || period === "last") {
    return { month: period };
  }
  if (period === "dates") {
    return { from: queryValue("from"), to: queryValue("to") };
  }
  return { from: period };
}

/** A report reads its whole period and changes slowly, and last month's not at all. */
export function periodRefresh(periodMs = 5_000): Refresh {
  return { on: queryValue("period") === "last" ? [] : ["state", "samples"], periodMs };
}

function DateInput({ label, name }: { label: string; name: string }) {
  return (
    <label class="check muted">
      {label}
      <input
        type="date"
        value={queryValue(name)}
        onChange={(event) =>
          setQuery({ [name]: event.currentTarget.value, cursor: null, page: null })
        }
      />
    </label>
  );
}

export function PeriodPicker() {
  const period = queryChoice("period", PERIODS);
  return (
    <>
      <Segmented
        label="Period"
        value={period}
        choices={CHOICES}
        onChange={(chosen) =>
          setQuery({ period: chosen, from: null, to: null, cursor: null, page: null })
        }
      />
      {period === "dates" && (
        <>
          <DateInput label="From" name="from" />
          <DateInput label="Before" name="to" />
        </>
      )}
    </>
  );
}
