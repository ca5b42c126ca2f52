import "./experiment.css";

import { useCaller } from "../../api/caller";
import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href, queryChoice, queryValue, setQuery } from "../../shell/location";
import { StateBadge, TeamName } from "../../ui/badges";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded } from "../../ui/feedback";
import { Checkbox, SearchBox, Segmented } from "../../ui/fields";
import { NOTHING, number } from "../../ui/format";
import { Card, Page } from "../../ui/layout";
import { PAGE_SIZE, pageOffset, Pager } from "../../ui/pager";
import { type Column, Table } from "../../ui/table";
import { When } from "../../ui/time";
import { FINISHED_STATES } from "../queue/job_actions";
import { countOf, CountsBar } from "./counts";
import { Standing } from "./standing";
import { valueText } from "./values";

type Experiment = Api["Experiment"];

const EXAMPLE = "corq submit --param lr=0.1,0.01 --minimize loss -- python train.py --lr {{lr}}";

function columnsFor(hasTeams: boolean): (Column<Experiment> | false)[] {
  return [
    {
      title: "Experiment",
      class: "experiment-name",
      cell: ({ id, name }) => (
        <a href={href(`/experiments/${id}`)} title={name ?? undefined}>
          <strong>{id}</strong> {name}
        </a>
      ),
    },
    { title: "Kind", class: "muted wide-only", cell: ({ kind }) => kind },
    { title: "State", cell: ({ state }) => <StateBadge state={state} /> },
    {
      title: "Progress",
      cell: (experiment) => (
        <div class="experiment-progress">
          <CountsBar of={experiment} />
          {number(countOf(experiment, FINISHED_STATES))} / {number(experiment.jobs)}
        </div>
      ),
    },
    {
      title: "Deadline",
      cell: (experiment) => (
        <>
          <Standing experiment={experiment} />{" "}
          {experiment.deadline === null
            ? NOTHING
            : experiment.finished_at === null && <When at={experiment.deadline} />}
        </>
      ),
    },
    {
      title: "Best",
      cell: ({ best, objective }) =>
        best ? (
          <a href={href(`/jobs/${best.job}`)}>
            <span class="muted">{objective?.name}</span> {valueText(best.value)}
          </a>
        ) : (
          NOTHING
        ),
    },
    { title: "User", class: "wide-only", cell: ({ user }) => user },
    hasTeams && { title: "Team", class: "wide-only", cell: ({ team }) => <TeamName name={team} /> },
    {
      title: "Submitted",
      class: "muted number wide-only",
      cell: ({ submitted_at }) => <When at={submitted_at} />,
    },
  ];
}

function NoExperiments({ isFiltered }: { isFiltered: boolean }) {
  return isFiltered ? (
    <Empty title="No experiment matches">
      <a class="button" href={href("/experiments")}>
        Show all
      </a>
    </Empty>
  ) : (
    <Empty title="No experiments yet">
      <p>An experiment is a sweep, a list of jobs or a pipeline. This starts a sweep:</p>
      <CommandLine command={EXAMPLE} />
    </Empty>
  );
}

export function ExperimentsView() {
  const { me, teams } = useCaller();
  const search = queryValue("search");
  const show = queryChoice("show", ["", "unfinished"]);
  const isMine = queryValue("mine") !== "";
  const answer = useApi<Experiment[]>(
    withQuery("/experiments", {
      search,
      all: show === "",
      user: isMine && me.name,
      order: "newest",
      offset: pageOffset(),
      limit: PAGE_SIZE,
    }),
  );
  const filters = (
    <>
      <SearchBox
        label="Search experiments"
        value={search}
        onChange={(search) => setQuery({ search, page: null })}
      />
      <Segmented
        label="Which experiments"
        value={show}
        onChange={(show) => setQuery({ show, page: null })}
        choices={[
          { value: "", label: "All" },
          { value: "unfinished", label: "Unfinished" },
        ]}
      />
      <Checkbox
        label="Only mine"
        value={isMine}
        onChange={(mine) => setQuery({ mine, page: null })}
      />
    </>
  );
  return (
    <Page title="Experiments">
      <Card flush actions={filters}>
        <Loaded answer={answer}>
          {(experiments) =>
            answer.total === 0 ? (
              <NoExperiments isFiltered={isMine || search + show !== ""} />
            ) : (
              <>
                <Table
                  label="Experiments"
                  columns={columnsFor(teams.length > 0)}
                  rows={experiments}
                  rowKey={({ id }) => id}
                />
                <Pager total={answer.total ?? 0} />
              </>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
