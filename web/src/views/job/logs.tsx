import { useState } from "preact/hooks";

import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { setQuery } from "../../shell/location";
import { Empty, Notice } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { chosenAttempt, chosenReplica, leadRank } from "./choice";
import { LogViewer } from "./log/viewer";
import { NotStarted } from "./not_started";

function AttemptLog({ job, latest }: { job: Api["Job"]; latest: Api["Attempt"] }) {
  // A new attempt takes over the screen only while the user is at the end of the old one.
  const [beingRead, setBeingRead] = useState<number>();
  const attempt =
    chosenAttempt(job) ?? job.attempts.find(({ number }) => number === beingRead) ?? latest;
  const rank = chosenReplica(attempt)?.rank ?? leadRank(attempt);

  function showLatest(): void {
    setBeingRead(undefined);
    setQuery({ attempt: null });
  }

  const toLatest = (
    <button class="button compact" onClick={showLatest}>
      Show attempt {latest.number}
    </button>
  );
  return (
    <>
      {attempt !== latest && <Notice action={toLatest}>This is an earlier attempt's log.</Notice>}
      <LogViewer
        key={`${attempt.number}/${rank}`}
        job={job}
        attempt={attempt}
        rank={rank}
        onFollowing={(isFollowing) => setBeingRead(isFollowing ? undefined : attempt.number)}
      />
    </>
  );
}

export function LogsTab({ job }: { job: Api["Job"] }) {
  const latest = job.attempts.at(-1);
  if (!useCaller().mayManage(job.user)) {
    return (
      <Card>
        <Empty title="This log is private">
          <p>Only the job's owner, {job.user}, and admins may read its output.</p>
        </Empty>
      </Card>
    );
  }
  return latest ? <AttemptLog job={job} latest={latest} /> : <NotStarted job={job} what="output" />;
}
