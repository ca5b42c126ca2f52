"""The parts of retention that need no second run on PostgreSQL."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from harness import TWO_GPUS, until
from test_pruning import PRUNED, log_names, prunings, restart_with, run_sql, stored_ids


@pytest.mark.parametrize(
    "setting, fault",
    [
        ("0", "retention: the time must be above zero"),
        ("{logs: 0s}", "logs: the time must be above zero"),
        ("90", '"90" is ambiguous'),
        ("-3d", "a duration"),
        ("{jobs: soon}", "a duration"),
        ("[90d]", "a map of jobs, logs and samples"),
        ("{log: 1d}", '"log"'),
    ],
)
def test_a_bad_setting_is_refused(bare, setting, fault):
    bare.configure(f"retention: {setting}\n")

    error = bare("server", code=1).stderr

    assert "config.yaml:1: " in error and fault in error


def test_samples_go_once_their_job_has_ended(corq):
    corq.configure(TWO_GPUS + "monitor: {period: 0.1s}\nretention: {samples: 0.01s}\n")
    gate = corq.gate()
    job = corq.running(gate.wait)

    def points(path):
        return corq.request("GET", f"/api/v1/{path}/history").json["points"]

    first = until(lambda: points(f"jobs/{job}"), "a sample")[0]
    until(lambda: prunings(corq).count("samples of 1 node") >= 2, "the node's samples to go")
    assert points(f"jobs/{job}")[0] == first
    gate.open()

    until(lambda: not points(f"jobs/{job}") and not points(f"nodes/{corq.node()['name']}"))
    assert (stored_ids(corq), log_names(corq)) == ({job}, {"1-1-0.log"})


@pytest.mark.parametrize("is_database_lost", [False, True])
def test_a_restore_gives_no_pruned_id_again(corq, is_database_lost):
    corq("run", "--", "true")
    corq("backup", "copy.db")
    corq("wait", corq.experiment("--param", "n=1,2", "--", "true"))
    restart_with(corq, "0.01s")
    until(lambda: not stored_ids(corq) and not log_names(corq), "all to be pruned")
    corq("server", "stop")
    for path in corq.home.glob("corq.db*") if is_database_lost else []:
        path.unlink()

    corq("restore", "copy.db")

    assert corq.submit("--", "true") == 4
    assert corq.experiment("--param", "n=1,2", "--", "true") != "e1"


def test_every_view_of_what_was_pruned_says_so(corq):
    corq("wait", corq.experiment("--param", "n=1,2", "--", "true"))
    restart_with(corq, "0.01s")
    until(lambda: not stored_ids(corq) and not corq.json("experiments", "--all"), "all to go")
    of_job = ["", "/why", "/logs", "/stats", "/history", "/curves", "/submission"]
    of_experiment = ["", "/stats", "/trials", "/stages", "/curves?name=loss&jobs=1"]

    assert PRUNED in corq("ls", "e1", "--all", "--sort", "name", code=1).stderr
    for path in ["jobs/1" + it for it in of_job] + ["experiments/e1" + it for it in of_experiment]:
        answer = corq.request("GET", "/api/v1/" + path)
        assert answer.status == 404 and PRUNED in answer.json["detail"], path


def test_the_room_of_pruned_jobs_is_used_again(corq):
    restart_with(corq, "0.01s")
    sizes = []
    for turn in range(3):
        bulk = {f"BULK{part}": str(turn) * 100_000 for part in range(4)}
        sweep = corq.experiment("--param", "n=1..5000", "--hold", "--", "true", env=bulk)
        corq("cancel", sweep)
        until(lambda: run_sql(corq, "SELECT count(*) FROM environments") == "0", "all to be pruned")
        sizes.append(int(run_sql(corq, "PRAGMA page_count")))

    assert sizes[-1] < sizes[0] * 1.1


def test_nothing_wakes_for_a_job_that_must_stay(corq):
    parent = corq.finish(corq.shell("true"))["id"]
    corq.submit("--hold", "--after", parent, "--", "true")
    restart_with(corq, "{jobs: 0.01s}")
    threads = Path(f"/proc/{corq.server_pid()}/task").iterdir()
    pruner = next(each for each in threads if (each / "comm").read_text() == "corq-pruner\n")

    def is_still():
        before = (pruner / "schedstat").read_text()
        time.sleep(0.6)  # Rounds may follow each other after a quarter of a second.
        return (pruner / "schedstat").read_text() == before

    until(is_still, "the pruner to rest")


def test_a_job_that_is_retried_once_it_was_found_old_stays(corq):
    # The samples of a running job make for round after round.
    corq.configure(TWO_GPUS + "monitor: {period: 0.1s}\nretention: {jobs: 1d, samples: 0.01s}\n")
    corq.running(corq.gate().wait)

    def retry_in_time():
        job = corq.finish(corq.shell("true"))["id"]
        with closing(sqlite3.connect(corq.home / "corq.db")) as database:
            # The lock keeps the retry unsaved, and so unseen, while the pruning looks.
            database.executescript(
                f"UPDATE jobs SET finished_at = 1 WHERE id = {job}; BEGIN IMMEDIATE"
            )
            retry = corq.connect()
            retry.request("POST", f"/api/v1/jobs/{job}/retry", "{}")
            until(lambda: f"{job}-1-0.log" not in log_names(corq), "the pruning to begin")
        return retry.getresponse().status == 200 and job

    job = until(retry_in_time, "a retry to come first")

    assert corq.finish(job)["attempt"] == 2
    until(lambda: any("1 log file" in each for each in prunings(corq)), "the pruning to end")
    assert job in stored_ids(corq)
