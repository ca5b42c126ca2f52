import { useCaller } from "../../api/caller";
import { href } from "../../shell/location";
import { Badge, TeamName } from "../../ui/badges";
import { duration, percent, sentence, size, text } from "../../ui/format";
import { GpuCell, markOf } from "./cell";
import { Gauge } from "./gauge";
import { CONDITION_NAMES, type Gpu, type Holder, holderColor, sizeOutOf } from "./gpus";

const MOST_HOLDERS = 4;

function HolderLines({ holder, isAlone }: { holder: Holder; isAlone: boolean }) {
  const name = text(holder.name);
  return (
    <div class={isAlone ? "holder alone" : "holder"}>
      <a class="clip" href={href(`/jobs/${holder.job}`)} title={name}>
        {name}
      </a>
      <span class="clip muted small">
        {holder.share < 1 && `${percent(100 * holder.share)} · `}
        {holder.user}
        {isAlone && holder.team && (
          <>
            {" · "}
            <TeamName name={holder.team} />
          </>
        )}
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
    <div class="holders">
      {holders.length === 0 && (
        <span class="vacancy">{CONDITION_NAMES[markOf(gpu) ?? conditions[0] ?? "free"]}</span>
      )}
      {holders.slice(0, MOST_HOLDERS).map((holder) => (
        <HolderLines key={holder.job} holder={holder} isAlone={holders.length === 1} />
      ))}
      {more > 0 && <span class="muted small">and {more} more</span>}
      {note && <span class="muted small wrap">{sentence(note)}</span>}
    </div>
  );
}

/** All that is known of a GPU: the inside of a roomy cell, and a small cell's tooltip. */
export function GpuDetails({ gpu }: { gpu: Gpu }) {
  const { teams } = useCaller();
  const { utilization_percent: load, memory_bytes: memory, memory_total_bytes: capacity } = gpu;
  const color = gpu.holders[0] && holderColor(teams, gpu, gpu.holders[0]);
  const facts = [
    gpu.type,
    memory === null && capacity !== null && size(capacity),
    gpu.temperature_celsius != null && `${gpu.temperature_celsius} °C`,
    gpu.power_watts != null && `${gpu.power_watts} W`,
  ];
  return (
    <>
      <div class="gpu-head">
        <GpuCell gpu={gpu} />
        <strong>GPU {gpu.index}</strong>
        <span class="muted grow nowrap">{facts.filter(Boolean).join(" · ")}</span>
        <Badges gpu={gpu} />
      </div>
      <Holders gpu={gpu} />
      {(load ?? memory) !== null && (
        <div class="gauges">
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
          style={{ "--color": gpu.holders[0] && holderColor(teams, gpu, gpu.holders[0]) }}
        >
          <GpuDetails gpu={gpu} />
        </li>
      ))}
    </ul>
  );
}
