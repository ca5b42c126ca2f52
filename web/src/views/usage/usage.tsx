import "./usage.css";

import { type Caller, useCaller } from "../../api/caller";
import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { queryValue, setQuery } from "../../shell/location";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded } from "../../ui/feedback";
import { Select } from "../../ui/fields";
import { Icon } from "../../ui/icon";
import { Card, Page } from "../../ui/layout";
import { PeriodPicker, periodQuery, periodRefresh } from "./period";
import { UsageReport } from "./report";
import { UsageSeries } from "./series";
import { Totals } from "./totals";

function scopeOf({ me, teams }: Caller): string {
  if (me.admin) {
    return "What all jobs have held and used.";
  }
  const led = teams.filter((team) => team.admins.includes(me.name)).map((team) => team.name);
  const whose = led.length > 0 ? `your jobs, and those of ${led.join(", ")},` : "your own jobs";
  return `What ${whose} have held and used.`;
}

function narrow(name: string, value: string | null): void {
  setQuery({ [name]: value, cursor: null, page: null });
}

/** A filter that a row of the report has set. */
function Narrowing({ name }: { name: "user" | "project" }) {
  const value = queryValue(name);
  if (!value) {
    return null;
  }
  return (
    <button
      class="button usage-narrowing"
      aria-label={`Stop filtering by ${name} ${value}`}
      onClick={() => narrow(name, null)}
    >
      <span class="clip">
        {name}: {value}
      </span>
      <Icon name="close" />
    </button>
  );
}

export function UsageView() {
  const caller = useCaller();
  const team = queryValue("team");
  const filter = {
    ...periodQuery(),
    team,
    user: queryValue("user"),
    project: queryValue("project"),
  };
  // A job has one user, so these rows add up to the whole.
  const byUser = useApi<Api["UsageRow"][]>(withQuery("/usage", filter), periodRefresh());
  const teamChoices = [
    { value: "", label: "All teams" },
    ...caller.teams.map(({ name }) => ({ value: name, label: name })),
  ];
  return (
    <Page title="Usage" subtitle={scopeOf(caller)}>
      <div class="row usage-filters">
        <PeriodPicker />
        {(teamChoices.length > 1 || team) && (
          <Select
            label="Team"
            value={team}
            choices={teamChoices}
            onChange={(chosen) => narrow("team", chosen)}
          />
        )}
        <Narrowing name="user" />
        <Narrowing name="project" />
      </div>
      <Loaded answer={byUser}>
        {(rows) =>
          rows.length > 0 ? (
            <>
              <Totals rows={rows} />
              <UsageSeries filter={filter} />
              <UsageReport filter={filter} byUser={rows} />
            </>
          ) : (
            <Card>
              <Empty title="Nothing ran in this period">
                <p>Choose another period, or run a job. It counts from the moment it starts.</p>
                <CommandLine command="corq run --gpus 1 -- python train.py" />
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}
