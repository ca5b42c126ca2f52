interface Direction {
  x: number;
  y: number;
}

const DIRECTIONS: Record<string, Direction | undefined> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/** Leaving the lane counts for so much that it happens only at the lane's end. */
const COST_OF_LEAVING = 1000;

function gapBetween(from: number, to: number, otherFrom: number, otherTo: number): number {
  return Math.max(otherFrom - to + 1, from - otherTo + 1, 0);
}

/** Bars that begin together are passed in their `order` on the page, so that each can be reached. */
function distance(from: DOMRect, to: DOMRect, order: number, { x, y }: Direction): number {
  const ahead = y * (to.top - from.top) + x * (to.left - from.left || Math.sign(order) / 100);
  const aside =
    x === 0
      ? gapBetween(from.left, from.right, to.left, to.right) / COST_OF_LEAVING
      : gapBetween(from.top, from.bottom, to.top, to.bottom) * COST_OF_LEAVING;
  return ahead > 0 ? ahead + aside : Infinity;
}

/** Moves the focus from a bar to its nearest neighbour in the arrow's direction. */
export function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const direction = DIRECTIONS[event.key];
  const bars = [...event.currentTarget.querySelectorAll<HTMLElement>(".bar")];
  const place = bars.findIndex((bar) => bar === event.target);
  const from = bars[place]?.getBoundingClientRect();
  if (!direction || !from || event.altKey || event.metaKey) {
    return;
  }
  event.preventDefault();
  const distances = bars.map((bar, index) =>
    distance(from, bar.getBoundingClientRect(), index - place, direction),
  );
  const least = Math.min(...distances);
  if (least < Infinity) {
    bars[distances.indexOf(least)]?.focus();
  }
}
