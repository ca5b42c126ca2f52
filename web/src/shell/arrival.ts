import type { Departure } from "./location";

const USERS_MOVES = ["wheel", "keydown", "pointerdown"];
const PATIENCE_MS = 10_000;

/**
 * A new page is read from its top, by eye and by keyboard. One that the user comes back to is read
 * from where they left it, which exists only once its answers are in. Returns what ends the wait.
 */
export function arrive(main: HTMLElement): () => void {
  const { top, link } = (history.state as Departure | null) ?? { top: 0 };
  const growth = new ResizeObserver(restore);
  const patience = setTimeout(stop, PATIENCE_MS);

  function restore(): void {
    scrollTo(0, top);
    const left = link ? main.querySelector<HTMLElement>(`a[href="${CSS.escape(link)}"]`) : main;
    left?.focus({ preventScroll: true });
    if (left && Math.abs(scrollY - top) < 1) {
      stop();
    }
  }

  function stop(): void {
    growth.disconnect();
    clearTimeout(patience);
    USERS_MOVES.forEach((move) => removeEventListener(move, stop));
  }

  growth.observe(main);
  USERS_MOVES.forEach((move) => addEventListener(move, stop));
  main.focus({ preventScroll: true });
  restore();
  return stop;
}
