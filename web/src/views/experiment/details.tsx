import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { TeamName } from "../../ui/badges";
import { CommandLine } from "../../ui/command_line";
import { duration, moment, number } from "../../ui/format";
import { Card, Fact, Facts } from "../../ui/layout";
import { DependencyFacts } from "../job/values";

export function Details({ experiment }: { experiment: Api["Experiment"] }) {
  const { id, team, objective, rows, deadline, estimate, finished_at, dependencies } = experiment;
  return (
    <Card>
      <Facts>
        <Fact label="Owner">{experiment.user}</Fact>
        <Fact label="Team">{team && <TeamName name={team} />}</Fact>
        <Fact label="Submitted">{moment(experiment.submitted_at)}</Fact>
        <Fact label="Finished">{finished_at && moment(finished_at)}</Fact>
        <Fact label="Deadline">
          {deadline &&
            moment(deadline) + (experiment.stop_at_deadline ? ", when the rest is cancelled" : "")}
        </Fact>
        <Fact label="Estimate for one job">{estimate !== null && duration(estimate)}</Fact>
        <Fact label="Most jobs at once">{experiment.parallel}</Fact>
        <Fact label="Objective">
          {objective && `The ${objective.maximize ? "highest" : "lowest"} ${objective.name}`}
        </Fact>
        <Fact label="Halving">
          {objective?.halving &&
            `One trial in ${objective.factor} goes on at each comparison, from step ${objective.first_step}`}
        </Fact>
        <Fact label="After a failure">
          {experiment.fail_fast ? "The rest is cancelled" : "The other jobs go on"}
        </Fact>
        <Fact label="Rows">
          {rows.succeeded + rows.failed + rows.unfinished > 1 &&
            experiment.kind === "pipeline" &&
            `${number(rows.succeeded)} succeeded, ${number(rows.failed)} failed, ${number(rows.unfinished)} unfinished`}
        </Fact>
        <DependencyFacts dependencies={dependencies} />
        <Fact label="Its jobs">
          <a href={href("/jobs", { experiment: id, state: "all" })}>In the queue</a>
        </Fact>
        <Fact label="All results">
          <CommandLine command={`corq show ${id} --csv`} />
        </Fact>
      </Facts>
    </Card>
  );
}
