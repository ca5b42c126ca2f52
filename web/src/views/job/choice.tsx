import type { Api } from "../../api/types";
import { queryValue, setQuery } from "../../shell/location";
import { Select } from "../../ui/fields";

export interface RunProps {
  job: Api["Job"];
  attempt: Api["Attempt"];
}

export interface LogProps extends RunProps {
  rank: number;
}

/** The attempt that the address names, if the job has it. */
export function chosenAttempt(job: Api["Job"]): Api["Attempt"] | undefined {
  return job.attempts.find(({ number }) => String(number) === queryValue("attempt"));
}

export function chosenReplica(attempt: Api["Attempt"]): Api["Replica"] | undefined {
  return attempt.replicas.find(({ rank }) => String(rank) === queryValue("replica"));
}

/** The replica that `corq logs` shows: the master, or else the first worker. */
export function leadRank({ replicas }: Api["Attempt"]): number {
  return replicas.find(({ role }) => role !== "ps")?.rank ?? 0;
}

/** A failure is told by the replica that caused it. */
export function tellingRank(attempt: Api["Attempt"]): number {
  const culprit = attempt.replicas.find(
    ({ decided }) => decided && attempt.outcome !== "succeeded",
  );
  return culprit?.rank ?? leadRank(attempt);
}

interface ChoiceProps extends RunProps {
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
