import "./log.css";

import { useEffect, useState } from "preact/hooks";

import { queryValue, setQuery } from "../../../shell/location";
import { size } from "../../../ui/format";
import { Icon } from "../../../ui/icon";
import { type LogProps, RunChoice } from "../choice";
import { Blank } from "./blank";
import type { Excerpt } from "./excerpt";
import { LogScreen } from "./screen";
import { useExcerpt } from "./use_excerpt";
import { type Search, useSearch } from "./use_search";

interface ViewerProps extends LogProps {
  onFollowing: (isFollowing: boolean) => void;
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

export function LogViewer({ onFollowing, ...log }: ViewerProps) {
  const excerpt = useExcerpt(log);
  const isLive = log.attempt.outcome === null;
  const [text, setText] = useState(() => queryValue("find"));
  const search = useSearch(excerpt, text);
  const wraps = queryValue("wrap") !== "off";
  const isFollowing = excerpt.isFollowing.value;
  useEffect(() => onFollowing(isFollowing), [onFollowing, isFollowing]);

  return (
    <section class="card log" aria-label="Log">
      <header>
        <RunChoice {...log} />
        <SearchBar text={text} onText={setText} search={search} />
        <Controls excerpt={excerpt} isLive={isLive} wraps={wraps} />
      </header>
      <div class="log-body">
        <LogScreen excerpt={excerpt} wraps={wraps} wanted={text} match={search.match} />
        <Blank {...log} excerpt={excerpt} />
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
