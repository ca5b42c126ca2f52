import type { Answer } from "../api/use_api";
import { queryValue, setQuery } from "../shell/location";

/** For a route that gives no total. It keeps the page in the address, as `cursor`. */
export function CursorPager({ answer }: { answer: Answer<unknown> }) {
  const cursor = queryValue("cursor");
  const next = answer.headers?.get("Corq-Next-Cursor");
  if (!cursor && !next) {
    return null;
  }
  return (
    <nav class="row pager" aria-label="Pages">
      <button class="button compact" disabled={!cursor} onClick={() => setQuery({ cursor: null })}>
        First
      </button>
      <button class="button compact" disabled={!next} onClick={() => setQuery({ cursor: next })}>
        Next
      </button>
    </nav>
  );
}
