import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import type { Excerpt, Sight } from "./excerpt";
import { Geometry } from "./geometry";
import { lineElements } from "./lines";
import { PositionBar } from "./position_bar";

// In screens beyond the visible one.
const READ_AHEAD = 1.5;
const KEPT = 4;
const KEPT_FOR_SELECTION = 100;

const UPWARD_KEYS = ["ArrowUp", "PageUp"];

interface ScreenProps {
  excerpt: Excerpt;
  wraps: boolean;
  wanted: string;
  match: number | undefined;
}

function hasSelection(screen: HTMLElement | null): boolean {
  const selection = getSelection();
  return selection?.isCollapsed === false && screen?.contains(selection.anchorNode) === true;
}

/** Drops the rows that are far out of sight, and asks for those that will soon be in it. */
function survey(geometry: Geometry, excerpt: Excerpt): Sight {
  const rows = excerpt.rows.peek();
  const sight = {
    top: rows[geometry.indexAt(0)]?.start ?? 0,
    bottom: rows[geometry.indexAt(1)]?.end ?? 0,
    wantsEarlier: geometry.above < READ_AHEAD * geometry.height,
    wantsLater: geometry.below < READ_AHEAD * geometry.height,
  };
  const kept = hasSelection(geometry.screen) ? KEPT_FOR_SELECTION : KEPT;
  // Rows go a screenful at a time, since each change costs a layout.
  if (Math.max(geometry.above, geometry.below) > (kept + 1) * geometry.height) {
    excerpt.keepOnly(geometry.indexAt(-kept), geometry.indexAt(1 + kept));
  }
  excerpt.see(sight);
  return sight;
}

/** Scrolls through the excerpt as the browser does, while the excerpt moves through the log. */
export function LogScreen({ excerpt, wraps, wanted, match }: ScreenProps) {
  const screen = useRef<HTMLDivElement>(null);
  const [sight, setSight] = useState({ top: 0, bottom: 0 });
  const rows = excerpt.rows.value;
  const size = excerpt.size.value ?? 0;
  const goal = excerpt.goal.value;
  const isFollowing = excerpt.isFollowing.value;
  const last = useRef({ rows, goal, wraps, scrollTop: 0 });

  function look(geometry: Geometry): void {
    last.current.scrollTop = geometry.above;
    // Until new rows are drawn, the elements are not theirs.
    if (last.current.rows === excerpt.rows.peek()) {
      const { top, bottom } = survey(geometry, excerpt);
      setSight((seen) => (seen.top === top && seen.bottom === bottom ? seen : { top, bottom }));
    }
  }

  // The elements are still those of the last render.
  const willShift = rows !== last.current.rows || wraps !== last.current.wraps;
  const anchor = willShift && screen.current ? new Geometry(screen.current).anchor() : undefined;

  function settle(): void {
    if (!screen.current) {
      return;
    }
    const geometry = new Geometry(screen.current);
    if (isFollowing) {
      geometry.toBottom();
    } else if (goal && goal !== last.current.goal) {
      geometry[goal.isMatch ? "toMatch" : "toRow"](excerpt.rowAt(goal.offset)?.start ?? 0);
    } else if (anchor) {
      geometry.restore(anchor);
    }
    last.current = { ...last.current, rows, goal, wraps };
    look(geometry);
  }
  // eslint-disable-next-line react-hooks/exhaustive-deps -- only these move the rows
  useLayoutEffect(settle, [rows, goal, wraps, isFollowing]);

  useEffect(() => {
    const element = screen.current as HTMLElement;
    const resizes = new ResizeObserver(() => {
      if (excerpt.isFollowing.peek()) {
        new Geometry(element).toBottom();
      }
    });
    // Text that moves cannot be selected.
    const holdStill = () => {
      if (hasSelection(element)) {
        excerpt.isFollowing.value = false;
      }
    };
    resizes.observe(element);
    document.addEventListener("selectionchange", holdStill);
    return () => {
      resizes.disconnect();
      document.removeEventListener("selectionchange", holdStill);
    };
  }, [excerpt]);

  function onScroll(element: HTMLElement): void {
    const geometry = new Geometry(element);
    const moved = geometry.above - last.current.scrollTop;
    if (moved < 0 && !geometry.isAtBottom) {
      excerpt.isFollowing.value = false;
    } else if (moved > 0 && geometry.isAtBottom && excerpt.end >= size && !hasSelection(element)) {
      excerpt.follow();
    }
    look(geometry);
    if (moved !== 0) {
      excerpt.allowMore();
    }
  }

  /** New output could undo a scroll before its event comes, so the wish alone counts. */
  function onUpwardWish(): void {
    if (screen.current?.scrollTop) {
      excerpt.isFollowing.value = false;
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    excerpt.allowMore();
    if (event.key === "Home") {
      event.preventDefault();
      excerpt.jumpTo(0);
    } else if (event.key === "End") {
      event.preventDefault();
      excerpt.follow();
    } else if (UPWARD_KEYS.includes(event.key)) {
      onUpwardWish();
    }
  }

  const more = (words: string) => (
    <button class="button compact log-more" tabIndex={-1} onClick={() => excerpt.allowMore()}>
      {words}
    </button>
  );
  return (
    <div class="log-frame">
      <div
        ref={screen}
        class="log-screen"
        role="log"
        aria-live="off"
        aria-label="Output"
        tabIndex={0}
        onScroll={(event) => onScroll(event.currentTarget)}
        onWheel={(event) => event.deltaY < -Math.abs(event.deltaX) && onUpwardWish()}
        onKeyDown={onKeyDown}
      >
        {excerpt.start > 0 && more("Read earlier output")}
        <div class={wraps ? "log-lines wraps" : "log-lines"}>
          {lineElements(rows, wanted, match)}
        </div>
        {!isFollowing && rows.length > 0 && excerpt.end < size && more("Read later output")}
      </div>
      <PositionBar excerpt={excerpt} top={sight.top} bottom={sight.bottom} />
    </div>
  );
}
