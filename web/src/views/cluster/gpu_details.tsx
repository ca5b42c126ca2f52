import { useCaller } from "../../api/caller";
import { href } from "../../shell/location";
import { Badge, Swatch } from "../../ui/badges";
import { duration, percent, sentence, size, text } from "../../ui/format";
import { Elapsed } from "../../ui/time";
import { GpuCell, markOf } from "./cell";
import { Gauge } from "./gauge";
import { CONDITION_NAMES, type Gpu, gpuColor, type Holder, holderColor, sizeOutOf } from "./gpus";

const MOST_HOLDERS = 4;

function JobLink({ holder }: { holder: Holder }) {
  const name = text(holder.name);
  return (
    <a class="clip" href={href(`/jobs/${holder.job}`)} title={name}>
      {name}
    </a>
  );
}

function SoleHolder({ holder }: { holder: Holder }) {
  const { user, team, share } = holder;
  return (
    <div class="gpu-holder alone">
      <JobLink holder={holder} />
      <span class="clip muted small">
        {[user, team, share < 1 && `${percent(100 * share)} share`].filter(Boolean).join(" · ")}
      </span>
      <span class="muted small nowrap">
        <Elapsed from={holder.since} />
      </span>
    </div>
  );
}

function Sharer({ gpu, holder }: { gpu: Gpu; holder: Holder }) {
  const { teams } = useCaller();
  return (
    <div class="gpu-holder">
      <span class="clip">
        <Swatch color={holderColor(teams, gpu, holder)} />
        <JobLink holder={holder} />
      </span>
      <span class="clip muted small">
        {percent(100 * holder.share)} · {holder.user}
      </span>
    </div>
  );
}

function Badges({ gpu }: { gpu: Gpu }) {
  const { conditions, holders } = gpu;
  const idleSeconds = Math.min(...holders.map((holder) => holder.idle_seconds ?? 0));
  const isHeld = holders.length > 0;
  return (
    <span class="gpu-badges">
      {conditions.includes("idle") && <Badge tone="warn">idle {duration(idleSeconds)}</Badge>}
      {conditions.includes("borrowed") && <Badge tone="violet">borrowed</Badge>}
      {isHeld && conditions.includes("faulty") && <Badge tone="bad">faulty</Badge>}
      {isHeld && conditions.includes("outside") && <Badge>outside use</Badge>}
      {holders.length > 1 && <Badge>shared</Badge>}
    </span>
  );
}

function Holders({ gpu }: { gpu: Gpu }) {
  const { holders, note, conditions } = gpu;
  const more = holders.length - MOST_HOLDERS;
  return (
    <div class="gpu-holders">
      {holders.length === 0 && (
        <span class="gpu-vacancy">{CONDITION_NAMES[markOf(gpu) ?? conditions[0] ?? "free"]}</span>
      )}
      {holders
        .slice(0, MOST_HOLDERS)
        .map((holder) =>
          holders.length === 1 ? (
            <SoleHolder key={holder.job} holder={holder} />
          ) : (
            <Sharer key={holder.job} gpu={gpu} holder={holder} />
          ),
        )}
      {more > 0 && <span class="muted small">and {more} more</span>}
      {note && <span class="muted small wrap">{sentence(note)}</span>}
    </div>
  );
}

/** All that is known of a GPU: the inside of a roomy cell, and a small cell's tooltip. */
export function GpuDetails({ gpu }: { gpu: Gpu }) {
  const { teams } = useCaller();
  const { utilization_percent: load, memory_bytes: memory, memory_total_bytes: capacity } = gpu;
  const color = gpuColor(teams, gpu);
  const facts = [gpu.type, memory === null && capacity !== null && size(capacity)];
  const strain = [
    gpu.temperature_celsius != null && `${gpu.temperature_celsius} °C`,
    gpu.power_watts != null && `${gpu.power_watts} W`,
  ];
  return (
    <>
      <div class="gpu-head">
        <GpuCell gpu={gpu} />
        <strong>GPU {gpu.index}</strong>
        <span class="muted grow clip">{facts.filter(Boolean).join(" · ")}</span>
        <Badges gpu={gpu} />
      </div>
      <Holders gpu={gpu} />
      {(load ?? memory) !== null && (
        <div class="map-gauges">
          <Gauge label="Load" value={load ?? 0} total={100} figure={percent(load)} color={color} />
          {memory !== null && capacity !== null && (
            <Gauge
              label="Memory"
              value={memory}
              total={capacity}
              figure={sizeOutOf(memory, capacity)}
              color={color}
            />
          )}
          {strain.some(Boolean) && <span class="strain">{strain.filter(Boolean).join(" · ")}</span>}
        </div>
      )}
    </>
  );
}

export function GpuCards({ gpus }: { gpus: Gpu[] }) {
  const { teams } = useCaller();
  return (
    <ul class="gpu-cards">
      {gpus.map((gpu) => (
        <li
          key={gpu.index}
          class={gpu.holders.length > 0 ? "gpu-card held" : "gpu-card"}
          aria-label={`GPU ${gpu.index}`}
          data-mark={markOf(gpu)}
          hidden={!gpu.matches}
          style={{ "--color": gpuColor(teams, gpu) }}
        >
          <GpuDetails gpu={gpu} />
        </li>
      ))}
    </ul>
  );
}
