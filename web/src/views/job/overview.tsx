import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { isFinished } from "../queue/job_actions";
import { type RunProps, tellingRank } from "./choice";
import { ReportedValues } from "./curves";
import { Endpoints } from "./endpoints";
import { History } from "./history";
import { LastLines } from "./log/last_lines";
import { Options } from "./options";
import { Situation } from "./situation";
import { Attempts, Files, Replicas, Steps } from "./tables";
import { Use } from "./use";
import { Dependencies, Parameters } from "./values";

/** Whether it is healthy, or was, at a glance. */
function LatestAttempt({ job, attempt }: RunProps) {
  const rank = tellingRank(attempt);
  const mayReadLog = useCaller().mayManage(job.user);
  return (
    <>
      {attempt.outcome !== null && !isFinished(job.state) && <h2>Its last attempt</h2>}
      <Use job={job} attempt={attempt} />
      <div class="columns job-glance">
        {Object.keys(job.results).length > 0 && <ReportedValues job={job} attempt={attempt} />}
        {mayReadLog && <LastLines key={rank} job={job} attempt={attempt} rank={rank} />}
      </div>
    </>
  );
}

export function Overview({ job }: { job: Api["Job"] }) {
  const attempt = job.attempts.at(-1);
  return (
    <>
      <Situation job={job} />
      {attempt && <LatestAttempt key={attempt.number} job={job} attempt={attempt} />}
      <Endpoints job={job} />
      <Steps job={job} />
      <Replicas job={job} />
      <Files job={job} />
      <div class="job-columns">
        <Options job={job} />
        <div class="stack">
          <Parameters job={job} />
          <Dependencies job={job} />
          <History job={job} />
        </div>
      </div>
      <Attempts job={job} />
    </>
  );
}
