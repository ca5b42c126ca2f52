import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { Badge } from "../../ui/badges";
import { CommandLine } from "../../ui/command_line";
import { commandText, NOTHING } from "../../ui/format";
import { ShortTable } from "./short_list";

const TONES = { pending: "warn", ready: "good", ended: "neutral" } as const;

function isLoopback(host: string): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(host);
}

/** Only for a port that is known to speak HTTP, at a host that can be the browser's to reach. */
function speaksHttp(job: Api["Job"], name: string, host: string): boolean {
  return (
    (name === "http" || name === job.health_check?.port) &&
    /^([a-z\d][a-z\d.-]*|\[[\da-f:]+\])$/i.test(host) &&
    (!isLoopback(host) || isLoopback(location.hostname))
  );
}

function Address({ job, endpoint }: { job: Api["Job"]; endpoint: Api["Endpoint"] }) {
  const { name, address, port, state } = endpoint;
  const isOwn = useCaller().me.name === job.user;
  if (address === null || port === null) {
    return <>{port === null ? NOTHING : `port ${port}`}</>;
  }
  const host = address.includes(":") ? `[${address}]` : address;
  const place = `${host}:${port}`;
  return isOwn && state === "ready" && speaksHttp(job, name, host) ? (
    <a href={`http://${place}/`} target="_blank" rel="noreferrer">
      {place}
    </a>
  ) : (
    <>{place}</>
  );
}

export function Endpoints({ job }: { job: Api["Job"] }) {
  const isOwn = useCaller().me.name === job.user;
  return (
    <ShortTable
      title="Endpoints"
      rows={job.endpoints}
      rowKey={({ name }) => name}
      columns={[
        { title: "Name", cell: ({ name }) => name },
        { title: "State", cell: ({ state }) => <Badge tone={TONES[state]}>{state}</Badge> },
        { title: "Address", class: "mono", cell: (one) => <Address job={job} endpoint={one} /> },
        isOwn &&
          job.endpoints.some(({ state }) => state !== "ended") && {
            title: "To reach it from your machine",
            class: "prose",
            cell: ({ name }) => (
              <CommandLine command={commandText(["corq", "forward", String(job.id), name])} />
            ),
          },
      ]}
    />
  );
}
