import type { Api } from "../../api/types";
import { Empty } from "../../ui/feedback";
import { sentence, text } from "../../ui/format";
import { Card } from "../../ui/layout";
import { isFinished } from "../queue/job_actions";

/** Stands in for what only a job that has run has. */
export function NotStarted({ job, what }: { job: Api["Job"]; what: string }) {
  const isOver = isFinished(job.state);
  return (
    <Card>
      <Empty title={isOver ? "This job never started" : "This job has not started"}>
        <p>{sentence(text(job.message))}</p>
        {!isOver && <p>Its {what} will appear here when it does.</p>}
      </Empty>
    </Card>
  );
}
