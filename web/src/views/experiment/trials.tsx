import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href, queryValue, setQuery } from "../../shell/location";
import { Empty, Loaded } from "../../ui/feedback";
import { Select } from "../../ui/fields";
import { counted } from "../../ui/format";
import { Icon } from "../../ui/icon";
import { Card } from "../../ui/layout";
import { PAGE_SIZE, pageOffset, Pager } from "../../ui/pager";
import { Plot } from "./plot";
import { refreshOf } from "./refresh";
import { TrialCurves } from "./trial_curves";
import { TrialTable } from "./trial_table";

function bestFirst({ objective }: Api["Experiment"]): string {
  return objective ? `${objective.maximize ? "-" : ""}result.${objective.name}` : "id";
}

export function StateFilter({ experiment }: { experiment: Api["Experiment"] }) {
  const states = Object.entries(experiment.counts).filter(([, count]) => count > 0);
  return (
    <Select
      label="State"
      value={queryValue("state")}
      onChange={(state) => setQuery({ state, page: null })}
      choices={[
        { value: "", label: "All states" },
        ...states.map(([state]) => ({ value: state, label: state })),
      ]}
    />
  );
}

/** The table of an experiment's jobs, under the curves and the plot that it steers. */
export function Trials({ experiment }: { experiment: Api["Experiment"] }) {
  const { id, kind, jobs } = experiment;
  const filter = { state: queryValue("state"), stage: queryValue("stage") };
  const sort = queryValue("sort") || bestFirst(experiment);
  const answer = useApi<Api["Trials"]>(
    withQuery(`/experiments/${id}/trials`, {
      ...filter,
      sort,
      offset: pageOffset(),
      limit: PAGE_SIZE,
    }),
    refreshOf(experiment, 500),
  );
  const { data, total = 0 } = answer;
  const noun = kind === "sweep" ? "trial" : "job";
  const filters = (
    <>
      <span class="muted small">{data && counted(total, noun)}</span>
      {filter.stage && (
        <button
          class="button experiment-stage-filter"
          onClick={() => setQuery({ stage: null, page: null })}
        >
          <span class="clip">Stage {filter.stage}</span>
          <Icon name="close" />
        </button>
      )}
      <StateFilter experiment={experiment} />
    </>
  );
  return (
    <>
      {data?.results.length === 0 && (
        <p class="muted">
          Curves and a plot appear here once a job runs, say, <code>corq report loss=0.31</code>.
        </p>
      )}
      {data && data.results.length > 0 && (
        <div class="columns">
          <TrialCurves experiment={experiment} page={data} />
          {jobs > 1 && (kind !== "pipeline" || data.params.length > 0) && (
            <Plot experiment={experiment} names={data} filter={filter} />
          )}
        </div>
      )}
      <Card flush title={kind === "sweep" ? "Trials" : "Jobs"} actions={filters}>
        <Loaded answer={answer}>
          {(page) =>
            total === 0 ? (
              <Empty title={`No ${noun} matches`}>
                <a class="button" href={href(`/experiments/${id}/trials`)}>
                  Show all
                </a>
              </Empty>
            ) : (
              <>
                <TrialTable experiment={experiment} page={page} sort={sort} />
                <Pager total={total} />
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}
