import { shellWord } from "../../ui/format";
import type { Options } from "./options";

const LONGEST_LINE = 46;

function flag(key: string, value: string | boolean): string {
  const name = `--${key.replaceAll("_", "-")}`;
  if (typeof value === "boolean") {
    return value ? name : `${name}=false`;
  }
  return `${name}${value.startsWith("-") ? "=" : " "}${shellWord(value)}`;
}

/** The variables that the command takes its secrets from. */
export function secretNames({ secret }: Options): string[] {
  return Array.isArray(secret) ? secret.map((entry) => entry.slice(0, entry.indexOf("="))) : [];
}

/** The `corq submit` that queues the same. It names secrets, and never holds their values. */
export function shellCommand(options: Options): string {
  const { command, ...flags }: Options = { ...options, secret: secretNames(options) };
  const parts = Object.entries(flags).flatMap(([key, option]) =>
    [option].flat().map((value) => flag(key, value)),
  );
  if (Array.isArray(command)) {
    parts.push(`-- ${command.map(shellWord).join(" ")}`);
  }

  const lines = ["corq submit"];
  for (const part of parts) {
    const joined = `${lines.at(-1)} ${part}`;
    if (joined.length > LONGEST_LINE) {
      lines.push(`  ${part}`);
    } else {
      lines[lines.length - 1] = joined;
    }
  }
  return lines.join(" \\\n");
}
