import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { counted, number, percent, size } from "../../ui/format";
import { Tile, Tiles } from "../../ui/layout";
import { Meter } from "../../ui/meter";

interface ShareTileProps {
  label: string;
  part: number;
  whole: number;
  format?: (value: number) => string;
  note?: string | false;
}

/** A headline figure that is a part of a whole. */
export function ShareTile({ label, part, whole, format = number, note }: ShareTileProps) {
  const value = (
    <>
      {format(part)} <span class="out-of">of {format(whole)}</span>
    </>
  );
  return (
    <Tile label={label} value={value}>
      <Meter label={percent((100 * part) / (whole || 1))} total={whole} parts={[{ value: part }]} />
      {note}
    </Tile>
  );
}

function GpuTiles({ totals: { gpus, gpu_percent: load } }: { totals: Api["ClusterTotals"] }) {
  return (
    <>
      <ShareTile
        label="GPUs held"
        part={gpus.held}
        whole={gpus.total}
        note={`${number(gpus.free)} free`}
      />
      {load === null ? (
        <ShareTile
          label="GPUs borrowed"
          part={gpus.borrowed}
          whole={gpus.total}
          note="by preemptible jobs"
        />
      ) : (
        <Tile label="Mean GPU load" value={percent(load)}>
          <Meter label={percent(load)} total={100} parts={[{ value: load }]} />
          {number(gpus.busy)} busy, {number(gpus.idle)} idle but held
        </Tile>
      )}
    </>
  );
}

export function Headlines({ totals }: { totals: Api["ClusterTotals"] }) {
  const { jobs, memory_reserved_bytes: memory, memory_total_bytes: allMemory } = totals;
  const hasGpus = totals.gpus.total > 0;
  const inQueue = (state: string, words: string) => <a href={href("/jobs", { state })}>{words}</a>;
  return (
    <div class="cluster-tiles">
      <Tiles>
        {hasGpus && <GpuTiles totals={totals} />}
        <ShareTile
          label="CPUs reserved"
          part={totals.cpus_reserved}
          whole={totals.cpus}
          note={hasGpus && `and ${percent((100 * memory) / (allMemory || 1))} of memory`}
        />
        {!hasGpus && (
          <ShareTile label="Memory reserved" part={memory} whole={allMemory} format={size} />
        )}
        <Tile label="Running" value={inQueue("running", counted(jobs.running, "job"))}>
          {number(jobs.starting)} starting, {number(jobs.stopping)} stopping
        </Tile>
        <Tile label="Waiting" value={inQueue("queued", counted(jobs.queued, "job"))}>
          {jobs.unapproved > 0
            ? inQueue("unapproved", `${number(jobs.unapproved)} more await approval`)
            : `${number(jobs.paused)} paused`}
        </Tile>
      </Tiles>
    </div>
  );
}
