import { withQuery } from "../../api/request";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { CommandLine } from "../../ui/command_line";
import { commandText, duration, NOTHING, number, percent, size } from "../../ui/format";
import { Tile, Tiles } from "../../ui/layout";
import { Meter } from "../../ui/meter";
import { now } from "../../ui/time";
import type { RunProps } from "./choice";

type Stats = Api["JobStats"];
type Amount = number | null | undefined;

interface Figure {
  label: string;
  /** Null if it is not measured, and undefined while that is not known. */
  used: Amount;
  held: Amount;
  format: (amount: number) => string;
  note?: string | false;
  /** The job is stopped when it has used all that it holds. */
  isLimit?: boolean;
  isOfGpus?: boolean;
}

const NEARLY_ALL = 0.9;

const share = (part: number) => percent(100 * part);
const cpus = (count: number) => number(Number(count.toFixed(2)));
const fromPercent = (amount: Amount) => amount && amount / 100;
const cardSizes = (stats?: Stats) =>
  stats?.gpus.map((gpu) => gpu.share * (gpu.memory_total_bytes ?? 0)) ?? [];

function presentFigures(stats?: Stats): Figure[] {
  const { gpu_busy_share, cpus_used, cpus_requested } = stats?.efficiency ?? {};
  const peak = stats?.memory_peak_bytes;
  return [
    {
      label: "GPU load",
      used: fromPercent(stats?.gpu_percent),
      held: 1,
      format: share,
      note: gpu_busy_share != null && `mean ${share(gpu_busy_share)}`,
      isOfGpus: true,
    },
    {
      label: "GPU memory",
      used: stats?.gpu_memory_bytes,
      held: cardSizes(stats).reduce((sum, bytes) => sum + bytes, 0),
      format: size,
      isOfGpus: true,
    },
    {
      label: "CPUs in use",
      used: fromPercent(stats?.cpu_percent),
      held: cpus_requested,
      format: cpus,
      note: cpus_used != null && `mean ${cpus(cpus_used)}`,
    },
    {
      label: "Memory",
      used: stats?.memory_bytes,
      held: stats?.memory_limit_bytes,
      format: size,
      note: peak != null && `peak ${size(peak)}`,
      isLimit: true,
    },
  ];
}

function finalFigures(stats?: Stats): Figure[] {
  const efficiency = stats?.efficiency;
  return [
    {
      label: "GPUs busy",
      used: efficiency?.gpu_busy_share,
      held: 1,
      format: share,
      isOfGpus: true,
    },
    {
      label: "Peak GPU memory",
      used: stats?.gpu_memory_peak_bytes,
      held: Math.max(0, ...cardSizes(stats)),
      format: size,
      note: cardSizes(stats).length > 1 && "on the fullest card",
      isOfGpus: true,
    },
    {
      label: "Mean CPUs in use",
      used: efficiency?.cpus_used,
      held: efficiency?.cpus_requested,
      format: cpus,
    },
    {
      label: "Peak memory",
      used: stats?.memory_peak_bytes,
      held: stats?.memory_limit_bytes,
      format: size,
      isLimit: true,
    },
  ];
}

function FigureTile({ label, used, held, format, note, isLimit }: Figure) {
  if (used == null) {
    return (
      <Tile label={label} value={NOTHING}>
        {used === null && "not measured"}
      </Tile>
    );
  }
  const bound = held && format !== share && `of ${format(held)}`;
  const isTight = isLimit && held && used >= NEARLY_ALL * held;
  return (
    <Tile label={label} value={format(used)} tone={isTight ? "warn" : undefined}>
      {held ? (
        <Meter
          label={`${format(used)} of ${format(held)}`}
          total={held}
          parts={[{ value: used }]}
        />
      ) : null}
      {[bound, note].filter(Boolean).join(", ")}
    </Tile>
  );
}

function RunTime({ job, attempt: { started_at, finished_at } }: RunProps) {
  const end = finished_at === null ? now() : Date.parse(finished_at);
  return (
    <FigureTile
      label="Run time"
      used={started_at === null ? undefined : (end - Date.parse(started_at)) / 1000}
      held={job.time_limit}
      format={duration}
      note={job.time_limit === null && "no limit"}
      isLimit
    />
  );
}

function flagsFor({ gpus, gpu_type, cpus, memory }: Api["Resources"]): string {
  const words = ["--gpus", gpu_type ? `${gpu_type}:${gpus}` : gpus, "--cpus", cpus];
  if (memory !== null) {
    const power = [4, 3, 2, 1].find((each) => memory % 1024 ** each === 0) ?? 0;
    words.push("--memory", `${memory / 1024 ** power}${"BKMGT"[power]}`);
  }
  return commandText(words.map(String));
}

/** How the attempt uses what it holds, or has used it, and what to ask for next time. */
export function Use({ job, attempt }: RunProps) {
  const isLive = attempt.outcome === null;
  const stats = useApi<Stats>(
    withQuery(`/jobs/${job.id}/stats`, { attempt: attempt.number }),
    isLive ? { on: ["samples"], periodMs: 1_000 } : { periodMs: 5_000 },
  ).data;
  const holdsGpus = attempt.replicas.some(({ gpus }) => gpus.length > 0);
  const figures = isLive ? presentFigures(stats) : finalFigures(stats);
  const suggested = stats?.efficiency?.suggested;
  return (
    <section class="stack job-use" aria-label="What it uses">
      <Tiles>
        <RunTime job={job} attempt={attempt} />
        {figures
          .filter(({ isOfGpus, used }) => !isOfGpus || holdsGpus || used != null)
          .map((figure) => (
            <FigureTile key={figure.label} {...figure} />
          ))}
      </Tiles>
      {suggested && (
        <div class="row">
          <span class="muted">Suggested for the next run</span>
          <CommandLine command={flagsFor(suggested)} label="Copy the suggested options" />
        </div>
      )}
    </section>
  );
}
