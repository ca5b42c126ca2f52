import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

import type { Api } from "../../api/types";
import { Card } from "../../ui/layout";
import { fieldBlamed, messageBeside } from "./blame";
import { setTyped, typedInto, type Values } from "./draft";
import { type FieldSpec, NO_SNAPSHOT, type Section } from "./fields";
import { Fold } from "./fold";
import { OptionField } from "./option_field";
import { gpusIn, optionText } from "./option_text";
import { type Options, optionsFrom } from "./options";
import { type Submission, useSubmission } from "./use_submission";
import { Verdict } from "./verdict";

interface FormProps {
  /** The name under which what is typed is kept. */
  draft: string;
  open: Section[];
  folded?: Section[];
  /** Options that no field changes, such as the template. */
  fixed?: Options;
  /** What the fields start with, and the server has without being told. */
  initial?: Values;
  /** Likewise, but it must be told. */
  preset?: Values;
  /** What holds for an empty field, until a dry run has told. */
  usual?: Record<string, unknown>;
  uploads?: Pick<Api["WrittenSubmission"], "file" | "attachments">;
  /** What the user is to do first. While it is given, no refusal is news. */
  firstStep?: string;
  /** Stands above the fields, and is given the refusal that none of them is to blame for. */
  head?: (error: string | undefined) => ComponentChildren;
  onQueued?: () => void;
}

const SHOWS_DEFAULT = [
  "cpus",
  "memory",
  "time",
  "workdir",
  "image",
  "priority",
  "retries",
  "replicas",
];

function usualValue(key: string, job: Record<string, unknown>): string {
  if (key === "gpus") {
    return gpusIn(job.gpus).count;
  }
  return SHOWS_DEFAULT.includes(key) ? optionText(job[key]) : "";
}

/** A shell would start from its own folder, and the server starts from the user's home. */
function folderFlag(options: Options, { preview, refusal, isChecking }: Submission): Options {
  const isSettled = !refusal && !isChecking;
  const hasOneFolder = preview?.kind === "job" || preview?.kind === "sweep";
  const isKnown = hasOneFolder && (isSettled || options.workdir === undefined);
  return isKnown ? { workdir: optionText(preview.first_job.workdir) } : {};
}

export function SubmitForm(props: FormProps) {
  const { draft, open, folded = [], fixed, initial = {}, preset, uploads, head } = props;
  const typed = typedInto(draft);
  const values = { ...initial, ...preset, ...typed };
  const fields = [...[...open, ...folded].flatMap((section) => section.fields), NO_SNAPSHOT];
  const { environment_of: lender, ...own } = optionsFrom(
    fields,
    values,
    initial,
    gpusIn(props.usual?.gpus).count,
  );
  const options = { ...fixed, ...own };
  const body = { options, ...uploads, environment_of: lender as string | undefined };
  const submission = useSubmission(body, () => {
    setTyped(draft, {});
    props.onQueued?.();
  });
  const { refusal, failures } = submission;

  // A field that is only yet to be filled in is no error, until the user tries to submit.
  const blamed = fieldBlamed(refusal, fields);
  const isNeeded = blamed?.isRequired === true || blamed?.kind === "script";
  const isYetToFill = props.firstStep !== undefined || (isNeeded && !values[blamed.key]);
  const isError = refusal !== undefined && (failures > 0 || !isYetToFill);
  const faulty = isError ? blamed : undefined;

  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (failures > 0) {
      const note = form.current?.querySelector(".field-note.error");
      note?.parentElement?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    }
  }, [failures]);

  const draw = (shown: FieldSpec[]) => (
    <div class="submit-options">
      {shown.map((field) => (
        <OptionField
          key={field.key}
          field={field}
          value={values[field.key] ?? ""}
          usual={
            initial[field.key]
              ? ""
              : usualValue(field.key, submission.preview?.first_job ?? props.usual ?? {})
          }
          error={refusal && field === faulty ? messageBeside(field, refusal) : undefined}
          onChange={(value) => setTyped(draft, { ...typedInto(draft), [field.key]: value })}
        />
      ))}
    </div>
  );

  const nextStep = props.firstStep ?? `Fill in ${blamed?.label} to go on.`;
  const keepsFolder = initial.workdir !== undefined && own.workdir === undefined;
  const flags = {
    ...(uploads?.file && { file: uploads.file.name }),
    ...options,
    ...(!keepsFolder && folderFlag(options, submission)),
  };
  const isAboutHead = isError && !blamed && refusal.status !== 0;
  return (
    <form
      class="submit-form"
      ref={form}
      onSubmit={(event) => {
        event.preventDefault();
        void submission.send();
      }}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
          event.preventDefault();
          void submission.send();
        }
      }}
    >
      <div class="stack">
        {head?.(isAboutHead ? refusal.message : undefined)}
        {open.map((section) => (
          <Card key={section.title} title={section.title}>
            {draw(section.fields)}
          </Card>
        ))}
        {(blamed === NO_SNAPSHOT || "snapshot" in typed) && <Card>{draw([NO_SNAPSHOT])}</Card>}
        {folded.length > 0 && (
          <Card flush>
            {folded.map(({ title, fields: inside }) => (
              <Fold
                key={title}
                title={title}
                filled={inside.filter(({ key }) => values[key] && values[key] !== "false").length}
                hasError={faulty !== undefined && inside.includes(faulty)}
              >
                {draw(inside)}
              </Fold>
            ))}
          </Card>
        )}
      </div>
      <Verdict
        submission={submission}
        obstacle={refusal && { message: isError ? refusal.message : nextStep, isError }}
        flags={flags}
      />
    </form>
  );
}
