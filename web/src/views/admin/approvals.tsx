import { useCaller } from "../../api/caller";
import { attempt, change } from "../../api/change";
import { type Query, withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href } from "../../shell/location";
import { Badge, TeamName } from "../../ui/badges";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded } from "../../ui/feedback";
import { commandText, number, sentence, text } from "../../ui/format";
import { Card } from "../../ui/layout";
import { PAGE_SIZE, pageOffset, Pager } from "../../ui/pager";
import { type Column, Table } from "../../ui/table";
import { When } from "../../ui/time";
import { Destroy } from "./opener";

type Job = Api["ListedJob"];
type Experiment = Api["Experiment"];

const PERIOD_MS = 1_000;

/** Admins decide on everybody's, and others see their own. */
function useWaiting<Row>(path: string, query: Query = {}) {
  const { me } = useCaller();
  const user = me.admin ? null : me.name;
  return useApi<Row[]>(withQuery(path, { ...query, user }), { periodMs: PERIOD_MS });
}

function Decision({ kind, id }: { kind: "job" | "experiment"; id: string | number }) {
  const { me } = useCaller();
  const subject = `${kind} ${id}`;
  const ask = (action: string) => change("POST", `/${kind}s/${id}/${action}`);

  function approve(click: MouseEvent): void {
    // By the second half of a double click, the next row has moved under the pointer.
    if (click.detail <= 1) {
      void attempt(() => ask("approve"), `Approved ${subject}`);
    }
  }

  return (
    <>
      {me.admin && (
        <button class="button compact" aria-label={`Approve ${subject}`} onClick={approve}>
          Approve
        </button>
      )}
      <Destroy label="Cancel" subject={subject} onConfirm={() => ask("cancel")}>
        {kind === "job"
          ? "It leaves the queue without having run."
          : "All of its unfinished jobs are cancelled, also those that run."}
      </Destroy>
    </>
  );
}

const WHOSE: Column<Job | Experiment>[] = [
  { title: "User", cell: (work) => work.user },
  { title: "Team", class: "wide-only", cell: (work) => <TeamName name={work.team} /> },
  { title: "Submitted", class: "wide-only muted", cell: (work) => <When at={work.submitted_at} /> },
];

const JOB_COLUMNS: Column<Job>[] = [
  {
    title: "Job",
    class: "prose admin-request",
    cell: (job) => (
      <>
        <div class="clip">
          <a href={href(`/jobs/${job.id}`)}>
            {job.id} {text(job.name) || commandText(job.command)}
          </a>
        </div>
        <div class="muted small">{sentence(text(job.message))}</div>
      </>
    ),
  },
  ...WHOSE,
  { title: "Actions", class: "buttons", cell: (job) => <Decision kind="job" id={job.id} /> },
];

const EXPERIMENT_COLUMNS: Column<Experiment>[] = [
  {
    title: "Experiment",
    cell: ({ id, name }) => (
      <a href={href(`/experiments/${id}`)}>
        {id} {name}
      </a>
    ),
  },
  ...WHOSE,
  { title: "Jobs", class: "number wide-only", cell: ({ jobs }) => number(jobs) },
  { title: "Actions", class: "buttons", cell: ({ id }) => <Decision kind="experiment" id={id} /> },
];

export function ApprovalCount() {
  const { total } = useWaiting<Job>("/jobs", { state: "unapproved", offset: 0, limit: 1 });
  return total ? (
    <span class="admin-count">
      <Badge tone="warn">{number(total)}</Badge>
    </span>
  ) : null;
}

function WaitingExperiments() {
  const { data = [] } = useWaiting<Experiment>("/experiments");
  const rows = data.filter(({ counts }) => counts.unapproved).slice(0, PAGE_SIZE);
  return rows.length === 0 ? null : (
    <Card
      title="Experiments"
      actions={<span class="muted small">A decision holds for all its jobs</span>}
      flush
    >
      <Table
        label="Unapproved experiments"
        columns={EXPERIMENT_COLUMNS}
        rows={rows}
        rowKey={(row) => row.id}
      />
    </Card>
  );
}

export function Approvals() {
  const { me } = useCaller();
  const query = { state: "unapproved", offset: pageOffset(), limit: PAGE_SIZE };
  const answer = useWaiting<Job>("/jobs", query);
  const { total = 0 } = answer;
  return (
    <>
      {total > 0 && <WaitingExperiments />}
      <Card title={total > 0 ? "Jobs" : undefined} flush>
        <Loaded answer={answer}>
          {(jobs) =>
            total === 0 ? (
              <Empty title={`${me.admin ? "Nothing" : "Nothing of yours"} waits for approval`}>
                <p>A job waits here if it would take its user above the team's threshold.</p>
                {me.admin && <CommandLine command="corq team set NAME --approve-above 4" />}
              </Empty>
            ) : (
              <>
                <Table
                  label="Unapproved jobs"
                  columns={JOB_COLUMNS}
                  rows={jobs}
                  rowKey={(job) => job.id}
                />
                <Pager total={total} />
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
