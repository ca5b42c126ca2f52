"""What the server does for experiments: their size, restarts, the pool and its hook."""

import json
import sqlite3

from harness import TWO_GPUS, until
from webhook import webhook

EXPERIMENTS = "/api/v1/experiments"


def post(corq, body, status=201, **options):
    corq("ls")
    response = corq.request("POST", EXPERIMENTS, body, **options)
    assert response.status == status, response.content
    return response.json


def test_a_large_sweep_stores_its_environment_once_and_survives_a_kill(corq):
    gate = corq.gate()
    words = ["--array", "0-99999", "--parallel", 2, "--", "sh", "-c", gate.wait + " # {{index}}"]
    corq("submit", *words, env={"LARGE": "x" * 50_000})
    corq.reach(2, "running")
    corq.kill_server()

    assert corq.job("e1")["counts"]["queued"] == 99_998
    assert (corq.job(100_000)["index"], corq.job(100_000)["reason"]) == (99_999, "parallelism")
    assert corq("cancel", "--all").stdout.startswith("experiment e1 is ")
    assert corq.finish("e1")["counts"]["cancelled"] == 100_000
    assert corq.job(100_000)["history"][-1]["state"] == "cancelled"
    assert corq.shell("true") == 100_001
    with sqlite3.connect(corq.home / "corq.db") as database:
        assert database.execute("SELECT count(*) FROM environments").fetchone() == (2,)


def test_each_job_runs_once_though_the_server_is_killed(corq):
    corq("submit", "--array", "0-59", "--", "sh", "-c", "echo $CORQ_INDEX >> ran")
    for done in (5, 25):
        until(lambda: corq.job("e1")["counts"]["succeeded"] >= done)
        corq.kill_server()

    corq("wait", "e1")
    assert sorted(map(int, (corq.work / "ran").read_text().split())) == list(range(60))


def test_a_repeated_submission_queues_nothing_more(corq):
    body = {"command": "true", "array": "1-3", "begin": "1h"}
    key = {"headers": {"Idempotency-Key": "k"}}

    assert post(corq, body, **key)["id"] == post(corq, body, **key)["id"] == "e1"
    assert "was used for experiment e1" in post(corq, {**body, "seed": 1}, 409, **key)["detail"]
    assert len(corq.json("ls")) == 3


def test_copies_of_options_are_limited(corq):
    def stages(count):
        return {f"s{at}": "true" for at in range(count)}

    def variables(count):
        return {f"V{at}": "1" for at in range(count)}

    # One such letter counts six times, so this stands for 6 MB.
    long_folder = {"folder": "/" + "\x7f" * 10**6}
    many_edges = {"a": {"pipeline": stages(1001)}, "b": {"command": "true", "after": ["a"] * 1000}}
    sweep = {"command": "true", "array": "1-64"}
    gang = {"command": "true", "replicas": 1000, "cpus": 0.001}
    for body, cause in [
        ({"pipeline": stages(3000), "env": variables(1500)}, "more than 2000000 values"),
        ({"pipeline": stages(3000), "env": {"A": "x" * 50_000}}, "more than 128 MiB"),
        ({"pipeline": stages(30), "caller": long_folder}, "more than 128 MiB"),
        ({"pipeline": many_edges}, "more than 1000000 dependencies"),
        ({**sweep, "env": variables(32_000)}, "would hold 64 of these jobs at once"),
        ({**sweep, **gang, "env": variables(2000)}, "each of the 1000 replicas"),
    ]:
        assert cause in post(corq, {**body, "hold": True}, 400)["detail"]

    large = {"caller": {"environment": {"A": "x" * 140_000}}, "hold": True}
    refusal = corq.request("POST", "/api/v1/jobs", {**gang, **large})
    assert (refusal.status, refusal.json["field"]) == (400, "replicas")
    lone = corq.request("POST", "/api/v1/jobs", {**gang, "hold": True}).json["id"]
    refusal = corq.request("PATCH", f"/api/v1/jobs/{lone}", {"env": variables(2000)})
    assert (refusal.status, refusal.json["field"]) == (400, "replicas")
    lone = corq.request("POST", "/api/v1/jobs", {**gang, **large, "replicas": 1}).json["id"]
    refusal = corq.request("PATCH", f"/api/v1/jobs/{lone}", {"replicas": 1000})
    assert (refusal.status, refusal.json["field"]) == (400, "replicas")
    assert post(corq, {"pipeline": stages(1000), **large})["id"] == "e1"


def test_one_job_that_can_never_run_refuses_the_whole(corq):
    stages = {"fits": {"command": "true"}, "large": {"command": "true", "gpus": 3}}

    assert post(corq, {"pipeline": stages}, 400)["detail"].startswith("large: ")
    assert corq.json("ls", "--all") == []


def test_the_hook_command_hears_of_each_new_need(corq):
    calls = corq.folder / "calls"
    command = f"cat >> {calls}; echo $CORQ_NODES_NEEDED >> {calls}.needed"
    corq.configure(TWO_GPUS + f"autoscale: {{command: '{command}', step_down_every: 100ms}}")

    def latest():
        lines = calls.read_text().splitlines() if calls.exists() else []
        return json.loads(lines[-1]) if lines else {}

    corq("submit", "--array", "1-6", "--gpus", 1, "--", "sh", "-c", corq.gate().wait)
    until(lambda: latest().get("nodes_needed") == 3)
    assert latest()["workers_needed"] == 6
    assert b"\ncorq_nodes_needed 3\n" in corq.request("GET", "/metrics").content
    corq("cancel", "e1")

    needed = corq.folder / "calls.needed"
    until(lambda: needed.read_text().split()[-2:] == ["2", "1"], "the pool to shrink")


def test_a_webhook_that_fails_is_called_again_and_its_path_is_never_logged(corq):
    calls = []

    def handle(path, pool):
        calls.append((path, pool))
        return 503 if len(calls) == 1 else 200

    with webhook(handle) as url:
        corq.configure(TWO_GPUS + f"autoscale: {{webhook: '{url}/hidden?a=b'}}")
        corq("ls")
        until(lambda: len(calls) == 2)

    assert calls[0] == calls[1] and calls[0][0] == "/hidden?a=b"
    log = (corq.home / "server.log").read_text()
    assert "answered with status 503" in log and "hidden" not in log
