import type { Api } from "../../api/types";
import { Endpoints } from "./endpoints";
import { History } from "./history";
import { Options } from "./options";
import { Situation } from "./situation";
import { Attempts, Files, Replicas, Steps } from "./tables";
import { Use } from "./use";
import { Dependencies, Values } from "./values";

export function Overview({ job }: { job: Api["Job"] }) {
  const step = job.results_step === null ? "" : ` at step ${job.results_step}`;
  return (
    <>
      <Situation job={job} />
      <Endpoints job={job} />
      <div class="job-columns">
        <div class="stack">
          <Options job={job} />
          <Values title="Parameters" values={job.params} />
          <Dependencies job={job} />
        </div>
        <div class="stack">
          <Values title={`Reported values${step}`} values={job.results} />
          {job.attempt > 0 && <Use job={job} />}
          <History job={job} />
        </div>
      </div>
      <Steps job={job} />
      <Replicas job={job} />
      <Attempts job={job} />
      <Files job={job} />
    </>
  );
}
