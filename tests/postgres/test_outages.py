"""The database goes away, and the server does not."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PATIENCE, is_alive, until

NOT_SAVED = "nothing was changed"
IN_DOUBT = "may still take effect"


def drain(corq):
    until(lambda: corq("ls", "--json", code=None).stdout.strip() == "[]", "all jobs to end")


def test_jobs_go_on_while_the_database_is_down(corq, postgres):
    gate = corq.gate()
    running = corq.running(gate.wait, "--gpus", 2)
    queued = corq.shell("true", "--gpus", 1)
    server, pid = corq.server_pid(), corq.pid_of(running)

    postgres.stop()
    assert NOT_SAVED in corq("submit", "--", "true", code=1).stderr
    assert NOT_SAVED in corq("team", "set", "vision", code=1).stderr
    assert "cannot reach PostgreSQL" in corq("ls", code=1).stderr
    assert is_alive(pid)
    gate.open()
    until(lambda: not is_alive(pid))
    postgres.start()

    drain(corq)
    jobs = [(job["id"], job["state"], job["attempt"]) for job in corq.json("ls", "--all")]
    assert sorted(jobs) == [(running, "succeeded", 1), (queued, "succeeded", 1)]
    assert corq.json("team", "ls") == []
    assert corq.server_pid() == server


@pytest.mark.parametrize("route, options", [("jobs", {}), ("experiments", {"array": "1-2"})])
def test_a_submission_during_an_outage_is_not_said_to_be_saved(corq, postgres, route, options):
    corq("ls")
    postgres.stop()

    body, key = {"command": "true", **options}, {"Idempotency-Key": "k"}
    refusal = corq.request("POST", f"/api/v1/{route}", body, key)
    postgres.start()

    assert refusal.status == 503 and refusal.json["detail"].startswith(NOT_SAVED)


def test_a_command_that_waits_outlasts_a_restart(corq, postgres):
    gate = corq.gate()
    corq.running(gate.wait, "--gpus", 2)
    waiting = corq.start("run", "--gpus", 1, "--", "echo", "done")
    until(lambda: len(corq.json("ls")) == 2)

    postgres.stop()
    listing = corq.start("ls")
    postgres.start()

    assert listing.wait(PATIENCE) == 0
    gate.open()
    assert (waiting.communicate(timeout=PATIENCE)[0], waiting.returncode) == ("done\n", 0)


def test_a_run_outlasts_a_long_outage_and_then_cancels(corq, postgres):
    run = corq.start("run", "--", "sh", "-c", "echo ready; exec sleep 600")
    assert run.stdout.readline() == "ready\n"

    postgres.stop()
    run.send_signal(signal.SIGINT)
    assert any("waiting for the server: " in line for line in run.stderr)
    assert "cannot reach PostgreSQL" in corq("ls", code=1).stderr
    postgres.start()

    run.communicate(timeout=PATIENCE)
    assert corq.finish(1)["state"] == "cancelled"


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_each_accepted_job_runs_once_across_restarts(corq, postgres, mode):
    corq("ls")
    server = corq.server_pid()
    accepted, refusals, enough = [], [], threading.Event()

    def submit():
        while not enough.is_set():
            result = corq(*corq.counted(), code=None)
            if result.returncode == 0:
                accepted.append(int(result.stdout))
            else:
                refusals.append(result.stderr)

    def await_more(results, count):
        goal = len(results) + count
        until(lambda: len(results) >= goal)

    with ThreadPoolExecutor() as pool:
        submitters = [pool.submit(submit) for _ in range(4)]
        try:
            for _ in range(3):
                await_more(accepted, 25)
                postgres.stop(mode)
                postgres.start()
            await_more(accepted, 25)
        finally:
            enough.set()
    for submitter in submitters:
        submitter.result()
    drain(corq)

    runs = corq.runs()
    unsure = [text for text in refusals if NOT_SAVED not in text]
    assert all(IN_DOUBT in text for text in unsure)
    assert len(set(runs)) == len(runs) and len(set(accepted)) == len(accepted)
    assert set(accepted) <= set(runs) and len(runs) <= len(accepted) + len(unsure)
    assert corq.server_pid() == server


@pytest.mark.parametrize("part", ["request", "answer"])
def test_a_commit_that_goes_unanswered_is_found_out(corq, proxy, part):
    corq.use_database(proxy.url)
    corq("ls")
    proxy.lose = part

    job = int(corq(*corq.counted()).stdout)

    assert proxy.losses == 1
    assert (corq.finish(job)["state"], corq.job(job)["attempt"]) == ("succeeded", 1)
    assert corq.finish(int(corq(*corq.counted()).stdout))["id"] == job + 1
    assert corq.runs() == [job, job + 1]


def test_a_commit_that_stays_in_doubt_is_not_called_a_failure(corq, proxy):
    corq.use_database(proxy.url)
    gate = corq.gate()
    earlier = corq.running(gate.wait)
    proxy.lose, proxy.mode_after_loss = "answer", "closed"

    assert IN_DOUBT in corq(*corq.counted(), code=1).stderr
    assert NOT_SAVED in corq(*corq.counted(), code=1).stderr
    gate.open()
    proxy.mode = "open"

    drain(corq)
    assert corq.runs() == [earlier + 1]
    assert [job["state"] for job in corq.json("ls", "--all")] == ["succeeded"] * 2


def test_a_silent_database_holds_up_neither_commands_nor_a_stop(corq, proxy):
    corq.use_database(proxy.url)
    gate = corq.gate()
    job = corq.running(gate.wait)
    server = corq.server_pid()

    proxy.mode = "silent"
    assert NOT_SAVED in corq("submit", "--", "true", code=1).stderr
    corq("server", "stop")

    assert not is_alive(server)
    proxy.mode = "open"
    gate.open()
    assert corq.finish(job)["attempt"] == 1
