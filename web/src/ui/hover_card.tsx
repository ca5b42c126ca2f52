import "./hover_card.css";

import type { ComponentChildren } from "preact";
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

const MARGIN = 8;

export interface Hover<T> {
  value: T;
  anchor: Element;
  /** Where the pointer came in, so that the card of a wide anchor is near it. */
  x?: number;
}

/**
 * What the pointer or the focus is on. Spread `hoverable(value)` on each element that has a card,
 * and draw one `HoverCard` while `hover` is set. Escape dismisses it.
 */
export function useHover<T>() {
  const [hover, setHover] = useState<Hover<T>>();

  useEffect(() => {
    const hideOnEscape = (event: KeyboardEvent) => event.key === "Escape" && setHover(undefined);
    addEventListener("keydown", hideOnEscape);
    return () => removeEventListener("keydown", hideOnEscape);
  }, []);

  const hoverable = useCallback(
    (value: T) => ({
      onMouseEnter: (event: MouseEvent & { currentTarget: Element }) =>
        setHover({ value, anchor: event.currentTarget, x: event.clientX }),
      onFocus: (event: { currentTarget: Element }) =>
        setHover({ value, anchor: event.currentTarget }),
      onMouseLeave: () => setHover(undefined),
      onBlur: () => setHover(undefined),
    }),
    [],
  );
  return { hover, hoverable };
}

/** Under its anchor, or above it where the window ends. It goes when the anchor does. */
export function HoverCard({
  hover: { anchor, x },
  children,
}: {
  hover: Hover<unknown>;
  children: ComponentChildren;
}) {
  const element = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    function place(): void {
      const card = element.current;
      if (!card) {
        return;
      }
      card.hidden = !anchor.isConnected;
      const box = anchor.getBoundingClientRect();
      const { clientWidth, clientHeight } = document.documentElement;
      const centred = (x ?? box.left + box.width / 2) - card.offsetWidth / 2;
      const left = Math.min(centred, clientWidth - card.offsetWidth - MARGIN);
      const fitsBelow = box.bottom + card.offsetHeight + 2 * MARGIN <= clientHeight;
      const top = fitsBelow ? box.bottom + MARGIN : box.top - card.offsetHeight - MARGIN;
      card.style.left = `${Math.max(left, MARGIN)}px`;
      card.style.top = `${Math.max(top, MARGIN)}px`;
    }
    place();
    addEventListener("scroll", place, true);
    return () => removeEventListener("scroll", place, true);
  });

  return (
    <div ref={element} class="hover-card" role="tooltip">
      {children}
    </div>
  );
}
