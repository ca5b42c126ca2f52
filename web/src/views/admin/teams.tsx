import { Fragment } from "preact";

import { useCaller } from "../../api/caller";
import { change } from "../../api/change";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { TeamName } from "../../ui/badges";
import { teamColor } from "../../ui/colors";
import { CommandLine } from "../../ui/command_line";
import { Empty, Loaded } from "../../ui/feedback";
import { duration, NOTHING, number, spaced } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Meter } from "../../ui/meter";
import { Destroy, Opener } from "./opener";
import { Search, SearchedList } from "./searched_list";
import { TeamDialog } from "./team_dialog";

type Team = Api["Team"];

const MOST_NAMES = 12;

function Quotas({ team }: { team: Team }) {
  const color = teamColor(useCaller().teams, team.name);
  const uses = team.gpus.filter((use) => use.quota + use.used + use.borrowed > 0);
  if (uses.length === 0) {
    return <span class="muted">no quota</span>;
  }
  return (
    <div class="admin-quotas">
      {uses.map(({ type, quota, used, borrowed }) => (
        <Fragment key={type}>
          <span>{type}</span>
          <Meter
            label={`${number(used)} of ${number(quota)} ${type} in use`}
            total={Math.max(quota, used)}
            parts={[{ value: used, color }]}
          />
          <span>
            {number(used)} / {number(quota)}
            {borrowed > 0 && <span class="muted"> + {number(borrowed)} borrowed</span>}
          </span>
        </Fragment>
      ))}
    </div>
  );
}

function peopleOf({ members, groups }: Team): string {
  const names = [...groups.map((group) => `group ${group}`), ...members];
  const rest = names.length > MOST_NAMES ? ` and ${number(names.length - MOST_NAMES)} more` : "";
  return names.slice(0, MOST_NAMES).join(", ") + rest || NOTHING;
}

function amounts(byType: Api["GpusByType"]): string {
  return Object.entries(byType)
    .map(([type, count]) => `${number(count)} ${type === "any" ? "in all" : type}`)
    .join(", ");
}

function Rules({ team }: { team: Team }) {
  const time = (seconds: number | null) => (seconds === null ? "" : duration(seconds));
  const rules = Object.entries({
    "Per user": amounts(team.user_limit),
    "Approval above": amounts(team.approve_above),
    Borrows: team.borrow ? "" : "never",
    "Max. time": time(team.max_time),
    "Max. grace": time(team.max_grace),
    "Min. run time": time(team.min_run_time),
    "Idle warning": time(team.idle_warn),
    "Idle stop": time(team.idle_stop),
    Containers: team.privileges.map(spaced).join(", "),
    "Usage seen by": team.admins.join(", "),
  }).filter(([, value]) => value);
  return (
    <ul class="admin-lines">
      {rules.map(([label, value]) => (
        <li key={label}>
          <span class="muted">{label}</span> {value}
        </li>
      ))}
    </ul>
  );
}

function Actions({ team }: { team: Team }) {
  const subject = `team ${team.name}`;
  const remove = () => change("DELETE", `/teams/${encodeURIComponent(team.name)}`);
  return (
    <>
      <Opener label="Edit" subject={subject}>
        {(close) => <TeamDialog team={team} onClose={close} />}
      </Opener>
      <Destroy label="Remove" subject={subject} onConfirm={remove}>
        All of its unfinished jobs are cancelled, also those that run.
      </Destroy>
    </>
  );
}

export function Teams() {
  const { me } = useCaller();
  // The caller's copy is renewed too seldom to edit from.
  const answer = useApi<Team[]>("/teams");
  // On a phone an admin needs the room for the buttons, and has the details under Edit.
  const detail = me.admin ? "prose wide-only" : "prose";
  const toolbar = (
    <>
      <Search label="Find a team or a member" />
      {me.admin && <Opener label="New team">{(close) => <TeamDialog onClose={close} />}</Opener>}
    </>
  );
  return (
    <Card actions={toolbar} flush>
      <Loaded answer={answer}>
        {(teams) =>
          teams.length === 0 ? (
            <Empty title="There are no teams">
              <p>
                Everybody shares all GPUs. Once there is a team, only members of one can submit.
              </p>
              {me.admin && <CommandLine command="corq team set vision --quota 4 --member ada" />}
            </Empty>
          ) : (
            <SearchedList
              label="Teams"
              rows={teams}
              rowKey={(team) => team.name}
              wordsOf={(team) => [team.name, ...team.members, ...team.groups]}
              columns={[
                { title: "Team", cell: (team) => <TeamName name={team.name} /> },
                {
                  title: "Used of quota",
                  class: "admin-whole",
                  cell: (team) => <Quotas team={team} />,
                },
                { title: "Members", class: detail, cell: peopleOf },
                { title: "Rules", class: detail, cell: (team) => <Rules team={team} /> },
                me.admin && {
                  title: "Actions",
                  class: "buttons",
                  cell: (team) => <Actions team={team} />,
                },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}
