import "./shell.css";

import { type ComponentChildren, Fragment } from "preact";
import { useEffect, useErrorBoundary, useMemo, useRef } from "preact/hooks";

import { type Caller, CallerContext } from "../api/caller";
import { messageOf } from "../api/request";
import { sessionKey } from "../api/session";
import type { Api } from "../api/types";
import { useApi } from "../api/use_api";
import { Loaded, Notice } from "../ui/feedback";
import { Toasts } from "../ui/toasts";
import { arrive } from "./arrival";
import { here } from "./location";
import { Navigation } from "./navigation";
import { viewFor } from "./routes";
import { isSigningIn, SignIn } from "./sign_in";
import { Standing } from "./standing";

const CALLER_PERIOD_MS = 2_000;

/** A fault in one view leaves the others within reach. */
function Contained({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary(reportError) as [unknown, () => void];
  if (!error) {
    return <>{children}</>;
  }
  const retry = (
    <button class="button compact" onClick={reset}>
      Try again
    </button>
  );
  return (
    <Notice tone="bad" action={retry}>
      This view failed: {messageOf(error)}
    </Notice>
  );
}

/** The view and its subject, without the tab. */
function pageOf(path: string): string {
  return /^\/(jobs|experiments|nodes)\/[^/]+|^\/[^/]*/.exec(path)?.[0] ?? path;
}

function CurrentView() {
  const { path } = here.value;
  return <Contained key={pageOf(path)}>{viewFor(path)}</Contained>;
}

function Dashboard() {
  const me = useApi<Api["User"]>("/me", { periodMs: CALLER_PERIOD_MS });
  const teams = useApi<Api["Team"][]>("/teams", { periodMs: CALLER_PERIOD_MS });
  const caller = useMemo((): Caller | undefined => {
    const user = me.data;
    if (!user || !teams.data) {
      return undefined;
    }
    return { me: user, teams: teams.data, mayManage: (owner) => user.admin || owner === user.name };
  }, [me.data, teams.data]);

  const main = useRef<HTMLElement>(null);
  const page = pageOf(here.value.path);
  const shownPage = useRef(page);
  useEffect(() => {
    const isAnother = shownPage.current !== page;
    shownPage.current = page;
    return isAnother && main.current ? arrive(main.current) : undefined;
  }, [page]);

  return (
    <div class="shell">
      <Navigation me={me.data} />
      <main id="main" ref={main} tabIndex={-1}>
        <Standing />
        <Loaded answer={{ data: caller, error: me.error ?? teams.error }}>
          {(known) => (
            <CallerContext.Provider value={known}>
              <CurrentView />
            </CallerContext.Provider>
          )}
        </Loaded>
      </main>
    </div>
  );
}

export function App() {
  const key = sessionKey.value;
  return (
    <Fragment key={key}>
      {key === null || isSigningIn.value ? <SignIn /> : <Dashboard />}
      <Toasts />
    </Fragment>
  );
}
