"""Jobs beside an engine that is meddled with, dies or restarts, and one that hands out GPUs."""

import json
import os
import signal
import tempfile
from pathlib import Path

import pytest

from bed import IMAGE, docker_corq
from harness import TWO_GPUS, is_alive, kill, until
from private_engine import private_engine
from test_engine import container_of, make_image, run

FIRST_WAITS = "echo ready; [ $CORQ_ATTEMPT != 1 ] || sleep 1000"


@pytest.fixture
def engine(request):
    live_restore = getattr(request, "param", None) == "live-restore"
    with tempfile.TemporaryDirectory(prefix="corq-", ignore_cleanup_errors=True) as folder:
        with private_engine(Path(folder), live_restore) as engine:
            yield engine


@pytest.fixture
def private(engine):
    with docker_corq(engine) as corq:
        yield corq


def outcomes(job):
    return [attempt["outcome"] for attempt in job["attempts"]]


def supervisor_of(corq, job):
    """The process that has the job's log open."""
    log = f"{corq.home}/logs/{job}-1-0.log"
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "comm").read_text() == "corq-supervise\n":
                if log in map(os.readlink, (process / "fd").iterdir()):
                    return int(process.name)
        except OSError:
            continue
    raise AssertionError(f"job {job} has no supervisor")


def start(corq, script=FIRST_WAITS):
    """The job, and its container's first process."""
    job = corq.ready(script, "--image", IMAGE)
    return job, until(lambda: corq.pid_of(job))


def test_container_gets_only_its_own_cards(private, engine):
    image = make_image(engine, changes=["ENV NVIDIA_VISIBLE_DEVICES=all"])
    show = 'echo "$NVIDIA_VISIBLE_DEVICES/$CUDA_VISIBLE_DEVICES"'
    greedy = ["--env", "NVIDIA_VISIBLE_DEVICES=all"]
    assert run(private, show, "--gpus", 2, image=image).stdout == "0,1/0,1\n"
    private.running("sleep 1000", "--gpus", 1)

    assert run(private, show, "--gpus", 1, *greedy, image=image).stdout == "1/0\n"
    assert run(private, show, *greedy, image=image).stdout == "void/\n"
    asked = Path(f"{engine.hook}.log").read_text().split()
    assert asked == ["NVIDIA_VISIBLE_DEVICES=0,1", "NVIDIA_VISIBLE_DEVICES=1"]


def test_engine_without_nvidias_toolkit_says_so(corq):
    assert "NVIDIA Container Toolkit" in run(corq, "true", "--gpus", 1, code=125).stderr


@pytest.mark.parametrize("command", ["rm --force", "stop", "kill", "restart"])
def test_container_stopped_behind_corqs_back_is_lost(corq, docker, command):
    job, _ = start(corq)

    docker(*command.split(), container_of(corq, job), code=None)

    assert outcomes(corq.finish(job)) == ["lost", "succeeded"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_engine_restart_loses_the_attempt_even_if_it_exits_with_0(private, engine, number):
    job, _ = start(private, f"trap 'exit 0' TERM; {FIRST_WAITS} & wait")

    engine.end(number)
    engine.start()

    assert outcomes(private.finish(job)) == ["lost", "succeeded"]


@pytest.mark.parametrize("engine", ["live-restore"], indirect=True)
def test_jobs_outlast_an_engine_with_live_restore(private, engine):
    script = "echo ready; until [ -e {} ]; do sleep 0.05; done; echo done; exit 3"
    early = private.ready(script.format("early"), "--image", IMAGE)
    late = private.ready(script.format("late"), "--image", IMAGE)
    pid = until(lambda: private.pid_of(early))

    engine.end(signal.SIGTERM)
    (private.work / "early").touch()
    until(lambda: not is_alive(pid))
    engine.start()
    until(lambda: "engine was away" in private.log(late))
    (private.work / "late").touch()

    for job in (private.finish(early), private.finish(late)):
        assert (outcomes(job), job["exit_code"]) == (["failed"], 3)
    assert private.log(late).endswith("done\n")


def test_jobs_that_start_while_the_engine_is_away_wait_for_it(private, engine):
    def waiting():
        job = private.shell("true", "--image", IMAGE)
        until(lambda: "waiting for it" in private.job(job)["message"], "the job to wait")
        return job

    run(private, "true")
    engine.end(signal.SIGKILL)
    patient, cancelled = waiting(), waiting()

    private("cancel", cancelled)
    assert private.finish(cancelled)["state"] == "cancelled"
    private.configure(TWO_GPUS + "docker: {timeout: 1s}\n")
    private("server", "stop")
    assert "nothing listens there" in run(private, "true", code=125).stderr
    engine.start()
    assert outcomes(private.finish(patient)) == ["succeeded"]


def test_jobs_are_stopped_while_the_engine_is_dead(private, engine):
    cancelled, cancelled_pid = start(private)
    orphan = private.ready(FIRST_WAITS, "--image", IMAGE)
    orphan_pid = until(lambda: private.pid_of(orphan))
    engine.end(signal.SIGKILL)
    assert private.job(cancelled)["state"] == "running" and is_alive(cancelled_pid)

    private("cancel", cancelled)
    assert private.finish(cancelled)["state"] == "cancelled" and not is_alive(cancelled_pid)
    kill(supervisor_of(private, orphan))
    until(lambda: not is_alive(orphan_pid), "the orphan to be killed")
    engine.start()
    assert outcomes(private.finish(orphan)) == ["lost", "succeeded"]

    # The next server removes the container that the dead engine could not.
    private("server", "stop")
    private("ls")


def test_a_lost_attempt_lasts_until_a_later_supervisor_has_removed_its_container(corq):
    job = corq.running("sleep 600", "--image", IMAGE, "--no-requeue")
    started_at = corq.job(job)["started_at"]
    supervisor = supervisor_of(corq, job)
    corq.kill_server()
    kill(supervisor)
    # As it is left by a supervisor that dies while it waits for an engine that has hung up.
    (path,) = (corq.home / "run").glob(f"*-{job}-1-0.record")
    record = json.loads(path.read_text().splitlines()[-1]) | {"awaits_removal": True}
    record["status"] |= {"state": "ended", "ending": {"at": started_at, "cause": "lost"}}
    path.write_text(json.dumps(record) + "\n")

    (attempt,) = corq.finish(job)["attempts"]

    assert attempt["outcome"] == "lost" and attempt["finished_at"] > started_at
