import { signal } from "@preact/signals";

import { attempt } from "../api/change";
import { messageOf, request } from "../api/request";
import { keepSession, refusal, sessionKey } from "../api/session";
import { CommandLine } from "../ui/command_line";
import { Notice } from "../ui/feedback";
import { toast } from "../ui/toasts";
import { Logo } from "./logo";

export const isSigningIn = signal(false);

/** The code stands in the fragment, which reaches no log, and leaves the address at once. */
async function signInFromLink(): Promise<void> {
  const code = new URLSearchParams(location.hash.slice(1)).get("sign-in");
  if (code === null) {
    return;
  }
  history.replaceState(null, "", location.pathname + location.search);
  isSigningIn.value = true;
  try {
    const response = await request("POST", "/session", { body: { code } });
    keepSession(((await response.json()) as { key: string }).key);
  } catch (error) {
    // If the key from before is refused too, this forgets it.
    await request("GET", "/me").catch(() => undefined);
    if (sessionKey.value === null) {
      refusal.value = messageOf(error);
    } else {
      toast(`You are signed in as before, since ${messageOf(error)}`, "warn");
    }
  }
  isSigningIn.value = false;
}

export function signOut(): Promise<void> {
  return attempt(async () => {
    await request("DELETE", "/session");
    keepSession(null);
  });
}

export function SignIn() {
  return (
    <main class="sign-in card stack">
      <Logo />
      <h1>{isSigningIn.value ? "Signing in…" : "Sign in"}</h1>
      {!isSigningIn.value && (
        <>
          {refusal.value !== null && <Notice tone="warn">{refusal.value}</Notice>}
          {!navigator.cookieEnabled && <Notice tone="bad">Allow cookies for this address.</Notice>}
          <p class="muted">Run this in a terminal, and open the link that it prints.</p>
          <CommandLine command="corq dashboard" />
        </>
      )}
    </main>
  );
}

void signInFromLink();
addEventListener("hashchange", () => void signInFromLink());
