import type { Api } from "../../api/types";
import { spaced, text } from "../../ui/format";
import { Card, Fact, Facts } from "../../ui/layout";
import { optionText, scriptText } from "./option_text";

interface KeptProps {
  original: Api["Original"];
  isOwn: boolean;
  /** The options that the form shows. */
  shown: string[];
}

/** As a job file has it, on one line. */
function flowText(value: unknown): string {
  if (Array.isArray(value)) {
    return `[${value.map(flowText).join(", ")}]`;
  }
  return isMap(value) ? `{${entryTexts(value).join(", ")}}` : optionText(value);
}

function isMap(value: unknown): value is object {
  return (
    typeof value === "object" && value !== null && !Array.isArray(value) && !("base64" in value)
  );
}

function entryTexts(map: object): string[] {
  return Object.entries(map).map(([key, value]) => `${key}: ${flowText(value)}`);
}

function keptText(key: string, value: unknown): string {
  if (["pre", "tasks", "post"].includes(key)) {
    return (value as { command: unknown }[]).map((step) => scriptText(step.command)).join("\n");
  }
  return isMap(value) ? entryTexts(value).join("\n") : flowText(value);
}

/** What the new job gets besides that which the fields show. */
export function Kept({ original, isOwn, shown }: KeptProps) {
  const others = Object.entries(original.options).filter(([key]) => !shown.includes(key));
  return (
    <Card title="Kept from the original">
      <Facts>
        <Fact label="environment">
          {isOwn
            ? "As it was, with its PATH and umask"
            : `None: its folder, environment, variables and secrets are ${original.user}'s`}
        </Fact>
        <Fact label="variables">{original.variables.map(text).join(", ")}</Fact>
        <Fact label="secrets">{original.secrets.join(", ")}</Fact>
        {others.map(([key, value]) => (
          <Fact key={key} label={key === "array" ? "index" : spaced(key)}>
            <code class="submit-command">{keptText(key, value)}</code>
          </Fact>
        ))}
      </Facts>
    </Card>
  );
}
