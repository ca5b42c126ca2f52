import type { Api } from "../../api/types";
import { TeamName } from "../../ui/badges";
import { counted, moment } from "../../ui/format";
import { Fact, Facts } from "../../ui/layout";
import { gpusIn, optionText, scriptText } from "./option_text";

/** What a dry run says will be queued. */
export function Summary({ preview }: { preview: Api["Preview"] }) {
  const { kind, jobs, name, deadline, first_job: job } = preview;
  const setting = (key: string) => optionText(job[key]).replace(/^none$/, "");
  const gpus = gpusIn(job.gpus);
  const roles = Object.entries(job.roles as Record<string, { count: number }>);
  const isGang = roles.length > 0 || job.replicas !== 1;
  const needs = [
    gpus.count !== "0" && counted(Number(gpus.count), `${gpus.type} GPU`.trim()),
    counted(Number(job.cpus), "CPU"),
    setting("memory"),
  ];
  return (
    <Facts>
      <Fact label="Queues">
        <strong>{kind === "job" ? "One job" : `A ${kind} of ${counted(jobs, "job")}`}</strong>
      </Fact>
      <Fact label="Name">{name}</Fact>
      <Fact label="Template">{setting("template")}</Fact>
      <Fact label={jobs > 1 ? "First job" : "Runs"}>
        {job.command != null && <code class="submit-command">{scriptText(job.command)}</code>}
      </Fact>
      <Fact label={isGang ? "A replica needs" : jobs > 1 ? "It needs" : "Needs"}>
        {needs.filter(Boolean).join(" · ")}
      </Fact>
      <Fact label="Replicas">
        {isGang &&
          (roles.map(([role, { count }]) => `${count} × ${role}`).join(", ") ||
            setting("replicas"))}
      </Fact>
      <Fact label="Time limit">{setting("time") || "none"}</Fact>
      <Fact label="Deadline">{deadline && moment(deadline)}</Fact>
      <Fact label="Earliest start">{setting("begin") && moment(setting("begin"))}</Fact>
      <Fact label="Team">{setting("team") && <TeamName name={setting("team")} />}</Fact>
      <Fact label="Folder">{setting("workdir")}</Fact>
      <Fact label="Image">{setting("image")}</Fact>
    </Facts>
  );
}
