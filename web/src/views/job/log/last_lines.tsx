import { useEffect, useState } from "preact/hooks";

import { connection } from "../../../api/live";
import { lineElements } from "./lines";
import { type Row, splitRows } from "./rows";
import { LogSource } from "./source";

const LINES = 12;
const BYTES = 16 << 10;

async function lastRows(source: LogSource, signal: AbortSignal): Promise<Row[]> {
  const { size } = await source.read(0, 0, signal);
  const start = Math.max(size - BYTES, 0);
  const { bytes } = await source.read(start, BYTES, signal);
  return splitRows(bytes, start).slice(-LINES);
}

/** The end of a log that has ended, or nothing if there is none. The Logs tab says why. */
export function LastLines(which: { job: number; attempt: number; replica: number }) {
  const { job, attempt, replica } = which;
  const [rows, setRows] = useState<Row[]>([]);
  const isConnected = connection.value !== "lost";
  useEffect(() => {
    const stop = new AbortController();
    if (isConnected) {
      lastRows(new LogSource(job, attempt, replica), stop.signal).then(setRows, () => undefined);
    }
    return () => stop.abort();
  }, [job, attempt, replica, isConnected]);

  return rows.length === 0 ? null : (
    <div class="log-end" role="group" aria-label="The log's last lines" tabIndex={0}>
      <div class="log-lines">{lineElements(rows)}</div>
    </div>
  );
}
