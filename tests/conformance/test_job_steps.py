"""Steps, inputs, outputs and `corq report`."""

import json

import pytest

from bed import ADA
from executors import IDLE, await_file, outcomes, result
from harness import until

# Every other way to the job's output is closed, as in a script that keeps a log of its own.
REPORT_QUIETLY = "corq report quiet=yes >/dev/null 2>&1"


def submit(executor, job, *flags, **options):
    return executor.submit("-f", "-", *flags, input=json.dumps(job), **options)


def steps(job):
    return [(step["name"], step["exit_code"]) for step in job["steps"]]


@pytest.mark.sanitized
def test_steps_turn_inputs_into_stored_outputs_with_the_owners_rights(executor, corq):
    corq("workspace", "set", "files", "--host", executor.shared, "--at", "/files")
    (executor.shared / "a $(b).csv").write_text("rows\n")
    train = """
        echo "${INPUT_DATA##*/} $TOKEN"; { echo more >> "$INPUT_DATA"; } 2>/dev/null
        cd "$OUTPUT_DIR"; cp "$INPUT_DATA" best.pt
        mkdir one two; echo 1 > one/log; echo 22 > two/log
    """
    job = {
        "inputs": {"data": "files:a $(b).csv"},
        "pre": [["printf", "%s|", "a b", "$HOME", "*", ""], "echo"],
        "tasks": [{"name": "train", "command": train, "time": "1m"}],
        "post": [["corq", "report", "loss=0.5", "--step", "7"]],
        "outputs": {
            "model": "*.pt",
            "logs": {"glob": "*/log", "multiple": True},
            "plot": {"glob": "*.png", "required": False},
        },
        "store": "files:kept",
    }
    done = corq.finish(submit(executor, job, "--secret", "TOKEN=hunter2", **corq.login(ADA)))

    assert (result(done), done["message"]) == (("succeeded", None, 0), "")
    assert corq.log(1) == "a b|$HOME|*||\na $(b).csv hunter2\n"
    assert steps(done) == [("pre-1", 0), ("pre-2", 0), ("train", 0), ("post-1", 0)]
    times = [step[end] for step in done["steps"] for end in ("started_at", "finished_at")]
    assert times == sorted(times)
    assert (done["results"], done["results_step"]) == ({"loss": 0.5}, 7)
    assert [list(output.values()) for output in done["outputs"]] == [
        ["model", "files", "kept/1/model/best.pt", 1, 5],
        ["logs", "files", "kept/1/logs", 2, 5],
    ]
    kept = executor.shared / "kept/1"
    assert sorted(path.name for path in kept.iterdir()) == ["logs", "model"]
    assert (kept / "logs/two/log").read_text() == "22\n"
    model = kept / "model/best.pt"
    assert (model.read_text(), model.stat().st_uid) == ("rows\n", ADA.pw_uid)


def test_each_attempt_starts_from_the_first_step_and_ends_at_what_fails(executor, corq):
    heed = "trap 'echo heard; exit 0' TERM"
    job = {
        "pre": ["echo first"],
        "tasks": [
            {"name": "flaky", "command": "[ $CORQ_ATTEMPT != 1 ] || exit 3"},
            {
                "name": "slow",
                "command": f"{heed}; [ $CORQ_ATTEMPT != 2 ] || {{ {IDLE}; }}",
                "time": "1s",
            },
        ],
        "post": ["echo last"],
        "outputs": {"model": "*.pt"},
        "store": "shared:" if "--image" in executor.flags else str(executor.shared),
    }
    done = corq.finish(submit(executor, job, "--retries", 2, "--retry-delay", "1ms"))

    assert [(each["reason"], each["message"]) for each in done["attempts"]] == [
        ("exit", "step flaky: exited with code 3"),
        ("timeout", "step slow reached its time limit of 1s"),
        ("output", 'output model is missing: nothing in OUTPUT_DIR matches "*.pt"'),
    ]
    logs = [corq.log(1, "--attempt", attempt) for attempt in (1, 2, 3)]
    assert logs == ["first\n", "first\nready\nheard\n", "first\nlast\n"]
    assert list(executor.shared.iterdir()) == []


def test_stop_signal_reaches_the_running_step_and_no_other_starts(executor, corq):
    script = f"trap 'sleep 0.3; echo saved; exit 0' USR1; {IDLE}"
    job = executor.ready(script, "--post", "echo never", "--signal", "USR1", "--grace", "10m")
    until(lambda: steps(corq.job(job)) == [("command", None)], "the step to be shown")
    corq("cancel", job)

    done = corq.finish(job)
    assert (done["state"], len(done["steps"])) == ("cancelled", 1)
    assert done["steps"][0]["finished_at"]
    assert corq.log(job).endswith("saved\n") and "never" not in corq.log(job)


@pytest.mark.sanitized
def test_reports_need_no_server_count_once_and_stay_out_of_the_log(executor, corq):
    stray = r"\036another-key value - loss=9"
    script = f"""
        corq report loss=3; corq report loss=2; {REPORT_QUIETLY}
        printf '{stray}\\n'; echo ready; {await_file('alone')}
        exec >/dev/null 2>&1; corq report loss=1 "best=a b"; touch "$SHARED/reported"
        {await_file('end')}
    """
    job = executor.ready(script)
    until(lambda: corq.job(job)["results"] == {"loss": 2, "quiet": "yes"}, "the first values")
    corq("exec", job, "--", "corq", "report", "visitor=1")
    corq.kill_server()
    executor.release("alone")
    until((executor.shared / "reported").exists)
    until(lambda: corq.job(job)["results"]["loss"] == 1, "the value of the time without a server")
    executor.release("end")

    done = corq.finish(job)
    assert done["results"] == {"loss": 1, "quiet": "yes", "best": "a b", "visitor": 1}
    assert (done["results_step"], outcomes(done)) == (3, ["succeeded"])
    assert corq.log(job) == "\036another-key value - loss=9\nready\n"


def test_curves_keep_every_step_through_the_loss_of_the_server(executor, corq):
    burst = "for i in $(seq 20); do corq report loss=$i; done"
    script = f"""
        {burst}; echo ready; {await_file('alone')}
        {burst}; touch "$SHARED/reported"; {await_file('end')}
        corq report loss=0.5 --step 100
    """
    job = executor.ready(script)
    until(lambda: corq.job(job)["results"] == {"loss": 20}, "the first values")
    corq.kill_server()
    executor.release("alone")
    until((executor.shared / "reported").exists)
    executor.release("end")
    corq.finish(job)

    assert corq.request("GET", f"/api/v1/jobs/{job}/curves").json["curves"] == [
        {"name": "loss", "steps": [*range(1, 41), 100], "values": [*range(1, 21)] * 2 + [0.5]}
    ]
