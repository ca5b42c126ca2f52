import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { CommandLine } from "../../ui/command_line";
import { counted, number, percent, shellWord, size } from "../../ui/format";
import { Card, Fact, Facts } from "../../ui/layout";
import { Meter } from "../../ui/meter";
import { isActive } from "../queue/job_actions";

const PERIOD_MS = 2_000;

function flagsFor({ gpus, gpu_type, cpus, memory }: Api["Resources"]): string {
  const words = ["--gpus", gpu_type ? `${gpu_type}:${gpus}` : gpus, "--cpus", cpus];
  if (memory !== null) {
    const power = [4, 3, 2, 1].find((each) => memory % 1024 ** each === 0) ?? 0;
    words.push("--memory", `${memory / 1024 ** power}${"BKMGT"[power]}`);
  }
  return words.map((word) => shellWord(String(word))).join(" ");
}

interface ShareProps {
  label: string;
  used: number | null;
  held: number | null;
  words: string;
}

function Share({ label, used, held, words }: ShareProps) {
  return (
    <Fact label={label}>
      {used === null ? (
        <span class="muted">not measured</span>
      ) : (
        <div class="job-gauge">
          {words}
          {held !== null && <Meter label={words} total={held} parts={[{ value: used }]} />}
        </div>
      )}
    </Fact>
  );
}

/** How the latest attempt has used what it held, and what to ask for next time. */
export function Use({ job }: { job: Api["Job"] }) {
  const stats = useApi<Api["JobStats"]>(`/jobs/${job.id}/stats`, {
    on: isActive(job.state) ? ["state", "samples"] : ["state"],
    periodMs: PERIOD_MS,
  }).data;
  if (!stats?.efficiency) {
    return null;
  }
  const { gpu_busy_share, cpus_used, cpus_requested, suggested } = stats.efficiency;
  const { memory_peak_bytes: peak, memory_requested_bytes: limit } = stats.efficiency;
  const holdsGpus = job.attempts.at(-1)?.replicas.some(({ gpus }) => gpus.length > 0);
  return (
    <Card title="Efficiency">
      <div class="stack">
        <Facts>
          {(holdsGpus === true || gpu_busy_share !== null) && (
            <Share
              label="GPUs"
              used={gpu_busy_share}
              held={1}
              words={`${percent(100 * (gpu_busy_share ?? 0))} busy`}
            />
          )}
          <Share
            label="CPUs"
            used={cpus_used}
            held={cpus_requested}
            words={`${number(Number(cpus_used?.toFixed(2)))} of ${counted(cpus_requested, "CPU")}`}
          />
          <Share
            label="Peak memory"
            used={peak}
            held={limit}
            words={limit === null ? size(peak) : `${size(peak)} of ${size(limit)}`}
          />
        </Facts>
        {suggested && (
          <div class="field">
            <span class="muted">Suggested for the next run</span>
            <CommandLine command={flagsFor(suggested)} label="Copy the suggested options" />
          </div>
        )}
      </div>
    </Card>
  );
}
