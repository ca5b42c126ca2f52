import type { ComponentChildren } from "preact";

import type { Values } from "./draft";
import {
  type FieldSpec,
  FOLDED,
  FOLDER,
  GPUS,
  IMAGE,
  LIMITS,
  NAME,
  SWEEP,
  SWEEP_PARAMETERS,
} from "./fields";
import { SubmitForm } from "./form";
import type { Options } from "./options";
import { useEnvironmentField, useGpuTypeField, useTeamField } from "./use_places";

interface JobFormProps {
  draft: string;
  command: FieldSpec;
  parameters?: FieldSpec[];
  fixed?: Options;
  initial?: Values;
  usual?: Record<string, unknown>;
  /** It is like a job of the user's own, whose environment it gets. */
  hasEnvironment?: boolean;
  children?: ComponentChildren;
}

/** All the fields of one job or sweep, the common ones first. */
export function JobForm(props: JobFormProps) {
  const { draft, command, parameters = [], fixed, initial, hasEnvironment, children } = props;
  const team = useTeamField();
  const gpuType = useGpuTypeField();
  const environment = useEnvironmentField();
  const place = [FOLDER, IMAGE, ...(hasEnvironment ? [] : [environment])];
  const open = [
    { title: "Parameters", fields: parameters },
    { title: "Job", fields: [command, NAME, ...team.fields] },
    { title: "Resources", fields: [GPUS, gpuType, ...LIMITS] },
    { title: "Where it runs", fields: place },
  ];
  const sweep = { title: "Sweep", fields: fixed?.template ? SWEEP : [SWEEP_PARAMETERS, ...SWEEP] };
  return (
    <SubmitForm
      draft={draft}
      open={open.filter((section) => section.fields.length > 0)}
      folded={[sweep, ...FOLDED]}
      fixed={fixed}
      initial={initial}
      usual={props.usual}
      preset={initial?.team ? {} : team.preset}
      head={() => children}
    />
  );
}
