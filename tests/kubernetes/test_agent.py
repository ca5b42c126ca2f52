"""`corq agent` and the kubelet's summary, on real pods. test_chart.py has the DaemonSet."""

import contextlib
import datetime
import json
import re
import socket
from pathlib import Path

import pytest

from agents import QUICK, await_agent, await_stats, end_and_keep_totals, node_of
from agents import start_agent, usage_of
from device_plugin import RESOURCE, device_plugin
from driver import Driver
from harness import PATIENCE, kill, until
from kube_bed import HOST
from pod_jobs import IDLE, pod_of, start

MIB = 2**20
ON_NODE1 = ["--node-selector", "kubernetes.io/hostname=node1"]
NODE1 = "/api/v1/nodes/node1"

# Computes until the kernel has counted half a second for the shell.
HALF_A_SECOND = """
    while read -r line </proc/$$/stat; set -- $line; [ $((${14} + ${15})) -lt 50 ]; do :; done"""


@pytest.fixture
def corq(corq):
    corq.use_cluster(f"monitor: {json.dumps(QUICK['monitor'])}")
    return corq


@pytest.fixture
def listener():
    with socket.create_server((HOST, 0)) as listener:
        listener.settimeout(PATIENCE)
        yield listener


def address_of(listener):
    return f"{HOST} {listener.getsockname()[1]}"


def survey(*replicas, late_by=0):
    at = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=late_by)
    return {"at": at.isoformat(timespec="milliseconds"), "replicas": list(replicas)}


def sample(job, **figures):
    return {"job": job, "attempt": 1, "rank": 0, **figures}


@pytest.mark.sanitized
def test_agent_measures_a_known_load_until_it_is_lost(corq, listener):
    assert node_of(corq, "node1")["agent"]["state"] == "none"
    agent = start_agent(corq)
    script = f"""{HALF_A_SECOND}
        head -c {5 * MIB} /dev/zero >$CORQ_SCRATCH/file
        nc {address_of(listener)} <$CORQ_SCRATCH/file &
        dd if=/dev/zero bs=64M count=1 | sleep 600 &
        {IDLE}"""
    job = start(corq, script, "--memory", "256M", *ON_NODE1)
    with listener.accept()[0].makefile("rb") as received:
        assert len(received.read(5 * MIB)) == 5 * MIB
    least = {"memory_bytes": 64 * MIB, "scratch_bytes": 5 * MIB, "net_tx_bytes": 5 * MIB}
    stats = await_stats(corq, job, cpu_seconds=0.5, **least)

    assert stats["cpu_seconds"] < 3
    assert stats["memory_bytes"] < 96 * MIB and stats["memory_limit_bytes"] == 256 * MIB
    assert stats["scratch_bytes"] < 6 * MIB and stats["net_tx_bytes"] < 10 * MIB
    assert stats["gpus"] == []
    assert re.search(
        r"^node1 +ready +running .*^node2 +ready +none ", corq("nodes").stdout, re.M | re.S
    )
    assert end_and_keep_totals(corq, job)["scratch_peak_bytes"] >= 5 * MIB

    agent.terminate()
    assert agent.wait(PATIENCE) == 0
    await_agent(corq, "node1", "lost")
    assert "Node node1 has a note: its agent has been silent since" in corq("nodes").stdout


@pytest.mark.alone
def test_job_has_the_card_that_the_kubelet_gave_and_its_totals_outlast_the_agent(corq):
    driver = Driver(corq, cards=4)
    driver.say("0 busy 10", "2 busy 80")
    template = {"spec": {"containers": [{"resources": {"limits": {RESOURCE: 1}}}]}}
    corq.use_cluster(f"monitor: {json.dumps(QUICK['monitor'])}", pod_template=template)
    first = start_agent(corq)
    cards = until(lambda: node_of(corq, "node1")["agent"]["gpus"], "the inventory")
    assert [card["name"] for card in cards] == ["NVIDIA H200"] * 4
    assert cards[2]["uuid"] in corq("nodes", "node1").stdout
    kill(first.pid)

    with device_plugin(corq.kube, "node1", [cards[2]["uuid"]]) as folder:
        second = start_agent(corq, "--device-plugins", folder)
        # A pod that only sleeps may use less than the millisecond that CPU time is counted in.
        job = start(corq, f"{HALF_A_SECOND}; {IDLE}", "--gpus", 1, *ON_NODE1)
        (gpu,) = await_stats(corq, job, gpu_busy_seconds=1)["gpus"]
        assert (gpu["index"], gpu["uuid"], gpu["utilization_percent"]) == (2, cards[2]["uuid"], 80)

        kill(second.pid)
        before = corq.json("stats", job)["gpu_busy_seconds"]
        # Counting from zero, this much would never pass what has been reached.
        driver.say("2 busy 1")
        start_agent(corq, "--device-plugins", folder)
        await_stats(corq, job, gpu_busy_seconds=before + 0.002)

    row = end_and_keep_totals(corq, job)
    assert row["gpu_hours"] > row["gpu_hours_busy"] > 0 and row["energy_kwh"] > 0
    (gpu,) = corq.json("stats", job)["gpus"]
    assert (gpu["index"], gpu["summary"]["gpu_percent"]["max"]) == (2, 80)


@pytest.mark.alone
def test_without_a_word_from_the_kubelet_a_card_is_known_by_its_processes(corq):
    driver = Driver(corq, cards=4)
    start_agent(corq, "--device-plugins", corq.folder)
    job = start(corq, "echo ready; exec sleep 7654", "--gpus", 1, *ON_NODE1)
    note = f"its agent cannot tell which whole GPUs job {job} has"
    until(lambda: note in node_of(corq, "node1")["notes"], "the note")

    def measured_cards():
        return [gpu for gpu in corq.json("stats", job)["gpus"] if gpu["uuid"]]

    assert measured_cards() == []
    driver.say("1 process 1", f"3 process {pid_with('sleep', '7654')}")
    (gpu,) = until(measured_cards, "its card")

    assert (gpu["index"], gpu["processes"][0]["name"]) == (3, "sleep")


def pid_with(*words):
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if file.read_bytes().split(b"\0")[:-1] == [word.encode() for word in words]:
                return file.parent.name


@pytest.mark.sanitized
def test_job_that_works_and_ends_while_no_server_runs_keeps_its_totals(corq, listener):
    start_agent(corq)
    script = f"echo ready; nc {address_of(listener)} -e head -n 1; {HALF_A_SECOND}; sleep 2"
    job = start(corq, script, *ON_NODE1)
    pod = pod_of(corq, job)
    assert await_stats(corq, job, cpu_seconds=0)["cpu_seconds"] < 0.5

    corq.kill_server()
    listener.accept()[0].close()
    corq.kube.await_phase(pod, "Succeeded")

    assert corq.finish(job)["state"] == "succeeded"
    await_stats(corq, job, cpu_seconds=0.5)
    assert usage_of(corq, job)["cpu_seconds"] >= 0.5
    await_agent(corq, "node1", "running")


def test_agent_starts_runs_and_may_speak_only_of_its_own_node(corq):
    def post(route, body, status=200):
        response = corq.request("POST", route, body)
        assert response.status == status, response.content
        return response.json

    here = start(corq, IDLE, *ON_NODE1)
    there = start(corq, IDLE, "--node-selector", "kubernetes.io/hostname=node2")
    assert "has not registered" in post(f"{NODE1}/surveys", {}, 409)["detail"]
    post("/api/v1/nodes/node9/agent", {}, 404)
    briefing = post(f"{NODE1}/agent", {"version": "9.9"})
    assert [replica["job"] for replica in briefing["replicas"]] == [here]

    def state_after(report):
        post(f"{NODE1}/surveys", report)
        return node_of(corq, "node1")["agent"]["state"]

    # On a slow machine it may be lost again before the look.
    assert until(lambda: {state_after({})} - {"lost"}) == {"starting"}
    assert until(lambda: {state_after({"surveys": [survey()]})} - {"lost"}) == {"running"}

    def notes_after_an_old_survey():
        post(f"{NODE1}/surveys", {"surveys": [survey(late_by=7200)]})
        return str(node_of(corq, "node1")["notes"])

    until(lambda: "its agent's surveys are 2h" in notes_after_an_old_survey(), "the note")

    claims = [sample(job, used={"io_read_bytes": 77}) for job in (here, there, 99)]
    assert post(f"{NODE1}/surveys", {"surveys": [survey(*claims)]})["left_out"] == 2
    assert [corq.json("stats", job)["io_read_bytes"] for job in (here, there)] == [77, None]

    for wrong, words in [
        (survey(late_by=-3600), "is the node's clock right?"),
        (survey(sample(here, memory_bytes=-1)), "memory_bytes: -1 is not from 0"),
    ]:
        assert words in post(f"{NODE1}/surveys", {"surveys": [wrong]}, 400)["detail"]


def test_without_an_agent_the_kubelet_is_asked(corq):
    script = f"dd if=/dev/zero bs=64M count=1 | sleep 600 & {HALF_A_SECOND}; {IDLE}"
    job = start(corq, script, "--memory", "256M", *ON_NODE1)
    stats = await_stats(corq, job, cpu_seconds=0.5, memory_bytes=64 * MIB)

    assert stats["cpu_seconds"] < 3 and stats["memory_bytes"] < 96 * MIB
    assert (stats["memory_limit_bytes"], stats["io_read_bytes"]) == (256 * MIB, None)
    end_and_keep_totals(corq, job)


def test_server_that_may_not_ask_the_kubelet_says_so(corq):
    kube, name = corq.kube, {"name": corq.namespace}
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    resources = ["nodes", "pods", "pods/log", "pods/exec", "services", "events"]
    rule = {"apiGroups": [""], "resources": resources, "verbs": ["*"]}
    kube.create(f"{rbac}/clusterroles", {"metadata": name, "rules": [rule]})
    account = {"kind": "ServiceAccount", "name": "default", "namespace": corq.namespace}
    binding = {"metadata": name, "roleRef": {"kind": "ClusterRole", **name}, "subjects": [account]}
    kube.create(f"{rbac}/clusterrolebindings", binding)
    kube.write_kubeconfig(corq.kubeconfig, {"token": kube.account_token(corq.namespace, "default")})
    until(lambda: corq.json("nodes"), "the role to hold")
    job = start(corq, IDLE, *ON_NODE1)

    (note,) = until(lambda: node_of(corq, "node1")["notes"], "the note")
    assert "its jobs are not measured" in note and "may not get nodes/proxy" in note
    assert corq.json("stats", job)["cpu_seconds"] is None
    assert node_of(corq, "node2")["notes"] == []
