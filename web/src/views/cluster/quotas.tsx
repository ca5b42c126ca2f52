import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { href } from "../../shell/location";
import { TeamName } from "../../ui/badges";
import { teamColor } from "../../ui/colors";
import { CommandLine } from "../../ui/command_line";
import { Empty } from "../../ui/feedback";
import { number } from "../../ui/format";
import { Card } from "../../ui/layout";
import { type Column, Table } from "../../ui/table";

type Use = Api["Team"]["gpus"][number];

interface Row {
  team: string;
  /** Missing for a team that has no quota and holds nothing. */
  use?: Use;
  isFirst: boolean;
}

/** The track is the quota, so what goes beyond it stands out. All bars have one scale. */
function QuotaBar({ use, color, scale }: { use: Use; color: string; scale: number }) {
  const width = (gpus: number) => `${(100 * gpus) / scale}%`;
  const label = `${use.used} used of a quota of ${use.quota}, ${use.borrowed} borrowed, ${use.unavailable} out of service`;
  return (
    <div class="quota-bar" role="img" aria-label={label} title={label} style={{ "--color": color }}>
      {use.quota > 0 && <span class="quota" style={{ width: width(use.quota) }} />}
      <span class="gpu-part" style={{ width: width(use.used) }} />
      <span class="gpu-part borrowed" style={{ width: width(use.borrowed) }} />
    </div>
  );
}

function rowsOf({ name: team, gpus }: Api["Team"]): Row[] {
  const uses = gpus.length > 0 ? gpus : [undefined];
  return uses.map((use, index) => ({ team, use, isFirst: index === 0 }));
}

export function Quotas({ type }: { type: string }) {
  const { teams, me } = useCaller();
  if (teams.length === 0) {
    return (
      <Card title="Teams" flush>
        <Empty title="There are no teams">
          <p>Anybody may use any GPU. An admin can give each team a quota.</p>
          {me.admin && <CommandLine command={`corq team set vision --quota ${type}=1`} />}
        </Empty>
      </Card>
    );
  }
  const uses = teams.flatMap((team) => team.gpus);
  const scale = Math.max(1, ...uses.map((use) => Math.max(use.quota, use.used + use.borrowed)));
  const columns: Column<Row>[] = [
    {
      title: "Team",
      cell: ({ team, isFirst }) =>
        isFirst ? (
          <a href={href("/jobs", { team })}>
            <TeamName name={team} />
          </a>
        ) : (
          <span class="visually-hidden">{team}</span>
        ),
    },
    { title: "Type", class: "muted", cell: ({ use }) => use?.type },
    {
      title: "Use",
      head: <span class="visually-hidden">Use</span>,
      class: "quota-cell wide-only",
      cell: ({ team, use }) =>
        use && <QuotaBar use={use} color={teamColor(teams, team)} scale={scale} />,
    },
    {
      title: "Used / quota",
      class: "number",
      cell: ({ use }) => `${number(use?.used ?? 0)} / ${number(use?.quota ?? 0)}`,
    },
    { title: "Borrowed", class: "number", cell: ({ use }) => number(use?.borrowed ?? 0) },
  ];
  return (
    <Card title="Teams" flush>
      <div class="cluster-quotas">
        <Table
          label="Quotas"
          columns={columns}
          rows={teams.flatMap(rowsOf)}
          rowKey={({ team, use }) => `${team} ${use?.type}`}
        />
      </div>
    </Card>
  );
}
