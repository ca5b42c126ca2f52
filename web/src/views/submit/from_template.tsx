import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";
import { href, queryValue } from "../../shell/location";
import { Badge } from "../../ui/badges";
import { Loaded, Notice } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { ARGUMENTS } from "./fields";
import { JobForm } from "./job_form";
import { defaultsOf, fieldForParameter } from "./parameters";

type Template = Api["Template"];

const PERIOD_MS = 5_000;

function About({ template }: { template: Template }) {
  const { name, version, owner, summary, paused } = template;
  return (
    <>
      <span class="row">
        <strong class="wrap">{name}</strong>
        <Badge>{version === 0 ? "built in" : `version ${version}`}</Badge>
        {paused && <Badge tone="warn">paused</Badge>}
      </span>
      <span class="muted wrap">
        {[summary, owner && `by ${owner}`].filter(Boolean).join(" · ")}
      </span>
    </>
  );
}

function Gallery({ templates, missing }: { templates: Template[]; missing: string }) {
  return (
    <>
      {missing && <Notice tone="bad">There is no template {missing}.</Notice>}
      <div class="submit-template-gallery">
        {templates.map((template) => (
          <a
            key={template.name}
            class="card submit-template-about"
            href={href("/submit/template", { name: template.name })}
          >
            <About template={template} />
          </a>
        ))}
      </div>
      <p class="muted">
        Add your own with <code>corq template add FILE</code>.
      </p>
    </>
  );
}

function TemplateForm({ template }: { template: Template }) {
  const { name, version, parameters, paused } = template;
  return (
    <JobForm
      draft={`template ${name}`}
      command={ARGUMENTS}
      parameters={parameters.map(fieldForParameter)}
      fixed={{ template: version > 0 ? `${name}@${version}` : name }}
      initial={defaultsOf(parameters)}
      usual={template.file}
    >
      <Card>
        <div class="row">
          <div class="submit-template-about grow">
            <About template={template} />
          </div>
          <a class="button" href={href("/submit/template")}>
            Choose another
          </a>
        </div>
      </Card>
      {paused && <Notice tone="warn">Its jobs wait until the template is resumed.</Notice>}
    </JobForm>
  );
}

export function FromTemplate() {
  const answer = useApi<Template[]>("/templates?built_in=true", { periodMs: PERIOD_MS });
  const name = queryValue("name");
  return (
    <Loaded answer={answer}>
      {(templates) => {
        const chosen = templates.find((template) => template.name === name);
        return chosen ? (
          <TemplateForm key={name} template={chosen} />
        ) : (
          <Gallery templates={templates} missing={name} />
        );
      }}
    </Loaded>
  );
}
