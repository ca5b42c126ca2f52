import { toast } from "../ui/toasts";
import { messageOf, request, type RequestOptions } from "./request";
import { refreshAll } from "./use_api";

/** Sends a change, shows the server's warning if it has one, and refreshes the views. */
export async function change<T = unknown>(
  method: "POST" | "PATCH" | "DELETE",
  path: string,
  body?: unknown,
  options: RequestOptions = {},
): Promise<T> {
  const response = await request(method, path, { ...options, body });
  const warning = warningIn(response.headers);
  if (warning) {
    toast(warning, "warn");
  }
  refreshAll();
  return (await response.json()) as T;
}

/** A header reaches a script as Latin-1, and the server writes UTF-8. */
export function warningIn(headers: Headers | undefined): string {
  const bytes = Uint8Array.from(headers?.get("Corq-Warning") ?? "", (char) => char.charCodeAt(0));
  return new TextDecoder().decode(bytes);
}

/** Runs an action that has no form to show its error in, and says how it went. */
export async function attempt(action: () => Promise<unknown>, success?: string): Promise<void> {
  try {
    await action();
    if (success) {
      toast(success, "good");
    }
  } catch (error) {
    toast(messageOf(error), "bad");
  }
}
