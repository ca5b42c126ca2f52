import type { Api } from "../../api/types";
import { queryChoice } from "../../shell/location";
import { teamColor } from "../../ui/colors";
import { number, percent, size, text } from "../../ui/format";

export type Gpu = Api["MappedGpu"];
export type Holder = Api["GpuHolder"];
export type Condition = Api["GpuCondition"];

export const CONDITION_NAMES: Record<Condition, string> = {
  free: "Free",
  held: "Held",
  busy: "Busy",
  idle: "Idle but held",
  borrowed: "Borrowed",
  outside: "Outside use",
  faulty: "Faulty",
  drained: "Drained",
};

export function coloring(): "team" | "load" {
  return queryChoice("color", ["team", "load"]);
}

export function loadColor(load: number | null): string {
  return load === null
    ? "var(--line-strong)"
    : `color-mix(in oklab, var(--accent) ${20 + 0.8 * load}%, var(--surface))`;
}

export function holderColor(teams: Api["Team"][], gpu: Gpu, holder: Holder): string {
  return coloring() === "load" ? loadColor(gpu.utilization_percent) : teamColor(teams, holder.team);
}

/** A GPU that teams share has no one colour. */
export function gpuColor(teams: Api["Team"][], gpu: Gpu): string {
  const [color, other] = new Set(gpu.holders.map((holder) => holderColor(teams, gpu, holder)));
  return color !== undefined && other === undefined ? color : "var(--series-9)";
}

/** What a screen reader is told of a GPU, or of one job's part of it. */
export function describe(node: string, gpu: Gpu, holder?: Holder): string {
  return [
    `${node} GPU ${gpu.index}`,
    ...gpu.conditions,
    holder && `job ${holder.job} ${text(holder.name)} of ${holder.user}`,
    holder?.team,
    gpu.utilization_percent !== null && `load ${percent(gpu.utilization_percent)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** `12 / 80 GiB`, both in the unit of the whole. */
export function sizeOutOf(part: number, whole: number): string {
  const unit = 1024 ** Math.floor(Math.log2(Math.max(whole, 1)) / 10);
  return `${number(Math.round((10 * part) / unit) / 10)} / ${size(whole)}`;
}
