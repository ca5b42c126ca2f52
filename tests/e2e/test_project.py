"""The demo, the installation, and the project's own checks."""

import subprocess

import check_layers
from harness import BINARY
from needs import BUILD, ROOT


def test_demo_runs_and_leaves_nothing(bare):
    env = {**bare.env, "TMPDIR": str(bare.work)}
    demo = [ROOT / "examples/demo.sh", BINARY]
    output = subprocess.check_output(demo, env=env, text=True, stdin=subprocess.DEVNULL)

    assert "needs 1 GPU; 0 of" in output
    assert "the loss diverged; lower the learning rate\n" in output
    assert "/ui/#sign-in=" in output.splitlines()[-1]
    assert list(bare.work.iterdir()) == []


def test_installed_binary_runs_a_job(bare):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", bare.folder / "prefix"], check=True)
    bare.binary = bare.folder / "prefix/bin/corq"

    assert bare("run", "echo", "hi").stdout == "hi\n"


def test_layer_check_finds_forbidden_includes(tmp_path):
    (tmp_path / "sched").mkdir()
    (tmp_path / "sched/plan.cpp").write_text(
        '#include "model/job.h"\n#include "os/fd.h"\n'
        '#include <boost/asio.hpp>\n#include "../os/fd.h"\n'
    )

    assert [line.partition("plan.cpp:")[2] for line in check_layers.violations(tmp_path)] == [
        "2: os/fd.h: sched may not include os",
        "3: boost/asio.hpp: only net may use that library",
        "4: ../os/fd.h: include it by its path from src/",
    ]
