"""Submissions from a form or an uploaded file, and jobs that are like earlier ones."""

import base64
import json

import pytest

from harness import TWO_GPUS

SUBMISSIONS = "/api/v1/submissions"
TEMPLATE = """name: train
command: [echo, "{{lr}}", "{{note}}", "{{token}}"]
env: {RATE: "{{lr}}"}
time: 1h
parameters:
  lr: {type: float, max: 1, default: 0.1}
  note: {type: string, default: plain}
  token: secret
"""


class Sender:
    """Uses the route as the server's owner, or as another user."""

    def __init__(self, corq, user=None):
        self.corq = corq
        corq("ls")
        self.token = user and corq("token", "create", user).stdout.strip()
        self.headers = {"Authorization": f"Bearer {self.token}"} if user else {}

    def request(self, method, path, body=None):
        return self.corq.request(method, path, body, headers=self.headers)

    def check(self, **body):
        return self.request("POST", f"{SUBMISSIONS}?dry_run=true", body)

    def submit(self, **body):
        response = self.request("POST", SUBMISSIONS, body)
        assert response.status == 201, response.content
        return response.json["id"]

    def output(self, **body):
        job = self.submit(**body)
        assert self.corq.finish(job)["state"] == "succeeded", self.corq.log(job)
        return self.corq.log(job)

    def original(self, job):
        return self.request("GET", f"/api/v1/jobs/{job}/submission").json


def upload(name, content):
    if isinstance(content, bytes):
        content = {"base64": base64.b64encode(content).decode()}
    return {"name": name, "content": content}


def add_template(corq):
    (corq.work / "train.yaml").write_text(TEMPLATE)
    corq("template", "add", "train.yaml")


def output_of(corq, job):
    assert corq.finish(job)["state"] == "succeeded"
    return corq.log(job)


def test_a_refusal_names_its_field(unprivileged):
    corq = unprivileged
    corq.configure("node: {cpus: 4, memory: 8G, gpus: [{type: a100, count: 2}]}\n")
    add_template(corq)
    corq("team", "set", "vision", "--member", "ada")
    corq("team", "set", "speech")
    ada = Sender(corq, "ada")
    train = {"template": "train", "command": None, "secret": "TOKEN=hunter2"}
    cases = [
        ("command", {"command": None}),
        ("time", {"time": "30"}),
        ("gpus", {"gpus": 3, "cpus": 99}),
        ("gpus", {"gpus": "h100:1", "array": "1-2"}),
        ("cpus", {"gpus": 1, "cpus": 99}),
        ("memory", {"memory": "1T"}),
        ("replicas", {"gpus": 1, "replicas": 3}),
        ("resource", {"resource": "licence=1"}),
        ("node_selector", {"node_selector": "disk=ssd"}),
        ("team", {"team": "speech"}),
        ("priority", {"priority": 999}),
        ("env", {"env": ["A"]}),
        ("mount", {"mount": "data"}),
        ("mount", {"mount": "data", "image": "busybox"}),
        ("host_ipc", {"host_ipc": True, "image": "busybox"}),
        ("after", {"after": 77}),
        ("after_any", {"after_any": "e77", "array": "1-2"}),
        ("service", {"service": True, "array": "1-2"}),
        ("snapshot", {"snapshot": True}),
        ("array", {"array": "0-999999999"}),
        ("deadline", {"deadline": "soon"}),
        ("param", {"param": ["lr"]}),
        ("param.lr", {"param": ["lr=1,,2"]}),
        ("samples", {"param": ["lr=uniform:0..1"]}),
        ("template", {"template": "trian"}),
        ("param.lr", {**train, "param": ["lr=2"]}),
        ("param.token", {**train, "secret": None}),
        ("like", {"like": 77}),
    ]
    for field, options in cases:
        problem = ada.check(options={"command": "true", **options}).json
        assert problem.get("field") == field, (options, problem)
    assert (
        ada.request("POST", "/api/v1/jobs", {"command": "true", "gpus": 3}).json["field"] == "gpus"
    )
    assert corq.json("ls", "--all") == []


def test_an_uploaded_file_is_read_as_the_command_reads_it(corq):
    files = {
        "all.yaml": "name: é\nbegin: 1h\npipeline:\n  fit: {pipeline: parts/fit.yaml}\n",
        "parts/fit.yaml": "pipeline:\n  one: {command: [echo, '{{lr}}'], params: grid.csv}\n",
        "grid.csv": "lr;n\n0.10;1\n0.01;2\n",
    }
    (corq.work / "parts").mkdir()
    for name, text in files.items():
        (corq.work / name).write_text(text)

    def essence(experiment):
        return [(job["name"], job["command"], job["params"]) for job in corq.jobs_of(experiment)]

    expected = essence(corq.experiment("-f", "all.yaml"))
    assert [command for _, command, _ in expected] == [["echo", "0.10"], ["echo", "0.01"]]
    sender = Sender(corq)
    for encoding, line_end in ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"):
        file, *attachments = (
            upload(name.rpartition("/")[2], text.replace("\n", line_end).encode(encoding))
            for name, text in files.items()
        )
        assert essence(sender.submit(file=file, attachments=attachments)) == expected

    jqueuer = '{"command": ["true"], "jobs": [{"id": "j", "tasks": [{"id": "t"},]}]}'
    preview = sender.check(file=upload("old.json", jqueuer), options={"gpus": 1}).json
    assert (preview["kind"], preview["jobs"], preview["first_job"]["gpus"]) == ("list", 1, 1)


def test_the_server_reads_none_of_its_own_files_or_variables(corq):
    (corq.work / "grid.csv").write_text("lr\n1\n")
    part = upload("part.yaml", "pipeline: {a: 'true'}")
    sender = Sender(corq)
    for text, message in [
        ("gpu: 1", 'job.yaml:2: unknown key "gpu"'),
        (f"params: {corq.work}/grid.csv", "was not uploaded"),
        ("each: {file: /etc/*}", "job.yaml:2: file: the server looks for no files"),
        ("secret: [PATH]", "only `corq submit` can look up PATH"),
        ("pipeline: job.yaml", "would be nested in itself"),
        ("pipeline: {a: {pipeline: a/part.yaml}, b: {pipeline: b/part.yaml}}", "rename one"),
        ("#" * 4 * 2**20, "job.yaml: the file is larger than 4 MiB"),
    ]:
        response = sender.check(file=upload("job.yaml", f"command: x\n{text}"), attachments=[part])
        assert (response.status, message in response.json["detail"]) == (400, True), response.json


def test_uploads_cannot_grow_without_bound(corq):
    def stages(count, entry):
        return "pipeline:\n" + "".join(f"  s{at}: {entry}\n" for at in range(count))

    words = ",".join("x" * 300)
    aliases = f"pipeline: {{a: x}}\ncommand: [&a [{words}]{',*a' * 300}]"
    chain = {str(at): f"pipeline: '{at + 1}'" for at in range(40)}
    counted = ", ".join(f"r{at}: 1" for at in range(300))
    sender = Sender(corq)

    def check(text, files):
        attachments = [upload(*file) for file in files.items()]
        return sender.check(file=upload("job.yaml", text), attachments=attachments)

    for text, files, message in [
        (stages(1000, "{pipeline: p}"), {"p": aliases}, "once its aliases and nested files"),
        ("pipeline: '0'", chain, "nested more than 32 deep"),
        (f"pipeline: {'d' * 300}/p", {"p": stages(1, "x")}, "has up to 255 bytes"),
        ("pipeline: p", {"p": stages(1, "x") + f"resources: {{{counted}}}"}, "than 256 keys"),
        (stages(5000, "x") + f"command: [{'x,' * 5000}]", {}, "a copy of the options around it"),
        ("[" * (2**20 + 1), {}, "job.yaml: a job file has up to 1 MiB here"),
        ("pipeline: p", {"p": "[" * (2**20 + 1)}, "the nested files come to more than 1 MiB"),
    ]:
        response = check(text, files)
        assert (response.status, message in response.json["detail"]) == (400, True), response.json
    doubtful = check(stages(200, "{command: x, params: t}"), {"t": "a\n1\n2\nx\n"})
    assert (doubtful.status, len(doubtful.headers.get_all("Corq-Warning"))) == (200, 1)


def test_only_its_owner_gets_what_a_job_has_inherited(unprivileged):
    corq = unprivileged
    corq("user", "set", "boss", "--admin")
    ada, boss = Sender(corq, "ada"), Sender(corq, "boss")
    script = 'echo "$CONDA,$MODE,$KEY,$(umask),$PWD"'
    flags = ["--env", "MODE=quick", "--secret", "KEY=hunter2", "--time", "1h"]
    own = {"CORQ_TOKEN": ada.token}
    job = corq.shell(script, *flags, env={**own, "CONDA": "torch"}, umask=0o027)
    expected = f"torch,quick,hunter2,0027,{corq.work}\n"
    assert ada.output(options={"like": job}) == expected
    again = corq.submit("--like", job, "--time", "2h", env=own, cwd="/")
    assert (output_of(corq, again), corq.job(again)["time_limit"]) == (expected, 7200)
    assert ada.output(options={"command": "echo $CONDA$KEY"}, environment_of=job) == "torch\n"

    assert ada.original(job) == {
        "user": "ada",
        "options": {"command": ["sh", "-c", script], "time": "1h", "workdir": str(corq.work)},
        "variables": ["MODE"],
        "secrets": ["KEY"],
    }
    for other in boss, Sender(corq):
        assert other.output(options={"like": job, "workdir": "/"}) == ",,,0022,/\n"
        assert other.original(job)["options"].keys() == {"command", "time"}
        refusal = other.check(options={"command": "env"}, environment_of=job)
        assert (refusal.status, refusal.json["field"]) == (403, "environment_of")
    for sender in ada, boss:
        shown = json.dumps([sender.original(job), sender.check(options={"like": job}).json])
        assert not any(value in shown for value in ("torch", "quick", "hunter2"))

    leaky = corq.submit("--secret", "KEY=hunter2", "--", "echo", "hunter2", env=own)
    assert ada.output(options={"like": leaky}) == "hunter2\n"
    assert boss.original(leaky)["options"]["command"] == ["echo", "*****"]
    assert boss.check(options={"like": leaky}).json["field"] == "command"
    # The old value would be in the command still, but no longer a secret.
    renewed = {"like": leaky, "secret": "KEY=new"}
    for options in renewed, {**renewed, "array": "1-2"}:
        assert ada.check(options=options).json["field"] == "secret"
    assert ada.output(options={**renewed, "command": "echo $KEY"}) == "new\n"
    named = ada.submit(options={**renewed, "command": "true", "outputs": {"model": "new.pt"}})
    assert "new.pt" not in json.dumps([boss.original(named), corq.job(named)])


@pytest.mark.parametrize(
    "options",
    [
        {"tasks": [{"name": "a", "command": "true", "time": "1m"}], "pre": "echo {{x}}"},
        {"roles": {"master": {"command": "true"}, "worker": {"command": "false", "gpus": 1}}},
        {"command": "true", "gpus": "a100:1", "cpus": 1, "time": "none", "warn_signal": "USR1@1m"},
        {"command": "true", "inputs": {"data": "/etc/passwd"}, "outputs": {"model": "*.pt"}},
        {"template": "jupyter", "command": ["--debug"], "port": "side=8000", "service": True},
    ],
    ids=["steps", "roles", "against the defaults", "files", "built-in template"],
)
def test_a_job_like_another_has_all_of_its_options(corq, options):
    corq.configure(TWO_GPUS + "defaults: {time: 2d, cpus_per_gpu: 2}\n")
    sender = Sender(corq)
    options = {**options, "begin": "2099-01-01T00:00"}
    job = sender.submit(options=options)
    assert sender.check(options={"like": job}).json == sender.check(options=options).json


def test_a_templates_job_takes_other_parameters_and_keeps_its_secret(unprivileged):
    corq = unprivileged
    add_template(corq)
    flags = ["--template", "train", "--param", r"note=a\,b", "--param", "token=hunter2"]
    sender = Sender(corq, "bob")
    corq.env["CORQ_TOKEN"] = sender.token
    job = corq.submit(*flags, "--", "more")
    assert sender.original(job)["options"] == {
        "workdir": str(corq.work),
        "template": "train@1",
        "command": ["more"],
        "param": {"lr": ["0.1"], "note": ["a,b"]},
    }
    assert output_of(corq, corq.submit("--like", job, "--param", "lr=0.5")) == (
        "0.5 a,b hunter2 more\n"
    )
    assert sender.output(options={"like": job, "secret": "TOKEN=new"}) == "0.1 a,b new more\n"
    del corq.env["CORQ_TOKEN"]
    assert Sender(corq, "ada").check(options={"like": job}).json["field"] == "param.token"


def test_a_trial_runs_again_alone_or_as_a_new_sweep(corq):
    sweep = corq.experiment("--param", "lr=1,2", "--", "echo", "{{lr}}", "{{index}}")
    array = corq.experiment(
        "--array", "5-6", "--env", "N={{index}}", "--", "sh", "-c", "echo {{index}}$N"
    )
    trial, element = (corq.jobs_of(experiment)[1]["id"] for experiment in (sweep, array))
    sender = Sender(corq)
    assert sender.output(options={"like": trial}) == "2 1\n"
    assert sender.output(options={"like": trial, "param": "lr=3"}) == "3 1\n"
    assert sender.output(options={"like": element}) == "66\n"
    wider = corq.jobs_of(corq.experiment("--like", trial, "--param", "lr=7,8"))
    assert [job["command"] for job in wider] == [["echo", "7", "0"], ["echo", "8", "1"]]


def test_a_pipelines_job_runs_again_on_what_the_others_have_stored(corq):
    (corq.work / "line.yaml").write_text(
        """pipeline:
  make: {command: 'echo 7 > $OUTPUT_DIR/n.txt', outputs: {number: n.txt}}
  use: {command: 'cat $INPUT_NUMBER', inputs: {number: {from: make.number}}}
"""
    )
    use = corq.jobs_of(corq.experiment("-f", "line.yaml"))[1]["id"]
    assert output_of(corq, use) == "7\n"
    assert Sender(corq).output(options={"like": use}) == "7\n"
