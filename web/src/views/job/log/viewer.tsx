import "./log.css";

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

import { connection, isVisible } from "../../../api/live";
import { queryValue, setQuery } from "../../../shell/location";
import { Empty } from "../../../ui/feedback";
import { sentence, size } from "../../../ui/format";
import { Icon } from "../../../ui/icon";
import { Excerpt } from "./excerpt";
import { LogScreen } from "./screen";
import type { LogSource } from "./source";
import { type Search, useSearch } from "./use_search";

interface ViewerProps {
  /** Another source needs another viewer, by its key. */
  source: LogSource;
  isLive: boolean;
  /** What to say while a live job has no output. */
  waitingFor: string;
  onFollowing: (isFollowing: boolean) => void;
  /** The choice of attempt and replica. */
  children: ComponentChildren;
}

function SearchBar(props: { text: string; onText: (text: string) => void; search: Search }) {
  const { text, onText, search } = props;

  function find(backward: boolean): void {
    setQuery({ find: text });
    search.find(backward);
  }

  const button = (label: string, backward: boolean) => (
    <button
      class="button quiet compact"
      aria-label={label}
      title={`${label} (${backward ? "Shift+Enter" : "Enter"})`}
      disabled={text === ""}
      onClick={() => find(backward)}
    >
      <Icon name={backward ? "up" : "down"} />
    </button>
  );
  return (
    <div class="row grow log-search" role="search">
      <input
        type="search"
        aria-label="Search the whole log"
        placeholder="Search the whole log"
        value={text}
        onInput={(event) => onText(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && find(event.shiftKey)}
      />
      {button("Previous match", true)}
      {button("Next match", false)}
      <span class="muted small" role="status">
        {search.status}
      </span>
    </div>
  );
}

function Blank({ excerpt, isLive, waitingFor }: ViewerProps & { excerpt: Excerpt }) {
  const refusal = excerpt.refusal.value;
  const bytes = excerpt.size.value;
  if (isLive && (bytes === 0 || (bytes === null && refusal !== null))) {
    return <Empty title="No output yet">{waitingFor}</Empty>;
  }
  if (refusal !== null) {
    return <Empty title="There is no log">{sentence(refusal)}</Empty>;
  }
  return bytes === 0 ? <Empty title="The log is empty">This attempt wrote nothing.</Empty> : null;
}

function Controls({
  excerpt,
  isLive,
  wraps,
}: {
  excerpt: Excerpt;
  isLive: boolean;
  wraps: boolean;
}) {
  const isFollowing = excerpt.isFollowing.value;
  return (
    <div class="row">
      <span class="muted small log-size">{size(excerpt.size.value)}</span>
      <button class="button compact" title="Home" onClick={() => excerpt.jumpTo(0)}>
        Start
      </button>
      {isLive ? (
        <button
          class="button compact"
          aria-pressed={isFollowing}
          onClick={() => (isFollowing ? (excerpt.isFollowing.value = false) : excerpt.follow())}
        >
          Follow
        </button>
      ) : (
        <button class="button compact" title="End" onClick={() => excerpt.follow()}>
          End
        </button>
      )}
      <button
        class="button compact"
        aria-pressed={wraps}
        onClick={() => setQuery({ wrap: wraps ? "off" : null })}
      >
        Wrap
      </button>
      {excerpt.size.value !== null && (
        <a
          class="button compact"
          href={excerpt.source.downloadUrl()}
          download
          aria-label="Download"
        >
          <Icon name="download" />
          <span class="wide-only">Download</span>
        </a>
      )}
    </div>
  );
}

export function LogViewer(props: ViewerProps) {
  const { source, isLive, onFollowing, children } = props;
  const [excerpt] = useState(() => new Excerpt(source));
  const [text, setText] = useState(() => queryValue("find"));
  const search = useSearch(excerpt, text);
  const wraps = queryValue("wrap") !== "off";
  const isFollowing = excerpt.isFollowing.value;
  useEffect(() => () => excerpt.close(), [excerpt]);
  useEffect(() => onFollowing(isFollowing), [onFollowing, isFollowing]);

  // A stream that has died in silence is noticed through the page's own, which has a heartbeat.
  const mayWatch = isVisible.value && connection.value !== "lost";
  useEffect(() => {
    const stop = new AbortController();
    if (mayWatch) {
      void excerpt.watch(isLive, stop.signal);
    }
    return () => stop.abort();
  }, [excerpt, isLive, mayWatch]);

  return (
    <section class="card log" aria-label="Log">
      <header>
        {children}
        <SearchBar text={text} onText={setText} search={search} />
        <Controls excerpt={excerpt} isLive={isLive} wraps={wraps} />
      </header>
      <div class="log-body">
        <LogScreen excerpt={excerpt} wraps={wraps} wanted={text} match={search.match} />
        <Blank {...props} excerpt={excerpt} />
        {isLive && !isFollowing && (
          <button class="button primary log-resume" onClick={() => excerpt.follow()}>
            <Icon name="down" />
            Back to the live end
          </button>
        )}
      </div>
    </section>
  );
}
