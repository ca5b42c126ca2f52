"""Every kind of job, while all that corq rests on is killed. See docs/reliability.md."""

import contextlib
import dataclasses
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from checker import breaches
from cluster import PROGRAMS, Database, Postgres
from faults import SHARES, Faults
from kube_bed import Kube
from needs import BUILD, need
from private_engine import private_engine
from sites import ClusterSite, LocalSite
from soak import Soak
from summary import figures, summary

SEED = int(os.environ.get("CORQ_SEED", 1))
JOBS = int(os.environ.get("CORQ_JOBS", 300))
KILLS = int(os.environ.get("CORQ_KILLS", 12))
KEPT = BUILD / "soak-failure"


@pytest.fixture
def folder():
    """Makes a folder. The paths are short, as those of sockets must be."""
    with tempfile.TemporaryDirectory(prefix="corq-", ignore_cleanup_errors=True) as top:
        os.chmod(top, 0o755)

        def make(name):
            Path(top, name).mkdir()
            return Path(top, name)

        yield make


@pytest.fixture
def kube():
    with contextlib.closing(Kube(alone=True)) as kube:
        yield kube


@pytest.fixture
def engine(folder):
    with private_engine(folder("docker"), live_restore=SEED % 4 >= 2) as engine:
        yield engine


@pytest.fixture
def postgres(folder):
    need(PROGRAMS, "PostgreSQL")
    postgres = Postgres(folder("postgres"))
    yield postgres
    postgres.stop("immediate")


@pytest.fixture
def sites(folder, engine, postgres, witness, kube):
    plans = [
        (LocalSite, "local-sqlite", None, engine),
        (LocalSite, "local-postgresql", Database(postgres), engine),
        (ClusterSite, "kubernetes-postgresql", Database(postgres), kube)
        if SEED % 2
        else (ClusterSite, "kubernetes-sqlite", None, kube),
    ]
    with contextlib.ExitStack() as stack:
        yield [
            stack.enter_context(contextlib.closing(kind(folder(name), witness, database, runtime)))
            for kind, name, database, runtime in plans
        ]


def keep(sites, evidence_by_site):
    shutil.rmtree(KEPT, ignore_errors=True)
    KEPT.mkdir()
    for site in sites:
        shutil.copy(site.corq.folder / "server.out", KEPT / f"{site.name}.log")
    for name, evidence in evidence_by_site.items():
        (KEPT / f"{name}.json").write_text(json.dumps(dataclasses.asdict(evidence)))


# The word in its name makes tests/kubernetes/conftest.py queue it with the others that are alone.
@pytest.mark.alone
@pytest.mark.timeout(600 + JOBS // 4 + KILLS * 5)
def test_nothing_is_lost_on_a_machine_or_on_kubernetes(sites, engine, kube, postgres):
    print(f"CORQ_SEED={SEED} CORQ_JOBS={JOBS} CORQ_KILLS={KILLS}; a failure is kept in {KEPT}")
    start = time.monotonic()
    faults = Faults(sites, engine, kube, postgres)
    soak = Soak(sites, faults, SEED, JOBS, KILLS)
    evidence = {}
    try:
        soak.play()
        evidence = soak.gather()
        print(summary(evidence, faults.kills))
        found = [f"{site}: {each}" for site in evidence for each in breaches(evidence[site])]
        print(f"{len(found)} breaches, {time.monotonic() - start:.0f} s", *found[:50], sep="\n")
        assert len(found) == 0
    except BaseException:
        keep(sites, evidence)
        raise

    # It proves nothing unless the kills and the preemptions have hit jobs.
    assert {kill.victim for kill in faults.kills} == set(SHARES)
    for outcome in ("lost", "preempted"):
        assert any(figures(each)[f"attempts that ended as {outcome}"] for each in evidence.values())
