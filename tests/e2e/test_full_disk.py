"""A home on a small tmpfs, which runs out of blocks or of inodes."""

import errno
import itertools
import shutil
import subprocess

import pytest

import accounts
from harness import TWO_GPUS, is_alive, until
from namespaces import Machine

CAUSES = {"blocks": "is full", "inodes": "is out of inodes"}


class Disk:
    def __init__(self, machine, lacking):
        self.filler = machine.root / "var/lib/filler"
        self.lacking = lacking
        self.complaint = f"the disk that holds /var/lib/home {CAUSES[lacking]}"
        remount = ["mount", "-o", "remount,size=40m,nr_inodes=200", "/var/lib"]
        subprocess.run(["nsenter", f"--target={machine.holder.pid}", "-m", *remount], check=True)
        self.filler.mkdir()
        self.names = itertools.count()

    def fill(self):
        with pytest.raises(OSError) as failure:
            for name in self.names:
                size = shutil.disk_usage(self.filler).free or 1 if self.lacking == "blocks" else 0
                (self.filler / str(name)).write_bytes(bytes(size))
        assert failure.value.errno == errno.ENOSPC

    def make_room(self):
        for file in self.filler.iterdir():
            file.unlink()


@pytest.fixture(params=CAUSES)
def disk(request, bare):
    machine = Machine(bare)
    disk = Disk(machine, request.param)
    bare.env["CORQ_HOME"] = "/var/lib/home"
    bare.home = machine.root / "var/lib/home"
    bare.configure(TWO_GPUS)
    yield disk
    disk.make_room()
    machine.close()


@pytest.fixture
def corq(disk, bare):
    return bare


def runs(corq):
    return sorted((corq.work / "runs").read_text().split())


def test_jobs_live_on_and_wait_and_can_be_cancelled(corq, disk):
    full, freed = corq.gate(), corq.gate()
    begin = "echo $CORQ_JOB_ID >> runs; echo ready"
    noise = f"{begin}; {full.wait}; seq 100000; corq report loss=1"
    printing = corq.ready(f"{noise}; touch printed; {freed.wait}; echo last")
    ending = corq.ready(noise, "--gpus", 2)
    endless = corq.ready(f"{begin}; sleep 600")
    waiting, unwanted = (corq.shell(begin, "--gpus", 2) for _ in range(2))
    disk.fill()

    for flags in [], ["--array", "1-3"]:
        refused = corq("submit", *flags, "true", code=1)
        assert refused.stdout == "" and disk.complaint in refused.stderr
    corq("cancel", endless, unwanted)
    assert corq.finish(endless)["state"] == "cancelled"
    disk.fill()
    full.open()
    ended = corq.finish(ending)
    assert (ended["state"], ended["results"]) == ("succeeded", {"loss": 1})
    assert ("output could not be written" in ended["message"]) == (disk.lacking == "blocks")
    until((corq.work / "printed").exists)
    until(lambda: disk.complaint in corq.job(waiting)["message"], "the start to be put off")
    assert corq.log(endless) == "ready\n"
    for read in ["ls", "--all"], ["nodes"], ["usage"], ["events"], ["stats", printing]:
        corq(*read)

    disk.make_room()
    freed.open()
    assert corq.finish(waiting)["attempt"] == corq.finish(printing)["attempt"] == 1
    assert corq.log(waiting) == "ready\n"
    last = " bytes of output could not be written]" if disk.lacking == "blocks" else "100000"
    assert corq.log(printing).endswith(f"{last}\nlast\n")
    assert runs(corq) == [str(job) for job in (printing, ending, endless, waiting)]
    assert corq.finish(corq.submit("true"))["id"] == unwanted + 1
    accounts.check_every_job(corq)


@pytest.mark.parametrize("disk", ["blocks"], indirect=True)
def test_repeat_of_a_stored_submission_is_answered(corq, disk):
    def send(key):
        body = {"command": "true", "hold": True}
        return corq.request("POST", "/api/v1/jobs", body, {"Idempotency-Key": key})

    corq("ls")
    first = send("stored")
    disk.fill()
    repeat, new = send("stored"), send("new")

    assert (repeat.status, repeat.json["id"]) == (201, first.json["id"])
    assert new.status == 503 and disk.complaint in new.json["detail"]


@pytest.mark.parametrize("how", ["killed", "stopped"])
def test_server_starts_or_says_why_not(corq, disk, how):
    gate = corq.gate()
    job = corq.ready(f"echo $CORQ_JOB_ID >> runs; echo ready; {gate.wait}; exit 7")
    process = corq.pid_of(job)
    corq.kill_server() if how == "killed" else corq("server", "stop")
    disk.fill()

    listing = corq("ls", code=None)
    gate.open()
    until(lambda: not is_alive(process))

    if (how, disk.lacking) == ("killed", "blocks"):
        # Its write-ahead log is still there, with the room in it.
        assert corq.finish(job)["exit_code"] == 7
    else:
        assert listing.returncode == 1 and disk.complaint in listing.stderr

    disk.make_room()
    assert (corq.finish(job)["exit_code"], runs(corq)) == (7, [str(job)])
    accounts.check_every_job(corq)


@pytest.mark.parametrize("disk", ["blocks"], indirect=True)
def test_results_wait_once_the_reserve_is_used_up(corq, disk):
    gate = corq.gate()
    job = corq.ready(f"echo $CORQ_JOB_ID >> runs; echo ready; {gate.wait}; exit 7")
    process = corq.pid_of(job)
    held = corq.submit("--hold", "true")
    disk.fill()
    priorities = itertools.cycle([1, 2])

    def change():
        return corq.request("PATCH", f"/api/v1/jobs/{held}", {"priority": next(priorities)})

    saved = next(count for count in range(5000) if change().status != 200)
    gate.open()
    until(lambda: not is_alive(process))

    assert saved > 50
    assert "disk is full" in change().json["detail"]
    disk.make_room()
    assert (corq.finish(job)["exit_code"], runs(corq)) == (7, [str(job)])
    accounts.check_every_job(corq)
