import type { Api } from "../../api/types";
import { commandText, text } from "../../ui/format";

/** A value of a job file, for a field or for reading. */
export function optionText(value: unknown): string {
  if (value == null) {
    return "";
  }
  if (typeof value === "string" || (typeof value === "object" && "base64" in value)) {
    return text(value as Api["Bytes"]);
  }
  return JSON.stringify(value);
}

/** A shell's script stands as it is. */
export function scriptText(command: unknown): string {
  const words = (command ?? []) as Api["Bytes"][];
  const isScript = words.length === 3 && words[0] === "sh" && words[1] === "-c";
  return isScript ? text(words[2]) : commandText(words);
}

/** `a100:2` or `2`. */
export function gpusIn(value: unknown): { type: string; count: string } {
  const [count = "", type = ""] = optionText(value).split(":").reverse();
  return { type, count };
}
