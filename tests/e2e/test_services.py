"""What the commands say of services. tests/conformance has what the executors do for them."""

from harness import until


def states(corq, job):
    return [replica["state"] for replica in corq.job(job)["replicas"]]


def await_states(corq, job, expected):
    until(lambda: states(corq, job) == expected, f"the replicas to be {expected}")


def test_service_starts_with_the_replicas_that_fit_and_says_so(corq):
    corq.configure("node: {cpus: 3}")
    holder = corq.running("sleep 600")
    job = corq.shell("sleep 600", "--service", "--replicas", 5)
    await_states(corq, job, ["running"] * 2 + ["queued"] * 3)

    for words in (["ls"], ["show", job], ["why", job]):
        assert "2 of 5 replicas run; the next waits: " in corq(*words).stdout
    why = corq.json("why", job)
    assert (why["state"], why["reason"]) == ("running", "resources")
    assert holder in why["blocked_by"]

    corq("cancel", holder)
    await_states(corq, job, ["running"] * 3 + ["queued"] * 2)
    corq("scale", job, 1)
    await_states(corq, job, ["running"])
    assert corq.node()["cpus_used"] == 1


def test_service_can_be_paused_and_cancelled_during_its_backoff(corq):
    job = corq.shell("exit 3", "--service", "--retry-delay", "4m")
    await_states(corq, job, ["restarting"])
    assert "restarting in 3m" in corq("show", job).stdout
    assert "replica 0 waits to restart: exited with code 3" in corq("ls").stdout

    assert "is paused" in corq("pause", job, "--restart").stdout
    assert corq.node()["cpus_used"] == 0
    corq("resume", job)
    await_states(corq, job, ["restarting"])

    corq("cancel", job)
    assert [one["outcome"] for one in corq.job(job)["attempts"]] == ["paused", "cancelled"]


def test_scale_refuses_zero_and_a_job_that_is_no_service(corq):
    service = corq.shell("true", "--service", "--begin", "+1h")
    plain = corq.shell("true", "--begin", "+1h")

    assert "corq pause" in corq("scale", service, 0, code=2).stderr
    assert "not a whole number" in corq("scale", service, "many", code=2).stderr
    assert "is no service" in corq("scale", plain, 2, code=1).stderr
    response = corq.request("PATCH", f"/api/v1/jobs/{service}", {"replicas": 0})
    assert response.status // 100 == 4 and "pause it" in response.json["detail"]
    assert [corq.job(job)["replica_count"] for job in (service, plain)] == [1, 1]


def test_service_on_a_fixed_port_of_this_machine_cannot_be_scaled_up(corq):
    job = corq.shell("true", "--service", "--port", "http=18080", "--retry-delay", "1h")

    assert "auto" in corq("scale", job, 2, code=1).stderr

    corq("cancel", job)


def test_the_simulator_counts_only_the_replicas_that_had_a_place(corq):
    job = corq.shell("sleep 600", "--service", "--gpus", 1, "--replicas", 4)
    await_states(corq, job, ["running"] * 2 + ["queued"] * 2)
    corq("cancel", job)
    corq.finish(job)

    live = corq.json("sim", "replay", "--from-history")
    corq("server", "stop")

    assert corq.json("sim", "replay", "--from-history") == live
    assert live["never_started"] == 0
    assert 0 < live["actual"]["gpu_utilisation"] <= 1
