import "./submit.css";

import { useRef } from "preact/hooks";

import { href, queryValue } from "../../shell/location";
import { Page, Tabs } from "../../ui/layout";
import { COMMAND } from "./fields";
import { FromFile } from "./from_file";
import { FromJob } from "./from_job";
import { FromTemplate } from "./from_template";
import { JobForm } from "./job_form";

function RunAgain({ id }: { id: string }) {
  const subtitle = (
    <>
      A new job like <a href={href(`/jobs/${id}`)}>job {id}</a>
    </>
  );
  return (
    <Page title="Run again with changes" subtitle={subtitle}>
      <FromJob key={id} id={id} />
    </Page>
  );
}

export function SubmitView({ tab }: { tab: string }) {
  // The tab leads back to the template that was being filled in.
  const template = useRef("");
  if (tab === "template") {
    template.current = queryValue("name");
  }
  const like = queryValue("like");
  if (/^\d+$/.test(like)) {
    return <RunAgain id={like} />;
  }

  const isCommand = tab !== "template" && tab !== "file";
  const tabs = [
    { label: "Command", href: href("/submit"), isCurrent: isCommand },
    {
      label: "Template",
      href: href("/submit/template", { name: template.current }),
      isCurrent: tab === "template",
    },
    { label: "File", href: href("/submit/file"), isCurrent: tab === "file" },
  ];
  return (
    <Page title="Submit">
      <Tabs label="What to submit" tabs={tabs} />
      {isCommand && <JobForm draft="command" command={COMMAND} />}
      {tab === "template" && <FromTemplate />}
      {tab === "file" && <FromFile />}
    </Page>
  );
}
