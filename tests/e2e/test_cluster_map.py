"""`GET /cluster` and `GET /nodes/{node}`: who holds each GPU, and in what condition it is."""

import os

import pytest

from driver import Driver
from harness import until


@pytest.fixture
def driver(bare):
    bare.configure("node: {name: lab1, cpus: 8, memory: 3G}\nmonitor: {period: 0.1s}\n")
    return Driver(bare, cards=6)


def cluster(corq, query=""):
    response = corq.request("GET", f"/api/v1/cluster?{query}")
    assert response.status == 200, response.content
    return response


def cards(corq, query=""):
    return [gpu for node in cluster(corq, query).json["nodes"] for gpu in node["gpus"]]


def conditions(corq):
    return [gpu["conditions"] for gpu in cards(corq)]


def matching(corq, query):
    return [gpu["index"] for gpu in cards(corq, query) if gpu["matches"]]


def test_each_gpu_has_its_holders_and_conditions(driver):
    corq = driver.corq
    out_of_service = [f"4 process {os.getpid()}", "5 ecc 3"]
    driver.say(*out_of_service)
    corq("team", "set", "vision", "--quota", 2)
    corq("team", "set", "speech")
    driver.reach(4, "outside")
    driver.reach(5, "faulty")
    vision, speech = ["--team", "vision"], ["--team", "speech", "--preemptible"]
    jobs = [
        corq.running("sleep 1000", *vision, "--gpus", 1, "--name", "Train"),
        corq.running("sleep 1000", *speech, "--gpus", 1, "--name", "notebook"),
        corq.running("sleep 1000", *vision, "--gpus", 0.5),
        corq.running("sleep 1000", *vision, "--gpus", 0.25),
    ]
    corq.shell("true", *vision, "--gpus", 2)
    busy, idle, shared, also_shared = (corq.job(job)["replicas"][0]["gpus"][0] for job in jobs)
    [free] = {0, 1, 2, 3} - {busy, idle, shared, also_shared}
    driver.say(*out_of_service, f"{busy} busy 90")

    expected = {
        busy: ["held", "busy"],
        idle: ["held", "idle", "borrowed"],
        shared: ["held", "idle"],
        free: ["free"],
        4: ["outside"],
        5: ["faulty"],
    }
    until(lambda: dict(enumerate(conditions(corq))) == expected, "all conditions")

    gpus, totals = cards(corq), cluster(corq).json["totals"]
    [trainer] = gpus[busy]["holders"]
    assert (trainer["job"], trainer["name"], trainer["team"]) == (jobs[0], "Train", "vision")
    assert (trainer["idle_seconds"], gpus[busy]["utilization_percent"]) == (None, 90)
    assert [holder["share"] for holder in gpus[shared]["holders"]] == [0.5, 0.25]
    counts = dict(total=6, free=1, held=3, busy=1, idle=2, borrowed=1, outside=1, faulty=1)
    assert totals["gpus"] == totals["gpus_by_type"]["h200"] == counts | {"drained": 0}
    assert (totals["jobs"]["running"], totals["jobs"]["queued"]) == (4, 1)
    assert totals["memory_total_bytes"] == 3 << 30, "what is offered, not what the machine has"
    assert totals["gpus_by_team"] == {
        team["name"]: team["gpus"][0]["used"] + team["gpus"][0]["borrowed"]
        for team in corq.json("team", "ls")
    }

    assert matching(corq, "condition=idle&team=vision") == [shared]
    assert matching(corq, "search=rain") == matching(corq, "search=tRAIN") == [busy]
    assert matching(corq, "search=LAB&condition=free&type=h200") == [free]
    assert matching(corq, f"search={jobs[1]}") == [idle]
    for query in "type=a100", "condition=borrowed&team=vision", "search=nowhere":
        none = cluster(corq, query)
        assert (none.json["nodes"], none.headers["Corq-Total"]) == ([], "0")
        assert none.json["totals"]["gpus"]["total"] == 6


def test_gpus_are_drained_once_the_drain_has_begun(corq):
    name = corq.node()["name"]
    corq.running("sleep 1000", "--gpus", 1)

    corq("node", "drain", name, "--at", "1h")
    assert sorted(conditions(corq)) == [["free"], ["held"]]
    corq("node", "drain", name)
    assert sorted(conditions(corq)) == [["drained"], ["held", "drained"]]
    assert cluster(corq).json["totals"]["nodes_drained"] == 1


def test_node_without_gpus_is_found_by_its_jobs_and_its_drain(bare):
    bare.configure("node: {name: lab1, cpus: 2, gpus: []}\n")
    job = bare.running("sleep 1000", "--name", "convert")
    bare("node", "drain", "lab1")

    for query, count in {"search=conv": 1, "condition=drained": 1, "condition=free": 0}.items():
        assert len(cluster(bare, query).json["nodes"]) == count, query
    node = bare.request("GET", "/api/v1/nodes/lab1").json
    assert [each["id"] for each in node.pop("now")["jobs"]] == [job]
    assert node == bare.node()


def test_pages_and_refusals(corq):
    corq("ls")
    for query in "limit=0", f"offset={2**63 - 1}":
        page = cluster(corq, query)
        assert (page.json["nodes"], page.headers["Corq-Total"]) == ([], "1")

    for path, status, words in [
        ("cluster?condition=idel", 400, 'did you mean "idle"'),
        ("cluster?limit=1001", 400, "limit"),
        ("cluster?offset=-1", 400, "offset"),
        ("nodes/nowhere", 404, 'there is no node "nowhere"'),
    ]:
        refusal = corq.request("GET", f"/api/v1/{path}")
        assert refusal.status == status and words in refusal.json["detail"], refusal.json
