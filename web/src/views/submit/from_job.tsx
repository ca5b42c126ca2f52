import { useCaller } from "../../api/caller";
import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { Loaded } from "../../ui/feedback";
import { commandText } from "../../ui/format";
import { SECRET_PREFIX, type Values } from "./draft";
import { ARGUMENTS, COMMAND, type FieldSpec, FOLDED, LIMITS } from "./fields";
import { JobForm } from "./job_form";
import { Kept } from "./kept";
import { gpusIn, optionText, scriptText } from "./option_text";
import { fieldForParameter, PARAM_PREFIX, withPlainCommas } from "./parameters";

type Original = Api["Original"];

/** The options that a field shows. One adds to the original's dependencies, and cannot drop them. */
const EDITABLE = [
  ...["name", "team", "workdir", "image", "minimize", "maximize"],
  ...[...LIMITS, ...FOLDED.flatMap((section) => section.fields)].map((field) => field.key),
].filter((key) => !key.startsWith("after"));

const SHOWN = [...EDITABLE, "command", "gpus", "param", "env", "literal", "snapshot"];

function paramsOf({ options }: Original): [string, string][] {
  const params = Object.entries((options.param ?? {}) as Record<string, [string]>);
  return params.map(([name, [value]]) => [PARAM_PREFIX + name, value]);
}

function initialValues(original: Original, parameters: FieldSpec[]): Values {
  const { options } = original;
  const gpus = gpusIn(options.gpus);
  const values: Values = {
    gpus: gpus.count,
    gpu_type: gpus.type,
    command: options.template
      ? commandText((options.command ?? []) as Api["Bytes"][])
      : scriptText(options.command),
  };
  for (const key of EDITABLE.filter((key) => key in options && key !== "env")) {
    const entries = [options[key]].flat().map(optionText);
    values[key] = entries.filter((entry) => entry !== "none").join("\n") || "none";
  }
  for (const [key, value] of paramsOf(original)) {
    const isLiteral = parameters.find((field) => field.key === key)?.isLiteral;
    values[key] = isLiteral ? value : withPlainCommas(value);
  }
  return values;
}

function parametersOf(original: Original, template: Api["Template"] | undefined): FieldSpec[] {
  if (!template) {
    const hint = "Several values, as in a,b, make a sweep";
    return paramsOf(original).map(([key]) => ({
      key,
      label: key.slice(PARAM_PREFIX.length),
      hint,
    }));
  }
  return template.parameters.map(fieldForParameter).map((field) => {
    const isKept = field.key.startsWith(SECRET_PREFIX) && original.secrets.length > 0;
    return isKept ? { ...field, example: "as before" } : field;
  });
}

function LikeForm({ id, original }: { id: string; original: Original }) {
  const isOwn = useCaller().me.name === original.user;
  const versioned = optionText(original.options.template);
  const [name = "", version] = versioned.split("@");
  const template = useApi<Api["Template"]>(
    version ? `/templates/${encodeURIComponent(name)}?version=${version}` : null,
    { on: [] },
  );
  const parameters = parametersOf(original, template.data);
  const form = (
    <JobForm
      draft={`like ${id}`}
      command={{ ...(name ? ARGUMENTS : COMMAND), example: "as before" }}
      parameters={parameters}
      fixed={{ like: id }}
      initial={initialValues(original, parameters)}
      hasEnvironment={isOwn}
    >
      <Kept original={original} isOwn={isOwn} shown={SHOWN} />
    </JobForm>
  );
  return version ? <Loaded answer={template}>{() => form}</Loaded> : form;
}

/** Only the changes are sent, so what the page may not see stays as it was. */
export function FromJob({ id }: { id: string }) {
  const answer = useApi<Original>(`/jobs/${id}/submission`, { on: [] });
  return <Loaded answer={answer}>{(original) => <LikeForm id={id} original={original} />}</Loaded>;
}
