import { useState } from "preact/hooks";

import { size } from "../../../ui/format";
import type { Excerpt } from "./excerpt";

const STEPS = 1000;

interface PositionBarProps {
  excerpt: Excerpt;
  top: number;
  bottom: number;
}

/** A scroll bar for the whole log, in bytes. The browser's own would know only the excerpt. */
export function PositionBar({ excerpt, top, bottom }: PositionBarProps) {
  // While the user moves it, it must not spring back to the start of the row that it has found.
  const [held, setHeld] = useState<number>();
  const whole = excerpt.size.value ?? 0;
  const travel = whole - (bottom - top);
  const step = excerpt.isFollowing.value ? STEPS : Math.round((STEPS * top) / Math.max(travel, 1));

  function move(to: number): void {
    setHeld(to);
    if (to === STEPS) {
      excerpt.follow();
    } else {
      excerpt.jumpTo(Math.floor((travel * to) / STEPS));
    }
  }

  const release = () => setHeld(undefined);
  return (
    <input
      type="range"
      class="log-position"
      aria-label="Position in the log"
      aria-orientation="vertical"
      aria-valuetext={`${size(top)} of ${size(whole)}`}
      title={`${size(top)} of ${size(whole)}`}
      disabled={top === 0 && bottom >= excerpt.end && excerpt.end >= whole}
      max={STEPS}
      value={held ?? step}
      onInput={(event) => move(event.currentTarget.valueAsNumber)}
      onPointerUp={release}
      onBlur={release}
    />
  );
}
