import { useCaller } from "../../api/caller";
import { type Query, withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryChoice, queryValue, setQuery } from "../../shell/location";
import { CursorPager } from "../../ui/cursor_pager";
import { Loaded } from "../../ui/feedback";
import { Segmented } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { PAGE_SIZE, pageOffset, Pager } from "../../ui/pager";
import { Table } from "../../ui/table";
import { CsvLink } from "./download";
import { periodRefresh } from "./period";
import { type Grouping, reportColumns } from "./report_columns";

type Row = Api["UsageRow"];

const GROUPINGS: { value: Grouping; label: string }[] = [
  { value: "team", label: "By team" },
  { value: "user", label: "By user" },
  { value: "project", label: "By project" },
  { value: "job", label: "By job" },
];

function sorted(rows: Row[], sort: string): Row[] {
  const key = sort.replace(/^-/, "") as keyof Row;
  const direction = sort.startsWith("-") ? -1 : 1;
  return rows.toSorted((first, second) => {
    const [one, other] = [first[key] ?? -1, second[key] ?? -1];
    const areNumbers = typeof one === "number" && typeof other === "number";
    return direction * (areNumbers ? one - other : String(one).localeCompare(String(other)));
  });
}

interface ReportProps {
  filter: Query;
  /** The page has these already. */
  byUser: Row[];
}

function Groups({ by, filter, byUser }: ReportProps & { by: Grouping }) {
  const path = by === "user" ? null : withQuery("/usage", { ...filter, by });
  const answer = useApi<Row[]>(path, periodRefresh());
  const sort = queryValue("sort") || "-gpu_hours";
  const offset = pageOffset();
  return (
    <Loaded answer={path === null ? { data: byUser } : answer}>
      {(rows) => (
        <>
          <Table
            label="Usage"
            columns={reportColumns(by, rows)}
            rows={sorted(rows, sort).slice(offset, offset + PAGE_SIZE)}
            rowKey={(row) => row[by] ?? ""}
            sorting={{ value: sort, onChange: (chosen) => setQuery({ sort: chosen, page: null }) }}
          />
          <Pager total={rows.length} />
        </>
      )}
    </Loaded>
  );
}

function Jobs({ filter }: { filter: Query }) {
  const cursor = queryValue("cursor");
  const answer = useApi<Row[]>(
    withQuery("/usage", { ...filter, by: "job", limit: PAGE_SIZE, cursor }),
    periodRefresh(),
  );
  return (
    <Loaded answer={answer}>
      {(rows) => (
        <>
          <Table
            label="Usage"
            columns={reportColumns("job", rows)}
            rows={rows}
            rowKey={(row) => row.job ?? 0}
          />
          <CursorPager answer={answer} />
        </>
      )}
    </Loaded>
  );
}

export function UsageReport({ filter, byUser }: ReportProps) {
  const { teams } = useCaller();
  const by = queryChoice<Grouping>("by", [
    teams.length > 0 ? "team" : "user",
    ...GROUPINGS.map(({ value }) => value),
  ]);
  return (
    <Card
      title="Report"
      flush
      actions={
        <>
          <Segmented
            label="Rows"
            value={by}
            choices={GROUPINGS}
            onChange={(chosen) => setQuery({ by: chosen, sort: null, cursor: null, page: null })}
          />
          <CsvLink label="Download the report as CSV" path="/usage" query={{ ...filter, by }} />
        </>
      }
    >
      {by === "job" ? (
        <Jobs filter={filter} />
      ) : (
        <Groups key={by} by={by} filter={filter} byUser={byUser} />
      )}
    </Card>
  );
}
