import { useEffect } from "preact/hooks";

import { queryValue, setQuery } from "../shell/location";
import { number } from "./format";
import { Icon } from "./icon";

export const PAGE_SIZE = 50;

function currentPage(): number {
  const page = Number(queryValue("page"));
  return Number.isSafeInteger(page) && page > 1 && page < 1e9 ? page : 1;
}

/** How many rows come before the page that the address names. */
export function pageOffset(size = PAGE_SIZE): number {
  return (currentPage() - 1) * size;
}

function turnTo(page: number): void {
  setQuery({ page: page > 1 ? page : null });
}

/** Keeps the page in the address. A view that changes its filter drops `page` with it. */
export function Pager({ total, size = PAGE_SIZE }: { total: number; size?: number }) {
  const page = currentPage();
  const last = Math.max(Math.ceil(total / size), 1);
  useEffect(() => {
    if (page > last) {
      turnTo(last);
    }
  }, [page, last]);
  if (last === 1) {
    return null;
  }
  return (
    <nav class="row pager" aria-label="Pages">
      <span class="muted small grow">
        {number(Math.min((page - 1) * size + 1, total))}–{number(Math.min(page * size, total))} of{" "}
        {number(total)}
      </span>
      <button class="button compact" disabled={page === 1} onClick={() => turnTo(1)}>
        First
      </button>
      <button
        class="button compact"
        aria-label="Previous page"
        disabled={page === 1}
        onClick={() => turnTo(page - 1)}
      >
        <Icon name="left" />
      </button>
      <button
        class="button compact"
        aria-label="Next page"
        disabled={page >= last}
        onClick={() => turnTo(page + 1)}
      >
        <Icon name="right" />
      </button>
      <button class="button compact" disabled={page >= last} onClick={() => turnTo(last)}>
        Last
      </button>
    </nav>
  );
}
