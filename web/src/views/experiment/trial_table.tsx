import type { Api } from "../../api/types";
import { href, setQuery } from "../../shell/location";
import { Badge, StateBadge, Swatch } from "../../ui/badges";
import { seriesColor } from "../../ui/colors";
import { number, spaced } from "../../ui/format";
import { type Column, Table } from "../../ui/table";
import { Elapsed } from "../../ui/time";
import { drawnCurves, MOST_TICKED, tick, tickedJobs } from "./drawn";
import { valueIn, valueText } from "./values";

type Trial = Api["Trial"];

interface Props {
  experiment: Api["Experiment"];
  page: Api["Trials"];
  sort: string;
}

function tickColumn(ticked: number[], drawn: number[]): Column<Trial> {
  return {
    title: "Curve",
    head: <span class="visually-hidden">Curve</span>,
    class: "curve-key",
    cell: ({ id }) => (
      <>
        <input
          type="checkbox"
          aria-label={`Draw the curve of job ${id}`}
          checked={ticked.includes(id)}
          disabled={ticked.length >= MOST_TICKED && !ticked.includes(id)}
          onChange={(event) => tick(id, event.currentTarget.checked)}
        />
        {drawn.includes(id) && <Swatch color={seriesColor(drawn.indexOf(id))} />}
      </>
    ),
  };
}

function valueColumn(kind: "param" | "result", name: string, trials: Trial[]): Column<Trial> {
  const valueOf = (trial: Trial) => valueIn(kind === "param" ? trial.params : trial.results, name);
  const hasWords = trials.map(valueOf).some((value) => Number.isNaN(Number(value ?? 0)));
  return {
    title: name,
    sortKey: `${kind}.${name}`,
    class: kind === "param" || hasWords ? undefined : "result number",
    cell: (trial) => {
      const value = valueOf(trial);
      const words = valueText(value);
      return <span title={typeof value === "number" ? String(value) : words}>{words}</span>;
    },
  };
}

function Outcome({ trial: { state, reason, exit_code } }: { trial: Trial }) {
  return (
    <>
      <StateBadge state={state} />{" "}
      {reason && (
        <span class="muted small">{reason === "exit" ? `exit ${exit_code}` : spaced(reason)}</span>
      )}
    </>
  );
}

export function TrialTable({ experiment: { kind, best }, page, sort }: Props) {
  const { params, results, trials } = page;
  const ticked = tickedJobs();
  const columns: (Column<Trial> | false)[] = [
    results.length > 0 && tickColumn(ticked, drawnCurves(page).jobs),
    {
      title: "Job",
      sortKey: "id",
      cell: ({ id }) => (
        <>
          <a href={href(`/jobs/${id}`)}>{id}</a>{" "}
          {id === best?.job && <Badge tone="good">best</Badge>}
        </>
      ),
    },
    kind === "pipeline" && { title: "Stage", cell: ({ stage }) => stage },
    kind === "list" && { title: "Name", cell: ({ name }) => name },
    trials.some(({ index }) => index > 0) &&
      params.length === 0 && { title: "Index", cell: ({ index }) => index },
    { title: "State", sortKey: "state", cell: (trial) => <Outcome trial={trial} /> },
    ...params.map((name) => valueColumn("param", name, trials)),
    ...results.map((name) => valueColumn("result", name, trials)),
    trials.some(({ results_step }) => (results_step ?? 0) > 1) && {
      title: "Step",
      class: "number muted",
      cell: ({ results_step }) => number(results_step),
    },
    {
      title: "Run time",
      sortKey: "time",
      class: "number muted",
      cell: (trial) => <Elapsed from={trial.started_at} to={trial.finished_at} />,
    },
  ];
  return (
    <div class="experiment-trials">
      <Table
        label="The experiment's jobs"
        columns={columns}
        rows={trials}
        rowKey={({ id }) => id}
        isSelected={({ id }) => ticked.includes(id)}
        sorting={{ value: sort, onChange: (sort) => setQuery({ sort, page: null }) }}
      />
    </div>
  );
}
