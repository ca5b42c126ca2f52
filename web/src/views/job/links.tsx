import type { VNode } from "preact";

import { href } from "../../shell/location";
import { NOTHING, number } from "../../ui/format";

const MOST_LINKS = 20;

/** To a job, or to an experiment such as `e7`. */
export function idLink(id: number | string): VNode {
  const isJob = typeof id === "number";
  return (
    <a href={href(isJob ? `/jobs/${id}` : `/experiments/${id}`)}>
      {isJob ? "Job" : "Experiment"} {id}
    </a>
  );
}

export function nodeLink(name: string): VNode {
  return <a href={href(`/nodes/${encodeURIComponent(name)}`)}>{name}</a>;
}

export function Links<T>({ to, link }: { to: readonly T[]; link: (target: T) => VNode }) {
  return (
    <span class="job-links">
      {to.length === 0 ? NOTHING : to.slice(0, MOST_LINKS).map(link)}
      {to.length > MOST_LINKS && <span>and {number(to.length - MOST_LINKS)} more</span>}
    </span>
  );
}
