import type { Api } from "../../api/types";
import { durationInput } from "../../ui/format";
import { durationOrNull, type Form, groupIn, orNull, switched, switchesFor } from "./form";

export const AMOUNTS = ["quota", "user_limit", "approve_above"] as const;
export const TIMES = ["max_time", "max_grace", "min_run_time", "idle_warn", "idle_stop"] as const;
export const PEOPLE = ["members", "groups", "admins"] as const;
export const PRIVILEGES = ["host_network", "host_ipc", "privileged"] as const;

/** The server gives a new team this. */
const USUAL_MAX_GRACE = 600;

type Texts = Record<"name" | (typeof TIMES)[number] | (typeof PEOPLE)[number], string>;

/** Amounts are under keys such as `quota.a100`, and privileges under `allow.host_ipc`. */
export type TeamValues = Texts & { borrow: boolean } & Record<string, string | boolean>;

export function valuesOf(team: Api["Team"] | undefined): TeamValues {
  const amounts = AMOUNTS.flatMap((key) =>
    Object.entries(team?.[key] ?? {}).map(([type, count]) => [`${key}.${type}`, String(count)]),
  );
  const times = TIMES.map((key) => [key, durationInput(team?.[key])]);
  const people = PEOPLE.map((key) => [key, team?.[key].join(", ") ?? ""]);
  return {
    ...(Object.fromEntries([...amounts, ...times, ...people]) as Texts),
    ...switchesFor("allow", PRIVILEGES, team?.privileges ?? []),
    ...(!team && { max_grace: durationInput(USUAL_MAX_GRACE) }),
    name: team?.name ?? "",
    borrow: team?.borrow ?? true,
  };
}

/** A name may hold a space, as some groups' do. */
function namesIn(typed: string): string[] {
  return typed
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
}

/** The body of the PATCH. */
export function changesIn({ first, values, edited }: Form<TeamValues>): Record<string, unknown> {
  const changes: Record<string, unknown> = {
    borrow: edited.borrow,
    allow: switched(edited, "allow", true),
    disallow: switched(edited, "allow", false),
  };
  for (const key of AMOUNTS) {
    const amounts = groupIn(edited, key).map(([type, count]) => [type, orNull(String(count))]);
    changes[key] = Object.fromEntries(amounts);
  }
  for (const key of TIMES) {
    changes[key] = durationOrNull(key, edited[key]);
  }
  for (const key of PEOPLE) {
    const before = namesIn(first[key]);
    const after = namesIn(values[key]);
    changes[`add_${key}`] = after.filter((name) => !before.includes(name));
    changes[`remove_${key}`] = before.filter((name) => !after.includes(name));
  }
  return changes;
}
