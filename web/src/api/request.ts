import { forgetSession, sessionKey } from "./session";
import type { Api } from "./types";

const ROOT = "/api/v1";

export type Query = Record<string, string | number | boolean | null | undefined>;

export interface RequestOptions {
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** The server's refusal, or with status 0, its silence. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly problem?: Api["Problem"],
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Leaves out the parameters that are empty or false. */
export function withQuery(path: string, query: Query): string {
  const parts = Object.entries(query)
    .filter(([, value]) => value != null && value !== "" && value !== false)
    .map(([name, value]) => `${encodeURIComponent(name)}=${encodeURIComponent(String(value))}`);
  return parts.length > 0 ? `${path}?${parts.join("&")}` : path;
}

/** For a link, which cannot send the session's key as a header. */
export function downloadUrl(path: string, query: Query = {}): string {
  return withQuery(ROOT + path, { ...query, session_key: sessionKey.value });
}

async function refusalIn(response: Response): Promise<ApiError> {
  const problem = (await response.json().catch(() => undefined)) as Api["Problem"] | undefined;
  const message = problem?.detail ?? `the server answered with status ${response.status}`;
  return new ApiError(response.status, message, problem);
}

/** Asks a route under /api/v1, and throws an ApiError unless it succeeds. */
export async function request(
  method: "GET" | "POST" | "PATCH" | "DELETE",
  path: string,
  { body, headers, signal }: RequestOptions = {},
): Promise<Response> {
  const key = sessionKey.peek();
  let response: Response;
  try {
    response = await fetch(ROOT + path, {
      method,
      signal,
      cache: "no-store",
      body: body === undefined ? undefined : JSON.stringify(body),
      headers: {
        ...(key !== null && { "Corq-Session-Key": key }),
        ...(body !== undefined && { "Content-Type": "application/json" }),
        ...headers,
      },
    });
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(0, "the server does not answer");
  }
  if (response.ok) {
    return response;
  }
  const error = await refusalIn(response);
  if (error.status === 401 && path !== "/session" && key === sessionKey.peek()) {
    forgetSession(error.message);
  }
  throw error;
}

export async function getJson<T>(path: string, signal?: AbortSignal): Promise<T> {
  const response = await request("GET", path, { signal });
  return (await response.json()) as T;
}
