"""The HTTP API, held against its OpenAPI document."""

import json
import re
import socket

import jsonschema
import pytest

from harness import TWO_GPUS, is_alive, until
from needs import ROOT

DOCUMENT = json.loads((ROOT / "src/api/openapi.json").read_text())
JOBS = "/api/v1/jobs"


def validate(value, schema):
    jsonschema.Draft202012Validator({**schema, "components": DOCUMENT["components"]}).validate(
        value
    )


def pattern_of(path):
    patterns = DOCUMENT["paths"]
    if path in patterns:
        return path
    return next(known for known in patterns if re.fullmatch(re.sub("{.*}", "[^/]+", known), path))


class CheckedApi:
    """Checks each exchange against the document, and notes which operations were used."""

    def __init__(self, corq):
        self.corq = corq
        self.used = set()
        corq("ls")

    def __call__(self, method, path, body=None, status=200, **options):
        pattern = pattern_of(path.partition("?")[0])
        operation = DOCUMENT["paths"][pattern][method.lower()]
        response = self.corq.request(method, path, body, **options)
        assert response.status == status, response.content

        described = operation["responses"].get(str(status), operation["responses"]["default"])
        if "$ref" in described:
            described = DOCUMENT["components"]["responses"][described["$ref"].split("/")[-1]]
        schema = described["content"][response.headers["Content-Type"]]["schema"]
        if hasattr(response, "json"):
            validate(response.json, schema)
        if body is not None and status < 300:
            validate(body, operation["requestBody"]["content"]["application/json"]["schema"])
        self.used.add(operation["operationId"])
        return response


@pytest.fixture
def api(corq):
    return CheckedApi(corq)


def use_the_table(api):
    api("POST", f"{JOBS}/retry", {"ids": [1]})
    api("POST", f"{JOBS}/pause", {"ids": [1], "restart": True})
    api("POST", f"{JOBS}/priority", {"ids": [1], "priority": 5})
    api("POST", f"{JOBS}/resume", {"ids": [1]})
    api("POST", f"{JOBS}/approve", {"ids": [1]})
    assert api("GET", f"{JOBS}/counts?search=echo").json["queued"] == 1
    assert api("GET", f"{JOBS}/ids").json["queued"] == [1]
    assert api("GET", f"{JOBS}/lines").json[0]["state"] == "queued"
    api("POST", f"{JOBS}/cancel", {"ids": [1]})


def use_the_roster(api):
    changes = {"quota": {"a100": 2}, "approve_above": 1, "max_time": 60, "add_members": ["ada"]}
    api("PATCH", "/api/v1/teams/vision", changes, 201)
    team = api("PATCH", "/api/v1/teams/vision", {"quota": {"a100": None}, "max_time": None}).json
    assert (team["quota"], team["approve_above"], team["max_time"]) == ({}, {"any": 1}, None)
    api("PATCH", "/api/v1/teams/vision", {"quota": "a100=1"})
    roles = {"master": {"command": "true"}, "worker": {"count": 2, "gpus": 1, "command": "true"}}
    gang = {"roles": roles, "team": "vision", "time": "1h", "warn_signal": "USR1@5m"}
    api("POST", f"{JOBS}?dry_run=true", gang)
    assert api("POST", JOBS, gang, 201).json["state"] == "unapproved"
    api("POST", f"{JOBS}/2/approve")
    assert api("GET", f"{JOBS}/2/why").json["reason"] == "quota"
    api("GET", f"{JOBS}/1/why")
    api("GET", "/api/v1/teams")
    api("PATCH", "/api/v1/users/ada", {"admin": True, "team": "vision", "max_time": "1d"})
    api("GET", "/api/v1/users")
    api("GET", "/api/v1/me")
    api("PATCH", "/api/v1/teams/vision", {"allow": ["host_ipc"], "disallow": ["privileged"]})
    api("PATCH", "/api/v1/workspaces/data", {"host": "/usr", "add_teams": ["vision"]}, 201)
    api("PATCH", "/api/v1/workspaces/data", {"at": None, "read_only": True})
    api("GET", "/api/v1/workspaces")
    boxed = {"image": "busybox", "mount": ["data/lib:ro"], "shm": 2**30, "host_ipc": True}
    held = {"command": "true", "team": "vision", "begin": "1h"}
    assert api("POST", JOBS, {**held, **boxed}, 201).json["shm"] == 2**30
    api("DELETE", "/api/v1/workspaces/data")
    api("DELETE", "/api/v1/teams/vision")
    token = api("POST", "/api/v1/tokens", {"user": "ada", "expires": 60}, 201).json
    api("GET", "/api/v1/tokens?user=ada")
    api("DELETE", f"/api/v1/tokens/{token['id']}")
    node = api("GET", "/api/v1/nodes").json[0]["name"]
    api("POST", f"/api/v1/nodes/{node}/drain", {"at": "1h", "reason": "new disks"})
    assert api("GET", "/api/v1/timeline").json["nodes"][0]["drain"]
    api("POST", f"/api/v1/nodes/{node}/resume")
    for kubernetes_only in "agent", "surveys":
        api("POST", f"/api/v1/nodes/{node}/{kubernetes_only}", status=400)


def use_experiments(api):
    experiments = "/api/v1/experiments"
    sweep = {"command": "false", "param": {"x": [1, 2]}, "begin": "1h", "deadline": "2h"}
    api("POST", f"{experiments}?dry_run=true", sweep)
    api("POST", experiments, {**sweep, "snapshot": True}, 428)
    shown = api("POST", experiments, sweep, 201).json
    assert shown.keys() == DOCUMENT["components"]["schemas"]["Experiment"]["properties"].keys()
    api("PATCH", f"{experiments}/e1", {"parallel": 1})
    for request in "pause", "resume", "approve", "cancel":
        api("POST", f"{experiments}/e1/{request}")
    api("GET", f"{experiments}/e1/events")
    api("POST", f"{experiments}/e1/retry", {"cancelled": True})
    api("GET", f"{experiments}/e1")
    assert len(api("GET", experiments).json) == 1
    assert len(api("GET", f"{JOBS}?experiment=e1").json) == 2
    assert api("GET", f"{experiments}?search=e1&offset=0").json
    trial = api("GET", f"{experiments}/e1/trials?sort=-param.x").json["trials"][0]["id"]
    assert api("GET", f"{experiments}/e1/points?x=param.x&y=state").json
    assert api("GET", f"{experiments}/e1/stages").json
    assert api("GET", f"{experiments}/e1/curves?name=loss&jobs={trial}").json
    api("GET", f"{JOBS}/{trial}/curves?points=10")
    api("GET", "/api/v1/pool")
    api("GET", "/metrics")

    parameters = {"x": {"type": "int", "min": 1}}
    file = {
        "name": "t",
        "command": ["echo", "{{x}}"],
        "parameters": parameters,
        "errors": {3: "no"},
    }
    api("POST", "/api/v1/templates", {"file": file}, 201)
    api("PATCH", "/api/v1/templates/t", {"paused": True, "max_running": 1})
    api("GET", "/api/v1/templates/t?version=1")
    api("GET", "/api/v1/templates?built_in=true")

    file = {"name": "job.yaml", "content": "command: 'true'\nbegin: 1h"}
    for options in {}, {"array": "1-2"}:
        api("POST", "/api/v1/submissions?dry_run=true", {"file": file, "options": options})
        api("POST", "/api/v1/submissions", {"file": file, "options": options}, 201)
    api("GET", f"{JOBS}/1/submission")


def use_events_and_notifications(api):
    api("PATCH", "/api/v1/users/ada", {"notify": ["fail", "start"]})
    for route, schema in [
        ("events", "Occurrence"),
        ("audit", "AuditEntry"),
        ("notifications", "Channel"),
    ]:
        first = api("GET", f"/api/v1/{route}").json[0]
        assert first.keys() == DOCUMENT["components"]["schemas"][schema]["properties"].keys()
    tests = api("POST", "/api/v1/notifications/test", {"channel": "email", "user": "ada"}).json
    assert "ada has no address" in tests[0]["error"]


def use_jqueuers_routes(api):
    jobs = [{"id": "j", "tasks": [{"id": "t"}]}]
    api("POST", "/experiment/inform", {"event_type": "nodes_required", "num_nodes": 0})
    api("POST", "/experiment/add", {"container_name": "c", "command": ["true"], "jobs": jobs})
    api("POST", "/experiment/del", {"container": "c"})
    api("POST", "/experiment/del", {"container": "c"}, 404)
    api("POST", "/experiment/result", {"id": "r"})
    api("GET", "/experiment/result/r")


def use_the_samples(api):
    sweep = {"command": "sleep 600", "array": "1-3", "gpus": 1}
    experiment = api("POST", "/api/v1/experiments", sweep, 201).json["id"]
    job = api("GET", f"{JOBS}?experiment={experiment}").json[0]["id"]
    until(lambda: api("GET", f"{JOBS}/{job}/stats").json["efficiency"])
    assert api("GET", f"{JOBS}/{job}/history?since=1h&step=10&points=5").json["points"]
    assert api("GET", f"/api/v1/experiments/{experiment}/stats").json["jobs"]
    top = api("GET", "/api/v1/top").json
    assert top["jobs"] and top["queue"]
    assert api("GET", f"/api/v1/nodes/{top['nodes'][0]['name']}/history").json["points"]
    [node] = api("GET", "/api/v1/cluster").json["nodes"]
    assert api("GET", f"/api/v1/nodes/{node['name']}").json["now"]["jobs"]


def use_a_session(api):
    code = api("POST", "/api/v1/sign-in-links", {"port": None}, 201).json["url"].partition("=")[2]
    host = {"Host": "localhost"}
    session = api("POST", "/api/v1/session", {"code": code}, 201, headers=host)
    cookie = session.headers["Set-Cookie"].partition(";")[0]
    secrets = {"Cookie": cookie, "Corq-Session-Key": session.json["key"]}
    api("DELETE", "/api/v1/session", headers={**host, **secrets})
    # The stream has no end, so test_dashboard.py reads it.
    api("GET", "/api/v1/changes?topic=state", status=400)


def test_every_operation_answers_as_the_document_says(corq):
    # Nobody has an address, so nothing is sent.
    mail = "notify: {email: {url: 'smtp://127.0.0.1', from: corq@example.org}}\n"
    corq.configure(TWO_GPUS + mail + "jqueuer: true\n")
    api = CheckedApi(corq)
    assert api("GET", "/healthz").content == b"ok\n"
    assert api("GET", "/api/v1/openapi.json").json == DOCUMENT
    api("GET", "/api/v1/server")
    api("POST", f"{JOBS}?dry_run=true", {"command": "true"})
    api("POST", JOBS, {"command": "true", "snapshot": True}, 428)
    api("POST", JOBS, {"command": "echo hi; false", "gpus": 1, "begin": "1h"}, 201)
    api("POST", f"{JOBS}/1/requeue")
    api("POST", f"{JOBS}/1/pause", {"restart": False})
    api("PATCH", f"{JOBS}/1", {"begin": "none"})
    api("POST", f"{JOBS}/1/resume")
    events = api("GET", f"{JOBS}/1/events").content.decode()
    assert json.loads(events.rpartition("data: ")[2]) == api("GET", f"{JOBS}/1").json
    assert api("GET", f"{JOBS}/1/logs?offset=1").content == b"i\n"
    assert api("GET", f"{JOBS}/1/logs/search?text=I").json["match"] == 1
    api("POST", f"{JOBS}/1/retry", {"begin": "1h"})
    api("POST", f"{JOBS}/1/cancel", {"force": True})
    results = api("POST", f"{JOBS}/cancel", {"ids": [1, 9]}).json
    assert [result["state"] for result in results] == ["cancelled", None]
    use_the_table(api)
    for by in "team", "user", "project", "job":
        assert len(api("GET", f"/api/v1/usage?by={by}").json) == 1
    api("GET", "/api/v1/usage/series?from=1h&to=now")
    api("GET", f"{JOBS}?all=true")
    assert api("GET", f"{JOBS}/1/secret").json == {"secret": None}
    for websocket in "exec", "attach", "forward":
        api("GET", f"{JOBS}/1/{websocket}", status=400)
    notebook = {"template": "jupyter", "port": {"side": 8000}, "health_period": 5}
    api("POST", f"{JOBS}?dry_run=true", notebook)
    use_the_roster(api)
    use_experiments(api)
    use_events_and_notifications(api)
    use_the_samples(api)
    use_jqueuers_routes(api)
    use_a_session(api)
    server = api("POST", "/api/v1/server/stop", status=202).json["pid"]
    until(lambda: not is_alive(server))

    operations = [operation for path in DOCUMENT["paths"].values() for operation in path.values()]
    assert api.used == {operation["operationId"] for operation in operations}


def test_document_names_every_field_of_a_job(corq):
    job = corq.finish(corq.submit("true"))
    schemas = DOCUMENT["components"]["schemas"]

    assert corq.json("ls", "--all")[0].keys() == schemas["ListedJob"]["properties"].keys()
    assert job["replicas"][0].keys() == schemas["Replica"]["properties"].keys()
    assert job["attempts"][0].keys() == schemas["Attempt"]["properties"].keys()
    assert corq.json("why", job["id"]).keys() == schemas["Why"]["properties"].keys()


def test_document_names_every_field_of_a_node_and_of_the_roster(corq):
    corq("team", "set", "vision")
    corq("token", "create")
    corq("workspace", "set", "data", "--host", "/usr")
    schemas = DOCUMENT["components"]["schemas"]
    node = schemas["Node"]["properties"]

    assert corq.node().keys() == node.keys()
    assert corq.node()["gpus"][0].keys() == node["gpus"]["items"]["properties"].keys()
    for name in ("Team", "User", "Token", "Workspace"):
        assert corq.json(name.lower(), "ls")[0].keys() == schemas[name]["properties"].keys()


def test_limits_may_be_given_as_a_job_shows_them(api):
    limits = {
        "resources": {"gpus": 1, "gpu_type": "a100", "cpus": 0.5, "memory": 1 << 30},
        "time_limit": 90,
        **{"grace": 1.5, "retry_delay": 2, "signal": "INT", "no_requeue": True},
    }
    job = api("POST", JOBS, {"command": ["true"], **limits}, 201).json

    assert {key: job[key] for key in limits} == limits


def test_job_without_a_caller_gets_nothing_of_the_servers_environment(corq):
    corq("ls", env={"SERVER_SECRET": "1"})
    corq.request("POST", JOBS, {"command": 'echo "$(pwd) ${SERVER_SECRET-unset}"'})
    corq.finish(1)

    assert corq.log(1) == f"{corq.folder} unset\n"


def test_idempotency_key_holds_across_a_restart(corq, api):
    key = {"Idempotency-Key": "once"}
    first = api("POST", JOBS, {"command": ["true"]}, 201, headers=key).json["id"]
    corq.kill_server()
    corq("wait", first)

    assert api("POST", JOBS, {"command": ["true"]}, 201, headers=key).json["id"] == first
    api("POST", JOBS, {"command": ["false"]}, 409, headers=key)
    assert len(corq.json("ls", "--all")) == 1


@pytest.mark.parametrize("change", ["team", "snapshot"])
def test_repeat_is_answered_though_a_new_submission_would_be_refused(corq, change):
    job = {"command": "true", "hold": True, "team": "vision"}
    sweep = {**job, "array": "1-2"}
    requests = [
        (JOBS, job),
        ("/api/v1/experiments", sweep),
        ("/api/v1/submissions", {"options": job}),
        ("/api/v1/submissions", {"options": sweep}),
    ]

    def send_all(prefix, **more):
        return [
            corq.request("POST", path, body | more, {"Idempotency-Key": f"{prefix}{at}"})
            for at, (path, body) in enumerate(requests)
        ]

    def told(answers):
        return [(each.status, each.json.get("id"), each.headers["Location"]) for each in answers]

    corq("team", "set", "vision")
    first = send_all("stored")
    if change == "team":
        corq("cancel", "--all")
        corq("team", "rm", "vision")
    else:
        corq("server", "stop")
        corq.configure(TWO_GPUS + "defaults: {snapshot: true}")
        corq("ls")

    assert [answer.json["id"] for answer in first] == [1, "e1", 4, "e2"]
    assert told(send_all("stored")) == told(first)
    for refused in send_all("new") + send_all("stored", file=None):
        assert refused.status in (400, 428)
    assert len(corq.json("ls", "--all")) == 6


def test_pages_link_to_the_next(api):
    for _ in range(5):
        api("POST", JOBS, {"command": ["true"], "name": "a&b c", "begin": "1h"}, 201)
    pages = [api("GET", f"{JOBS}?limit=2&name=a%26b+c")]
    while link := pages[-1].headers["Link"]:
        pages.append(api("GET", re.fullmatch('<(.*)>; rel="next"', link)[1]))

    assert [[job["id"] for job in page.json] for page in pages] == [[1, 2], [3, 4], [5]]


@pytest.mark.parametrize(
    "method, path, body, status, detail",
    [
        ("POST", JOBS, "{", 400, "not valid JSON"),
        ("POST", JOBS, "[" * 100_000, 400, "nested more than"),
        ("POST", JOBS, {}, 400, "no command"),
        ("POST", JOBS, {"command": ["a\0b"]}, 400, "zero byte"),
        ("POST", JOBS, {"command": "x", "gpu": 1}, 400, 'did you mean "gpus"'),
        ("GET", f"{JOBS}?sate=queued", None, 400, 'did you mean "state"'),
        ("GET", f"{JOBS}/7", None, 404, "there is no job 7"),
        ("GET", f"{JOBS}/7/events", None, 404, "there is no job 7"),
        ("GET", "/api/v2/jobs", None, 404, "there is no route"),
        ("DELETE", f"{JOBS}/7", None, 405, "takes GET, PATCH"),
    ],
    ids=range(10),
)
def test_errors_are_problems(corq, method, path, body, status, detail):
    corq("ls")
    response = corq.request(method, path, body)

    assert (response.status, response.json["status"]) == (status, status)
    assert response.headers["Content-Type"] == "application/problem+json"
    assert detail in response.json["detail"]


@pytest.mark.parametrize(
    "sent, status",
    [
        (b"hello there\r\n\r\n", b"400"),
        (b"POST /api/v1/jobs HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n", b"413"),
        (
            b"POST /api/v1/jobs HTTP/1.1\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n",
            b"100",
        ),
    ],
)
def test_request_is_answered_before_its_body_comes(corq, sent, status):
    corq("ls")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(corq.home / "corq.sock"))
        connection.sendall(sent)

        assert connection.recv(4096).split()[1] == status
        corq("run", "true")
