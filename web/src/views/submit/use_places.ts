import { useCaller } from "../../api/caller";
import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { text } from "../../ui/format";
import type { Values } from "./draft";
import type { FieldSpec } from "./fields";

const RECENT_JOBS = 30;

/** Nothing where there are no teams. `preset` chooses one for a user who must. */
export function useTeamField(): { fields: FieldSpec[]; preset: Values } {
  const { me, teams } = useCaller();
  const names = me.admin ? teams.map((team) => team.name) : me.teams;
  const mustChoose = me.teams.length > 1 && !names.includes(me.team ?? "");
  const choices = names.map((value) => ({ value, label: value }));
  const usual = { value: "", label: mustChoose ? "Choose…" : "Default" };
  return {
    fields: teams.length > 0 ? [{ key: "team", label: "Team", choices: [usual, ...choices] }] : [],
    preset: mustChoose ? { team: me.teams[0] ?? "" } : {},
  };
}

export function useGpuTypeField(): FieldSpec {
  const server = useApi<Api["Server"]>("/server", { on: [] });
  const types = Object.keys(server.data?.gpus ?? {}).map((value) => ({ value, label: value }));
  const choices = [{ value: "", label: "Any" }, ...types];
  return { key: "gpu_type", label: "GPU type", choices, cleared: "" };
}

function describeLender(job: Api["ListedJob"]): string {
  const python = job.replicas[0]?.python_environment;
  const about = [text(job.name), python && `${python.kind} ${text(python.path)}`];
  return [`As in job ${job.id}`, ...about.filter(Boolean)].join(" · ");
}

/** A browser has no environment to pass on, but the user's earlier jobs have. */
export function useEnvironmentField(): FieldSpec {
  const { me } = useCaller();
  const query = { user: me.name, all: true, order: "newest", limit: RECENT_JOBS };
  const jobs = useApi<Api["ListedJob"][]>(withQuery("/jobs", query), { on: [] }).data ?? [];
  const lenders = jobs.filter(
    (job, at) =>
      (job.image === null || job.default_image) &&
      (job.experiment === null || job.experiment !== jobs[at - 1]?.experiment),
  );
  return {
    key: "environment_of",
    label: "Environment",
    hint: "A browser cannot pass on your shell's PATH or conda environment. Take those of a job that you have submitted from a shell.",
    choices: [
      { value: "", label: "Plain: HOME, USER, and a PATH with ~/.local/bin" },
      ...lenders.map((job) => ({ value: String(job.id), label: describeLender(job) })),
    ],
  };
}
