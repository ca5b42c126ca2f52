/** A browser has six connections to a server for all of its windows, and requests need some. */
const MOST_STREAMS = 4;
const POLL_MS = 2_000;

/**
 * Runs what reads a stream. If the browser's windows hold too many, `mayStay` is false: it must
 * hang up after the first news, and this returns when it is time to ask again.
 */
export async function withStream<T>(read: (mayStay: boolean) => Promise<T>, slot = 0): Promise<T> {
  // Only TLS and loopback have locks.
  if (!isSecureContext) {
    return read(true);
  }
  if (slot === MOST_STREAMS) {
    const result = await read(false);
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    return result;
  }
  return await navigator.locks.request(`corq.stream.${slot}`, { ifAvailable: true }, (lock) =>
    lock ? read(true) : withStream(read, slot + 1),
  );
}
