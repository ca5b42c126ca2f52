import type { Choice } from "../../ui/fields";

/** How an option is asked for. Whether its value will do is for the server to say. */
export interface FieldSpec {
  /** The option's key, or `param.NAME`, or `secret.NAME`. */
  key: string;
  label: string;
  hint?: string;
  example?: string;
  /** By default a line of text. `lines` has one value a line, and `off` is a switch that says no. */
  kind?: "lines" | "switch" | "off" | "script" | "arguments";
  choices?: Choice<string>[];
  slider?: { min: number; max: number };
  /** What takes an earlier job's value away. */
  cleared?: string;
  /** A comma in it makes no sweep. */
  isLiteral?: boolean;
  isRequired?: boolean;
}

export interface Section {
  title: string;
  fields: FieldSpec[];
}

export const COMMAND: FieldSpec = {
  key: "command",
  label: "Command",
  kind: "script",
  example: "python train.py --epochs 10",
  hint: "With pipes, variables or several lines, sh runs it.",
};

export const ARGUMENTS: FieldSpec = {
  key: "command",
  label: "Further arguments",
  kind: "arguments",
  hint: "They follow the template's command.",
};

export const NAME: FieldSpec = { key: "name", label: "Name", cleared: "" };
export const FOLDER: FieldSpec = { key: "workdir", label: "Folder", example: "~", cleared: "~" };
export const IMAGE: FieldSpec = {
  key: "image",
  label: "Image",
  example: "none",
  hint: "Such as pytorch/pytorch:latest",
  cleared: "none",
};

export const GPUS: FieldSpec = {
  key: "gpus",
  label: "GPUs",
  example: "0",
  hint: "0.25 shares a card",
  cleared: "0",
};

export const LIMITS: FieldSpec[] = [
  { key: "cpus", label: "CPUs", example: "1", cleared: "1" },
  { key: "memory", label: "Memory", example: "none", hint: "Such as 64G", cleared: "none" },
  { key: "time", label: "Time limit", example: "none", hint: "Such as 1h30m", cleared: "none" },
];

export const NO_SNAPSHOT: FieldSpec = {
  key: "snapshot",
  label: "Run from the folder itself, without a snapshot",
  kind: "off",
};

export const FOLDED: Section[] = [
  {
    title: "Scheduling",
    fields: [
      { key: "priority", label: "Priority", hint: "The larger goes first", cleared: "100" },
      { key: "retries", label: "Retries", hint: "After a failure", cleared: "0" },
      { key: "replicas", label: "Replicas", hint: "Copies that start together", cleared: "1" },
      { key: "after", label: "After success of", hint: "Such as 12,e7" },
      { key: "after_any", label: "After any end of" },
      { key: "begin", label: "Earliest start", hint: "Such as 2h or 18:00", cleared: "none" },
      {
        key: "preemptible",
        label: "Preemptible: borrow idle GPUs, and make way when they are needed",
        kind: "switch",
      },
    ],
  },
  {
    title: "Variables, workspaces and ports",
    fields: [
      { key: "env", label: "Variables", kind: "lines", hint: "NAME=VALUE, one a line" },
      {
        key: "mount",
        label: "Workspaces",
        kind: "lines",
        hint: "Such as data:ro, one a line",
        cleared: "none",
      },
      {
        key: "port",
        label: "Ports",
        kind: "lines",
        hint: "Such as http=auto, one a line",
        cleared: "none",
      },
      { key: "service", label: "Service: restart it whenever it ends", kind: "switch" },
    ],
  },
  {
    title: "Notifications and project",
    fields: [
      { key: "notify", label: "Notify on", hint: "Such as start,fail,end", cleared: "none" },
      { key: "project", label: "Project", hint: "What usage counts it for", cleared: "none" },
    ],
  },
];

export const SWEEP_PARAMETERS: FieldSpec = {
  key: "param",
  label: "Parameters",
  kind: "lines",
  hint: "One a line, such as lr=0.1,0.01 or seed=1..5. Write {{lr}} in the command.",
};

export const SWEEP: FieldSpec[] = [
  { key: "array", label: "Array", hint: "Such as 0-99, for {{index}}" },
  { key: "samples", label: "Samples", hint: "In place of the whole grid" },
  { key: "parallel", label: "Parallel", hint: "The most that run at once" },
  { key: "deadline", label: "Deadline", hint: "Such as 8h or 09:00" },
  { key: "minimize", label: "Minimize", hint: "A reported value, such as loss" },
  { key: "maximize", label: "Maximize", hint: "Or one such as accuracy" },
];
