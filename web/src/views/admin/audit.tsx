import { useCaller } from "../../api/caller";
import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href, queryValue, setQuery } from "../../shell/location";
import { CursorPager } from "../../ui/cursor_pager";
import { Empty, Loaded } from "../../ui/feedback";
import { SearchBox, Select } from "../../ui/fields";
import { moment, NOTHING, spaced } from "../../ui/format";
import { Card } from "../../ui/layout";
import { PAGE_SIZE } from "../../ui/pager";
import { type Column, Table } from "../../ui/table";

type Entry = Api["AuditEntry"];

const PERIODS = [
  { value: "", label: "Any time" },
  { value: "1d", label: "Last 24 hours" },
  { value: "7d", label: "Last 7 days" },
  { value: "30d", label: "Last 30 days" },
];

function subjectOf({ subject }: Entry) {
  const [, kind, id] = /^(job|experiment) (e?\d+)$/.exec(subject ?? "") ?? [];
  return kind ? <a href={href(`/${kind}s/${id}`)}>{subject}</a> : (subject ?? NOTHING);
}

function shown(value: unknown): string {
  const words = typeof value === "string" ? value : JSON.stringify(value ?? null);
  return ["", "null", "[]", "{}"].includes(words) ? "none" : words;
}

function changesOf({ changes }: Entry) {
  return (
    <ul class="admin-lines">
      {Object.entries(changes).map(([field, change]) => (
        <li key={field}>
          <span class="muted">
            {spaced(field)}: {shown(change.old)} →
          </span>{" "}
          {shown(change.new)}
        </li>
      ))}
    </ul>
  );
}

const COLUMNS: Column<Entry>[] = [
  { title: "Time", class: "muted admin-whole", cell: ({ at }) => moment(at) },
  { title: "User", cell: ({ user }) => user },
  { title: "Action", cell: ({ action }) => action },
  { title: "Subject", cell: subjectOf },
  { title: "Changes", class: "prose", cell: changesOf },
  {
    title: "From",
    class: "muted",
    cell: ({ from, token }) => <span title={token ? `token ${token}` : undefined}>{from}</span>,
  },
];

export function Audit() {
  const teams = useCaller().teams.map(({ name }) => ({ value: name, label: `Team ${name}` }));
  const filter = { user: queryValue("user"), team: queryValue("team"), since: queryValue("since") };
  const cursor = queryValue("cursor");
  const path = withQuery("/audit", { ...filter, cursor, order: "newest", limit: PAGE_SIZE });
  const answer = useApi<Entry[]>(path, { periodMs: 1_000 });
  const bind = (key: keyof typeof filter) => ({
    value: filter[key],
    onChange: (value: string) => setQuery({ [key]: value.trim(), cursor: null }),
  });
  const toolbar = (
    <>
      <SearchBox label="A user's whole name" {...bind("user")} />
      <Select
        label="Subject"
        choices={[{ value: "", label: "Any subject" }, ...teams]}
        {...bind("team")}
      />
      <Select label="Period" choices={PERIODS} {...bind("since")} />
    </>
  );
  return (
    <Card actions={toolbar} flush>
      <Loaded answer={answer}>
        {(entries) =>
          entries.length === 0 ? (
            <Empty title="No change matches" />
          ) : (
            <Table label="Audit log" columns={COLUMNS} rows={entries} rowKey={({ id }) => id} />
          )
        }
      </Loaded>
      <CursorPager answer={answer} />
    </Card>
  );
}
