"""Pipelines, as the command line reads, shows and reruns them."""

import re

import pytest

BRANCHES = """
pipeline:
  a: {command: echo $CORQ_ATTEMPT > $OUTPUT_DIR/n, outputs: {number: n}}
  b: {command: test -e fixed && cat $INPUT_N, inputs: {n: {from: a.number}}}
  c: {command: echo c, after: b}
  d: {command: echo d, after: a}
"""


def write(corq, name, text):
    (corq.work / name).parent.mkdir(exist_ok=True)
    (corq.work / name).write_text(text)
    return name


def test_stages_are_shown_and_rerun(corq):
    corq("run", "-f", write(corq, "flow.yaml", BRANCHES), code=1)
    shown = corq("show", "e1").stdout

    assert re.search(r" b .* failed \(exit 1\)\n.* c .* cancelled \(dependency\)\n", shown)
    assert re.search(r"Outputs:\n  number +\S+/e1/a/number/n", corq("show", 1).stdout)
    assert "from a.number" in corq("show", 2).stdout
    assert corq.job(3)["dependencies"] == [{"id": 2, "needs_success": True}]

    assert "since b did not succeed; retry that first" in corq("retry", 3, code=1).stderr
    (corq.work / "fixed").touch()
    assert "2 jobs of e1" in corq("retry", "e1").stderr
    corq("wait", "e1")
    assert "2 jobs of e1" in corq("retry", "e1", "--from", "b").stderr
    corq("wait", "e1")
    assert [job["attempt"] for job in corq.jobs_of("e1")] == [1, 3, 2, 1]
    assert corq.log("e1") == "[2 b] 1\n[3 c] c\n[4 d] d\n"


def test_job_waits_for_an_experiment_and_a_job(corq):
    sweep = corq.experiment("--array", "0-1", "true")
    last = corq.submit("--after", sweep, "--after-any", corq.submit("false"), "true")
    corq("wait", last)

    assert re.search(r"After: +e1\nAfter any end of: +3\n", corq("show", last).stdout)


def test_batch_runs_nested_files_once_for_each_match(corq):
    write(corq, "in/good.txt", "yes\n")
    write(corq, "in/wrong.txt", "no\n")
    write(corq, "parts/say.yaml", "env: {A: x, B: x}\npipeline: {it: echo $A$B}")
    write(corq, "parts/outer.yaml", "pipeline: {say: {pipeline: say.yaml, env: {B: y}}}")
    flow = """
      pipeline:
        check: grep -q yes {{file}}
        then: {after: check, pipeline: parts/outer.yaml}
    """
    corq("run", "-f", write(corq, "flow.yaml", flow), "--each", "file=in/*.txt", code=1)
    shown = corq("show", "e1").stdout

    assert "2: 1 succeeded, 1 failed, 0 unfinished" in shown
    assert re.search(r"\nthen/say/it +1 succeeded, 1 cancelled\n", shown)
    assert corq.log("e1") == "[2 then/say/it] xy\n"
    assert corq.job(1)["params"] == {"file": f"{corq.work}/in/good.txt"}


def test_mistakes_name_the_file_and_line(corq):
    write(corq, "inner.yaml", "pipeline:\n  x: 'true'\n  y: {command: 'true', after: z}\n")

    for text, cause in [
        ("a: {command: x, after: b}\n  b: {command: x, after: a}", "a -> b -> a"),
        ("a: {pipeline: inner.yaml}", 'inner.yaml:3: a/y: after: there is no job named "z"'),
        ("a: {pipeline: flow.yaml}", "nested in itself"),
        ("a: {pipeline: absent.yaml}", "flow.yaml:2: pipeline:"),
        ("a: x\n  b:\n    command: x\n    gpu: 1", 'flow.yaml:5: unknown key "gpu"'),
    ]:
        write(corq, "flow.yaml", f"pipeline:\n  {text}\n")
        assert cause in corq("submit", "-f", "flow.yaml", code=1).stderr
    assert corq.json("experiments", "--all") == []


def test_what_was_held_comes_back_held_after_its_dependency_is_retried(corq):
    gate = corq.gate()
    parent = corq.shell(f"{gate.wait}; [ $CORQ_ATTEMPT = 2 ]")
    held = corq.submit("--hold", "--after", parent, "true")
    sweep = corq.experiment("--hold", "--after", parent, "--array", "0-1", "true")
    free = corq.submit("--after", parent, "true")
    gate.open()
    corq.reach(held, "cancelled")
    assert "did not succeed" in corq.json("show", sweep)["message"]

    corq("retry", parent)

    corq.reach(free, "succeeded")
    assert corq.job(held)["state"] == "paused"
    assert corq.json("show", sweep)["state"] == "paused"
    corq("resume", held, sweep)
    corq("wait", held, sweep)


@pytest.mark.parametrize(
    "flags, retry",
    [([], [1]), ([], ["e1", "--from", "a"]), (["--fail-fast"], ["e1"])],
    ids=["job", "from", "fail-fast"],
)
def test_paused_stages_come_back_paused_when_an_earlier_one_is_retried(corq, flags, retry):
    flow = """
      pipeline:
        a: test $CORQ_ATTEMPT = 2
        b: {command: 'true', after: a, array: 1-3}
    """
    corq.experiment("--hold", *flags, "-f", write(corq, "flow.yaml", flow))
    # Job 2 is held with no history of its own, 3 is paused by itself, and 4 is free.
    corq("resume", 3, 4)
    corq("pause", 3)
    corq("resume", 1)
    corq("wait", "e1", code=1)
    cancelled = corq.job(2)
    corq.kill_server()

    corq("retry", *retry)

    corq("wait", 4)
    assert [corq.job(job)["state"] for job in (2, 3, "e1")] == ["paused"] * 3
    assert cancelled["message"].startswith("paused, then cancelled, since ")
    corq("resume", "e1")
    corq("wait", "e1")


def fail_before_a_held_stage(corq):
    flow = """
      pipeline:
        a: test $CORQ_ATTEMPT = 2
        b: {command: 'true', after: a}
        c: 'true'
    """
    corq.experiment("--hold", "-f", write(corq, "flow.yaml", flow))
    corq("resume", 1)
    corq("wait", 1, 2, code=1)


def test_a_refused_retry_leaves_a_stage_held(corq):
    fail_before_a_held_stage(corq)

    assert "retry that first" in corq("retry", 2, code=1).stderr
    corq("retry", 1)

    corq("wait", 1)
    assert corq.job(2)["state"] == "paused"


def test_resuming_a_pipeline_frees_its_cancelled_stages_too(corq):
    fail_before_a_held_stage(corq)

    corq("resume", "e1")
    corq.kill_server()
    corq("retry", 1)

    corq("wait", "e1")
    assert corq.job(2)["state"] == "succeeded"
