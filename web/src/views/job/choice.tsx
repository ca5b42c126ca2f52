import type { Api } from "../../api/types";
import { queryValue, setQuery } from "../../shell/location";
import { Select } from "../../ui/fields";

/** The attempt that the address names, if the job has it. */
export function chosenAttempt(job: Api["Job"]): Api["Attempt"] | undefined {
  return job.attempts.find(({ number }) => String(number) === queryValue("attempt"));
}

export function chosenReplica(attempt: Api["Attempt"]): Api["Replica"] | undefined {
  return attempt.replicas.find(({ rank }) => String(rank) === queryValue("replica"));
}

/** The replica whose end gave the attempt its result, or else the first. */
export function tellingReplica(attempt: Api["Attempt"]): number {
  return attempt.replicas.find(({ decided }) => decided)?.rank ?? 0;
}

interface ChoiceProps {
  job: Api["Job"];
  attempt: Api["Attempt"];
  /** Null is the sum of all. */
  rank: number | null;
  offersSum?: boolean;
}

/** Selects the attempt and the replica, where there is more than one. */
export function RunChoice({ job, attempt, rank, offersSum = false }: ChoiceProps) {
  const attempts = job.attempts.toReversed().map(({ number, outcome }) => ({
    value: String(number),
    label: `Attempt ${number} (${outcome ?? job.state})`,
  }));
  const replicas = attempt.replicas.map((replica) => ({
    value: String(replica.rank),
    label: `Replica ${replica.rank} (${replica.role})`,
  }));
  return (
    <>
      {attempts.length > 1 && (
        <Select
          label="Attempt"
          value={String(attempt.number)}
          choices={attempts}
          onChange={(value) => setQuery({ attempt: value })}
        />
      )}
      {replicas.length > 1 && (
        <Select
          label="Replica"
          value={String(rank ?? "")}
          choices={offersSum ? [{ value: "", label: "All replicas" }, ...replicas] : replicas}
          onChange={(value) => setQuery({ replica: value })}
        />
      )}
    </>
  );
}
