import { downloadUrl, getJson, type Query, request, withQuery } from "../../../api/request";
import { withStream } from "../../../api/streams";
import type { Api } from "../../../api/types";

/** Beyond this, it is cheaper to ask for the size again than to receive all that was written. */
const MOST_BYTES_WATCHED = 1 << 20;

/** A stream says nothing of a file that is cut short or deleted, but a new one does. */
const LONGEST_SILENCE_MS = 10_000;

function sizeIn(response: Response): number {
  return Number(response.headers.get("Corq-Size"));
}

/** The server's side of one replica's log in one attempt. */
export class LogSource {
  /** Between one `watch` and the next. */
  readonly restMs: number = 500;
  private readonly route: string;
  private readonly which: Query;

  constructor(job: number, attempt: number, replica: number) {
    this.route = `/jobs/${job}/logs`;
    this.which = { attempt, replica };
  }

  downloadUrl(): string {
    return downloadUrl(this.route, { ...this.which, download: true });
  }

  async read(offset: number, length: number, signal: AbortSignal) {
    const response = await this.get({ offset, length }, signal);
    return { bytes: new Uint8Array(await response.arrayBuffer()), size: sizeIn(response) };
  }

  search(text: string, offset: number, backward: boolean, signal: AbortSignal) {
    const query = { ...this.which, text, offset, backward };
    return getJson<Api["LogSearch"]>(withQuery(`${this.route}/search`, query), signal);
  }

  /**
   * Tells the size, and each new one. Returns true when the log has ended, and false to be called again.
   * What is shown comes from `read` alone, so a broken stream can neither lose nor repeat a line.
   */
  watch(onSize: (size: number) => void, signal: AbortSignal): Promise<boolean> {
    return withStream(async (mayStay) => {
      if (mayStay) {
        return this.listen(onSize, signal);
      }
      onSize(sizeIn(await this.get({ length: 0 }, signal)));
      return false;
    });
  }

  private async listen(onSize: (size: number) => void, signal: AbortSignal): Promise<boolean> {
    const response = await this.get({ tail: 0, follow: true }, signal);
    const sizeAtFirst = sizeIn(response);
    const reader = response.body?.getReader();
    let isSilent = false;
    for (let received = 0; received < MOST_BYTES_WATCHED;) {
      onSize(sizeAtFirst + received);
      const patience = setTimeout(() => {
        isSilent = true;
        void reader?.cancel();
      }, LONGEST_SILENCE_MS);
      const piece = await reader?.read().finally(() => clearTimeout(patience));
      if (!piece?.value) {
        return !isSilent;
      }
      received += piece.value.length;
    }
    await reader?.cancel();
    return false;
  }

  private get(query: Query, signal: AbortSignal): Promise<Response> {
    return request("GET", withQuery(this.route, { ...this.which, ...query }), { signal });
  }
}

/** Holds no stream, for a page that is often open in several windows: browsers allow six. */
export class PolledLogSource extends LogSource {
  override readonly restMs = 1_000;

  override async watch(onSize: (size: number) => void, signal: AbortSignal): Promise<boolean> {
    onSize((await this.read(0, 0, signal)).size);
    return false;
  }
}
