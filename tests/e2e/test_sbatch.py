"""What sbatch makes of its options. tests/slurm holds it against the real one."""

import getpass
import json
import os
import subprocess

import pytest

from harness import until
from lab import OWNER, Lab
from slurm_commands import Slurm

GIB = 2**30
TWO_TYPES = """
node:
  cpus: 8
  memory: 16G
  gpus: [{type: a100-sxm4, count: 2}, {type: h100, count: 2}]
resources: {matlab: 4}
"""


def asked(job):
    need = job["resources"]
    return len(job["roles"]) or 1, need["cpus"], need["gpus"], need["gpu_type"], need["memory"]


@pytest.fixture
def mixed(bare):
    bare.configure(TWO_TYPES)
    return Slurm(bare)


@pytest.mark.parametrize(
    "flags, wanted",
    [
        ("", (1, 1, 0, None, None)),
        ("--gres=gpu", (1, 1, 1, None, None)),
        ("--gres gpu:a100:2 --mem 2048", (1, 1, 2, "a100-sxm4", 2 * GIB)),
        ("-G h100:2 --cpus-per-gpu 3 --mem-per-gpu 1G", (1, 6, 2, "h100", 2 * GIB)),
        ("-n2 -c3 --gpus-per-task 1 --mem-per-cpu 1G", (1, 6, 2, None, 6 * GIB)),
        ("-N2 --ntasks-per-node 2 --gpus-per-node 1 --mem 0", (2, 2, 1, None, None)),
        ("-n 6 --tasks-per-node 3", (2, 3, 0, None, None)),
        ("-n 20 -O", (1, 1, 0, None, None)),
        ("--exclusive", (1, 8, 0, None, None)),
        ("-N3 --exclusive --ntasks-per-node 1 -m cyclic", (2, 2, 0, None, None)),
        ("-G1 -p h100", (1, 1, 1, "h100", None)),
        ("-G1 -p gpu-h100,a100", (1, 1, 1, "a100-sxm4|h100", None)),
        ("-G1 -p gpu -C [v100|H100]", (1, 1, 1, "h100", None)),
    ],
)
def test_resources(mixed, flags, wanted):
    assert asked(mixed.held(*flags.split())) == wanted


def test_options_that_corq_has_under_other_names(mixed):
    mixed.corq("team", "set", "vision", "--quota", "h100=2", "--member", getpass.getuser())
    flags = "-A Vision --wckey paper -q high --nice=7 -t 1-2 --no-requeue --signal B:USR1@90"
    job = mixed.held(*flags.split(), "--mail-type=BEGIN,FAIL", "-L", "matlab:2", "-b", "2099-03-01")

    assert (job["team"], job["project"], job["priority"]) == ("vision", "paper", 143)
    assert (job["time_limit"], job["no_requeue"], job["state"]) == (26 * 3600, True, "paused")
    assert job["warn_signal"] == {"signal": "USR1", "before": 90}
    assert (job["notify"], job["counted_resources"]) == (["start", "failure"], {"matlab": 2})
    assert job["begin"].startswith("2099-0")
    assert mixed.held("--qos=preemptible")["preemptible"]
    assert 'no team "visoin"; did you mean "vision"?' in (
        mixed("sbatch", "-A", "visoin", "--wrap", "true", code=1).stderr
    )


@pytest.mark.parametrize(
    "directive, cause",
    [
        ("--deadline=now+1day", "--deadline: corq cannot do this; use `corq submit --deadline"),
        ("--container-image=pytorch", "--container-image: corq cannot do this"),
        ("--gres=gpu:1,lscratch:10", '--gres: corq has no "lscratch"'),
        ("-G1 -p batch", 'no partition "batch"; the types of GPU are a100-sxm4, h100'),
        ("-G h100:1 -C a100", "--constraint: this rules out"),
        ("-N2 -m cyclic", "--distribution: corq gives each node a block"),
        ("-w elsewhere", '--nodelist: there is no node "elsewhere"'),
        ("-d afterok:77", '--dependency: there is no job "77"'),
        ("-d aftercorr:1", "--dependency: corq has no aftercorr"),
        ("-d afterok:1?afterok:2", "--dependency: corq waits for all"),
        ("-a 0-99999999", "--array: an array has at most 1000000 tasks"),
        ("--gpu-bind=map_gpu:1,0", "--gpu-bind: corq takes none"),
        ("hetjob", "corq has no heterogeneous jobs"),
        ("--gpus-per-nod=1 --ntask=2", 'option "--ntask" is ambiguous'),
        ("--job-nme=x", 'unrecognized option "--job-nme"; did you mean "job-name"?'),
    ],
)
def test_what_would_change_the_result_is_refused_by_name_and_line(mixed, directive, cause):
    script = mixed.script("#SBATCH -J fine", f"#SBATCH {directive}", "true")

    refused = mixed("sbatch", script, code=None)

    assert refused.returncode in (1, 255) and refused.stdout == ""
    assert refused.stderr.startswith("sbatch: error: job.sh:3: ") and cause in refused.stderr
    assert mixed.corq.json("ls", "--all") == []


def test_what_would_not_is_warned_about(slurm):
    script = slurm.script(
        "#SBATCH --hint=nomultithread -G1 -p batch -A lab -q long -x gpu7",
        "#SBATCH --mail-type=END,TIME_LIMIT_90 --mail-user=ada@example.org",
        "echo ran",
        "#SBATCH -n 2",
    )

    done = slurm("sbatch", "-W", script)

    warned = [line.split(": ")[2:4] for line in done.stderr.splitlines() if "job.sh" in line]
    assert warned == [
        ["job.sh:5", "a directive after the first command is ignored"],
        *(["job.sh:2", name] for name in "--hint --partition --exclude --account --qos".split()),
        *(["job.sh:3", name] for name in ("--mail-type", "--mail-user")),
    ]
    assert slurm.lines("slurm-1.out") == ["ran"]


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"#!/bin/sh\r\n#SBATCH -n 1\r\ntrue\r\n", "CRLF"),
        (b"#!/bin/sh\rtrue\r", "a lone CR"),
        ("#!/bin/sh\ntrue\n".encode("utf-16"), "UTF-16"),
        (b"\x7fELF\0", "use --wrap"),
        (b"\n#!/bin/sh\n", "first line must start with #!"),
        (b"#!/bin/sh\n" + b"#" * 600_000, "larger than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_script_that_could_not_run_is_refused_with_the_cause(slurm, content, cause):
    (slurm.work / "job.sh").write_bytes(content)

    assert cause in slurm("sbatch", "job.sh", code=1).stderr


def test_script_reaches_the_job_byte_for_byte_and_nobody_else(slurm):
    text = (
        b'#!/bin/sh\n#SBATCH -o copy\ncat "$0"; exit\n' + b"\\n %s \\0101 \xe9 \xc3\xa9\n" * 20000
    )
    (slurm.work / "job.sh").write_bytes(b"\xef\xbb\xbf" + text)

    slurm("sbatch", "-W", "job.sh")

    assert (slurm.work / "copy").read_bytes() == text
    assert "SBATCH" not in json.dumps(slurm.corq.job(1))


def test_job_from_an_array_task_is_no_array_task(slurm):
    slurm.script("env | grep -c ^SLURM_ARRAY", "echo ${SLURM_NTASKS-} ${SLURM_STEP_ID-}", name="in")
    inner = "sbatch -W -o inner-$SLURM_PROCID in"

    slurm("sbatch", "-W", "-a", "4", "-n", "2", "--wrap", f"srun sh -c '{inner}'")

    assert slurm.lines("inner-0") == slurm.lines("inner-1") == ["0", ""]


def test_array_keeps_to_its_limit_and_its_arguments_keep_their_braces(slurm):
    script = slurm.script("mkdir lock", 'echo $SLURM_ARRAY_TASK_ID "$1" >> seen', "rmdir lock")

    slurm("sbatch", "-W", "-a", "9,1-5:2,3%1", script, "{{index}}")

    assert slurm.lines("seen") == [f"{index} {{{{index}}}}" for index in (1, 3, 5, 9)]
    assert all(path.read_text() == "" for path in slurm.work.glob("slurm-4_*.out"))


def test_after_waits_only_for_the_start_of_a_whole_array(slurm):
    gate = slurm.corq.gate()
    array = slurm.submit("-H", "-a", "0-1", "--wrap", gate.wait)
    follower = slurm.submit("-d", f"after:{array}", "--wrap", "true")

    slurm("scontrol", "release", f"{array}_0")
    slurm.corq.reach(1, "running")
    assert slurm.corq.job(follower)["reason"] == "dependency"
    slurm("scontrol", "release", array)

    slurm.corq.reach(follower, "succeeded")
    assert slurm.corq.job(follower)["dependencies"] == [
        {"id": "e1", "needs_success": False, "awaits": "start"}
    ]


def test_held_jobs_keep_their_scripts_across_a_restart_and_a_retry(slurm):
    job = slurm.submit("-H", "--open-mode=append", "-o", "out", "--wrap", "echo job; false")
    array = slurm.submit("-H", "-a", "3,7", "--wrap", "echo $SLURM_ARRAY_JOB_ID")
    slurm.corq.kill_server()

    slurm("scontrol", "release", f"{job},{array}")
    slurm.corq("wait", job, "e1", code=1)
    slurm.corq("retry", job)

    assert slurm.corq.finish(job)["attempt"] == 2
    assert slurm.lines("out") == ["job", "job"] and slurm.corq.log(job) == "job\n"
    assert slurm.lines(f"slurm-{array}_3.out") == [str(array)]


def test_corq_submit_reads_directives_and_its_own_flags_win(corq):
    script = corq.work / "train.sh"
    script.write_text('#!/bin/sh\n#SBATCH -J net -n2 -t 10 -G1\nsrun echo "$@" $SLURM_JOB_NAME\n')

    ran = corq("run", "--time", "1h", "train.sh", "--lr", "3")
    again = corq.finish(corq.submit("--like", 1, "--name", "other"))
    from_file = corq.finish(corq.submit("-f", "train.sh", "--", "x"))
    plain = corq.finish(corq.submit("--", "sh", "-c", "echo ${SLURM_JOB_ID-none}"))

    assert ran.stdout == "--lr 3 net\n" * 2 == (corq.work / "slurm-1.out").read_text()
    assert (corq.job(1)["time_limit"], corq.job(1)["resources"]["gpus"]) == (3600, 1)
    assert corq.log(again["id"]) == "--lr 3 other\n" * 2
    assert corq.log(from_file["id"]) == "x net\n" * 2
    assert (corq.log(plain["id"]), plain["slurm"]) == ("none\n", None)
    assert json.loads(corq("submit", "--dry-run", "--", "./train.sh").stdout)["slurm"] is None


@pytest.mark.parametrize(
    "directives, flags, variables, wanted",
    [
        ("--mem-per-cpu 1G", "--memory 2G", "MEM_PER_NODE MEM_PER_CPU", "2048 -"),
        ("-n2 -c4", "--cpus 4", "CPUS_PER_TASK CPUS_ON_NODE", "2 4"),
        ("-n2 --gpus-per-task 2 -p dgx", "--gpus 2", "GPUS_PER_TASK GPUS_ON_NODE", "1 2"),
        ("-G4", "--gpus 0", "GPUS GPUS_ON_NODE", "- -"),
        ("--ntasks-per-node 2", "--replicas 3", "NTASKS NNODES", "6 3"),
    ],
)
def test_variables_follow_corqs_own_flags(mixed, directives, flags, variables, wanted):
    values = " ".join(f"${{SLURM_{name}--}}" for name in variables.split())
    script = mixed.script(f"#SBATCH {directives}", f"srun true && echo {values}")

    assert mixed.corq("run", *flags.split(), script).stdout == f"{wanted}\n"


def test_flag_that_a_refusal_recommends_lifts_it(slurm):
    script = slurm.script("#SBATCH --deadline=now+1hour -t 1", "echo ran")

    assert "corq submit --deadline" in slurm("sbatch", script, code=1).stderr
    slurm.corq("run", "--deadline", "1h", "--stop-at-deadline", script)
    assert slurm.corq.log(1) == "ran\n"


def test_corq_submit_refuses_what_could_only_fail(slurm):
    script = slurm.script("#SBATCH -a 1-2", "true")

    sweep = slurm.corq("submit", "--param", "lr=1,2", script, code=1)
    missing = slurm.corq("submit", "typo.sbatch", code=1)

    assert "job.sh:2: --array: an array cannot also be a sweep" in sweep.stderr
    assert "cannot open typo.sbatch" in missing.stderr
    assert slurm.corq.json("ls", "--all") == []


def test_another_command_takes_the_place_of_the_copied_script(corq):
    (corq.work / "old.sbatch").write_text('#!/bin/sh\nsrun echo old "$@"\n')
    (corq.work / "new.sbatch").write_text("#!/bin/sh\n#SBATCH -n2\nsrun echo new\n")
    (corq.work / "old.json").write_text(corq("submit", "--dry-run", "old.sbatch").stdout)
    assert corq("run", "-f", "old.json").stdout == "old\n"

    for source in (("--like", 1), ("-f", "old.json")):
        assert corq("run", *source, "--", "echo", "plain").stdout == "plain\n"
        assert corq("run", *source, "new.sbatch").stdout == "new\n" * 2
        assert corq("run", *source, "--", corq.work / "old.sbatch", "x").stdout == "old x\n"
    assert corq("run", "--like", 1, "--array", 7, "--", "echo", "{{index}}").stdout == "7\n"


def test_show_names_the_nodes_and_the_file_of_errors(slurm):
    slurm.output("echo oops >&2", flags=["-N2", "-c2", "-e", "%x-%j.err"])

    rows = [" ".join(line.split()) for line in slurm.corq("show", 1).stdout.splitlines()]

    assert f"Errors: {slurm.work}/job.sh-1.err" in rows and slurm.lines("job.sh-1.err") == ["oops"]
    assert "Nodes: 2 with 0 GPUs, 2 CPUs each" in rows


def test_login_shell_finds_srun_after_a_profile_that_replaces_path(slurm):
    (slurm.work / ".bash_profile").write_text("PATH=/usr/bin:/bin")
    (slurm.work / "own env").write_text("greet() { echo hello; }")
    (slurm.work / "job.sh").write_text("#!/bin/bash -l\ngreet\nsrun bash -c greet\n")
    env = {"HOME": str(slurm.work), "BASH_ENV": f"{slurm.work}/own env"}

    slurm("sbatch", "--wait", "-o", "out", "job.sh", env=env)

    assert slurm.lines("out")[-2:] == ["hello", "hello"]


def test_other_users_job_runs_as_them_and_keeps_its_script_to_itself(bare):
    lab = Lab(bare).serve()
    owner, stranger = Slurm(lab.owner), Slurm(lab.stranger)

    assert owner.output("srun id -un", "echo e >&2", flags=["-N2", "-e", "err"]) == [OWNER] * 2

    assert {(owner.work / name).owner() for name in ("out", "err")} == {OWNER}
    assert "only games may see" in lab.stranger("submit", "--like", 1, code=1).stderr
    held = owner.submit("-H", "--wrap", "true")
    assert stranger("sacct", "-nP", "-o", "User").stdout == ""
    assert stranger("scancel", "-t", "PD").stderr == ""
    stranger("scancel", held, code=1)
    assert bare.job(held)["state"] == "paused"


def test_install_hides_a_real_slurm_only_when_asked(bare):
    real, ours = bare.folder / "real", bare.folder / "ours"
    real.mkdir()
    (real / "sbatch").write_text("#!/bin/sh\necho real\n")
    (real / "sbatch").chmod(0o755)
    first = {"PATH": f"{ours}:{real}:/usr/bin:/bin"}

    assert "would hide it" in bare("slurm", "install", ours, env=first, code=1).stderr
    assert "is not corq's" in bare("slurm", "install", "--shadow", real, code=1).stderr
    assert not ours.exists() and os.listdir(real) == ["sbatch"]

    behind = bare("slurm", "install", ours, env={"PATH": f"{real}:{ours}"})
    assert f"in place of {real}/sbatch" in behind.stderr
    bare("slurm", "install", "--shadow", "--copy", ours, env=first)
    assert len(os.listdir(ours)) == 8 and os.readlink(ours / "srun") == "corq"
    assert subprocess.check_output([ours / "sinfo", "-V"], text=True).startswith("slurm 22.")


def test_job_never_reaches_a_real_slurm(slurm):
    real = slurm.corq.folder / "real"
    real.mkdir()
    (real / "scancel").write_text("#!/bin/sh\necho real\n")
    (real / "scancel").chmod(0o755)

    path = {"PATH": f"{real}:{slurm.corq.env['PATH']}"}
    job = slurm.submit("--wrap", "scancel $SLURM_JOB_ID; sleep 600", env=path)

    until(lambda: slurm.corq.job(job)["state"] == "cancelled", "the job to cancel itself")


def test_an_arrays_script_counts_once_toward_the_limit_on_copies(mixed):
    script = mixed.script(*["# 注释注释注释注释注释"] * 12_000, "true")

    mixed.submit("--hold", "--array=1-100", script)

    assert mixed.corq.job(100)["state"] == "paused"
