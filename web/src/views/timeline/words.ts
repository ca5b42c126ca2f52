import type { Api } from "../../api/types";
import { counted, number, text } from "../../ui/format";
import type { Bar } from "./lanes";

export const END_BASES: Record<NonNullable<Bar["end_basis"]>, string> = {
  unknown: "no time limit",
  limit: "its time limit",
  prediction: "predicted from earlier runs",
  guess: "a guess, as it has no time limit",
  preemption: "when it is to be preempted",
  stopping: "it is stopping",
};

export function jobTitle({ job, name }: Pick<Bar, "job" | "name">): string {
  return `${job} ${text(name)}`.trim();
}

export function barTitle(bar: Bar): string {
  return bar.job === null ? counted(bar.count, "run") : jobTitle(bar);
}

/** `GPU 3`, `GPUs 0–3, 6`. */
export function gpuList(indices: readonly number[]): string {
  const stretches = indices
    .filter((index) => !indices.includes(index - 1))
    .map((first) => {
      const last = indices.find((index) => index >= first && !indices.includes(index + 1));
      return last === first ? first : `${first}–${last}`;
    });
  return indices.length === 0
    ? "no GPU"
    : `${indices.length === 1 ? "GPU" : "GPUs"} ${stretches.join(", ")}`;
}

export function barPlace(bar: Bar): string {
  if (bar.gpus === null) {
    return "any GPU";
  }
  return (bar.share < 1 ? `${number(bar.share)} of ` : "") + gpuList(bar.gpus);
}

export function placesText(places: Api["Timeline"]["next"][number]["places"]): string {
  const nodes = [...new Set(places.map((place) => place.node))];
  if (nodes.length > 1) {
    return `${nodes[0]} and ${counted(nodes.length - 1, "more node")}`;
  }
  const gpus = [...new Set(places.flatMap((place) => place.gpus))].sort((a, b) => a - b);
  return `${nodes[0]}, ${gpuList(gpus)}`;
}
