import { useEffect, useState } from "preact/hooks";

import { connection } from "../api/live";
import { trouble } from "../api/use_api";
import { Notice } from "../ui/feedback";
import { sentence } from "../ui/format";

/** The names of the page's files change with their content. */
async function servesAnotherPage(): Promise<boolean> {
  const response = await fetch("/ui/", { cache: "no-store" });
  const theirs = (await response.text()).match(/\/ui\/assets\/[\w.-]+/g) ?? [];
  return theirs.some((file) => !document.querySelector(`[src="${file}"], [href="${file}"]`));
}

/** An upgrade ends every stream, so it is enough to look whenever one has begun. */
function useIsOutdated(isLive: boolean): boolean {
  const [isOutdated, setOutdated] = useState(false);
  useEffect(() => {
    if (isLive) {
      servesAnotherPage().then(setOutdated, () => undefined);
    }
  }, [isLive]);
  return isOutdated;
}

function useWarning() {
  const isOutdated = useIsOutdated(connection.value === "live");
  if (connection.value === "lost") {
    return (
      <Notice tone="warn">
        <strong>Disconnected.</strong> What you see may be out of date. Jobs keep running, and this
        page catches up when the server is back.
      </Notice>
    );
  }
  if (isOutdated) {
    const reload = (
      <button class="button compact" onClick={() => location.reload()}>
        Reload
      </button>
    );
    return <Notice action={reload}>The server has another version of this page.</Notice>;
  }
  return (
    trouble.value !== undefined && (
      <Notice tone="warn">
        <strong>Part of this page is out of date.</strong> {sentence(trouble.value)}
      </Notice>
    )
  );
}

/** Says so whenever the page is not what the server would show now. */
export function Standing() {
  const warning = useWarning();
  return warning ? <div class="outage">{warning}</div> : null;
}
