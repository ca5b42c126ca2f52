"""JQueuer's routes and gauges."""

import json

import pytest

from harness import TWO_GPUS, until


@pytest.fixture
def send(corq):
    corq.configure(TWO_GPUS + "jqueuer: true\n")
    corq("ls")

    def send(route, body):
        response = corq.request("POST", f"/experiment/{route}", body)
        assert response.headers["Content-Type"].startswith("text/plain")
        return response.status, response.content.decode()

    return send


def gauges(corq):
    lines = corq.request("GET", "/metrics").content.decode().splitlines()
    return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))


def test_the_routes_are_off_unless_asked_for(corq):
    corq("ls")
    response = corq.request("POST", "/experiment/add", {})

    assert (response.status, b"jqueuer: true" in response.content) == (404, True)


def test_a_repeat_is_answered_though_the_routes_are_off_by_then(corq, send):
    jobs = {"id": "j", "count": 1, "tasks": {"id": "t", "count": 1}}
    file = {"container_name": "a", "command": ["true"], "jobs": jobs}
    first = corq.request("POST", "/experiment/add", file, {"Idempotency-Key": "k"})
    corq("server", "stop")
    corq.configure(TWO_GPUS)
    corq("ls")
    repeat = corq.request("POST", "/experiment/add", file, {"Idempotency-Key": "k"})

    assert (first.status, repeat.status, repeat.content) == (200, 200, first.content)


def test_a_bad_key_is_refused_in_plain_text(corq, send):
    jobs = {"id": "j", "count": 1, "tasks": {"id": "t", "count": 1}}
    file = {"container_name": "a", "command": ["true"], "jobs": jobs}

    refusal = corq.request("POST", "/experiment/add", file, {"Idempotency-Key": "k" * 999})

    assert (refusal.status, refusal.content[:18]) == (400, b"an Idempotency-Key")


def test_a_deleted_experiment_lets_its_job_finish_and_frees_its_name(corq, send):
    gate = corq.gate()
    file = {
        "container_name": 'a"b',
        "experiment_deadline": 3600,
        "single_task_duration": "1#m",
        "replica_max": "1",
        "command": ["sh", "-c", gate.wait],
        "jobs": {"id": "j", "count": 3, "tasks": {"id": "t", "count": 2}},
    }
    with_commas = json.dumps(file).replace("}", ",}")

    assert send("add", with_commas) == (200, "e1 has been added & started successfully ! \n")
    corq.reach(1, "running")
    assert send("add", file)[0] == 409
    labels = 'experiment_id="e1",service_name="a\\"b"'
    assert gauges(corq)[f"jqueuer_single_task_duration{{{labels}}}"] == "60"
    assert gauges(corq)[f'jqueuer_job_running{{{labels},job_id="j_0"}}'] == "1"

    assert send("del", {"container": 'a"b'}) == (200, 'Service a"b removed from backend')
    assert send("del", {"container": 'a"b'}) == (404, 'Service a"b not found in queue')
    assert gauges(corq)[f"jqueuer_is_exp_deleted{{{labels}}}"] == "1"
    assert send("add", file)[0] == 200
    gate.open()
    counts = corq.finish("e1")["counts"]
    assert (counts["succeeded"], counts["cancelled"]) == (1, 2)


def test_a_bad_file_is_refused_with_nothing_queued(corq, send):
    jobs = [{"id": "j", "tasks": [{"id": "t"}]}]
    file = {"container_name": "c", "command": ["true"], "jobs": jobs}

    for change, cause in [
        ({"jobs": []}, "there are none"),
        ({"jobs": jobs * 2}, "given twice"),
        ({"command": []}, "the command is empty"),
        ({"experiment_deadline": "5#x"}, "is not a duration"),
    ]:
        status, reason = send("add", {**file, **change})
        assert status == 400 and cause in reason, reason
    assert corq.json("ls", "--all") == []


def test_inform_releases_a_node_once_its_job_has_ended(corq, send):
    gate = corq.gate()
    job = corq.running(gate.wait)
    idle = f'jqueuer_idle_nodes{{node_id="{corq.node()["name"]}"}}'

    assert send("inform", {"event_type": "NODES_REQUIRED", "num_nodes": 0}) == (200, "")
    waiting = corq.shell("true")
    assert idle not in gauges(corq)
    gate.open()
    assert corq.finish(job)["state"] == "succeeded"
    until(lambda: idle in gauges(corq))
    assert corq.job(waiting)["state"] == "queued"

    send("inform", {"event_type": "nodes_required", "num_nodes": "1"})
    corq("wait", waiting)


def test_a_result_is_stored_with_its_sender(corq, send):
    assert send("result", {"id": "r 1", "loss": 0.5}) == (200, "received")
    assert send("result", {"loss": 0.5}) == (400, "`id` is missing")
    corq.kill_server()
    user = corq.job(corq.shell("true"))["user"]

    stored = corq.request("GET", "/experiment/result/r%201").json
    assert (stored["result"], stored["sender"]) == ({"id": "r 1", "loss": 0.5}, user)
