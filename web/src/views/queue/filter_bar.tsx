import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { type Choice, SearchBox, Select } from "../../ui/fields";
import { Icon } from "../../ui/icon";
import { changeFilter, clearNarrowing, type Filter, isNarrowed, type Narrowing } from "./filter";

const PERIODS = [
  { value: "1h", label: "Last hour" },
  { value: "1d", label: "Last 24 hours" },
  { value: "7d", label: "Last 7 days" },
  { value: "30d", label: "Last 30 days" },
];

const NEWEST_EXPERIMENTS = "/experiments?all=true&order=newest&limit=30";
const EXPERIMENTS_PERIOD_MS = 10_000;

function named(names: string[]): Choice<string>[] {
  return [...new Set(names)].sort().map((name) => ({ value: name, label: name }));
}

export function FilterBar({ filter, jobs }: { filter: Filter; jobs: readonly Api["ListedJob"][] }) {
  const { me, teams } = useCaller();
  const { narrowing } = filter;
  const experiments = useApi<Api["Experiment"][]>(NEWEST_EXPERIMENTS, {
    periodMs: EXPERIMENTS_PERIOD_MS,
  });
  const experimentChoices = (experiments.data ?? []).map(({ id, name }) => ({
    value: id,
    label: `${id} ${name ?? ""}`,
  }));
  // Only an admin may list the users.
  const others = [...jobs.map((job) => job.user), ...teams.flatMap((team) => team.members)];
  const userChoices = [
    { value: me.name, label: "Mine" },
    ...named(others.filter((user) => user !== me.name)),
  ];

  const select = (name: keyof Narrowing, label: string, any: string, choices: Choice<string>[]) =>
    (choices.length > 0 || narrowing[name] !== "") && (
      <Select
        label={label}
        value={narrowing[name]}
        choices={[{ value: "", label: any }, ...choices]}
        onChange={(value) => changeFilter({ [name]: value })}
      />
    );

  return (
    <div class="row grow queue-filters">
      <SearchBox
        label="Search by id, name, user or command"
        value={narrowing.search}
        onChange={(search) => changeFilter({ search })}
      />
      {select("user", "User", "All users", userChoices)}
      {select("team", "Team", "All teams", named(teams.map((team) => team.name)))}
      {select("experiment", "Experiment", "Any experiment", experimentChoices)}
      {select("since", "Period", "Any time", PERIODS)}
      {select("node", "Node", "Any node", [])}
      {select("project", "Project", "Any project", [])}
      {isNarrowed(filter) && (
        <button class="button quiet" onClick={clearNarrowing}>
          <Icon name="close" />
          Clear filters
        </button>
      )}
    </div>
  );
}
