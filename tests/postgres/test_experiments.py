"""Experiments, whose many rows are written and changed by statements of their own."""


def test_a_large_sweep_is_stored_cancelled_and_retried(corq):
    sweep = corq.experiment("--array", "1-25000", "--begin", "1h", "true")
    named = corq.experiment("--array", "1-2", "--name", "n{{index}}", "--after", sweep, "true")
    corq("update", 7, "--priority", 50)
    corq("cancel", sweep)
    corq.kill_server()

    assert corq.job(sweep)["counts"]["cancelled"] == 25_000
    assert [(job["name"], job["reason"]) for job in corq.jobs_of(named)] == [
        ("n1", "dependency"),
        ("n2", "dependency"),
    ]
    corq("retry", sweep, "--cancelled")
    assert [event["state"] for event in corq.job(7)["history"]][-2:] == ["cancelled", "queued"]
    assert corq.job(named)["state"] == "queued"
    assert corq.shell("true") == 25_003


def test_the_best_trial_is_found(corq):
    sweep = ["--param", "x=3,1,2", "--minimize", "loss", "--halving"]
    corq("run", *sweep, "--", "corq", "report", "loss={{x}}")

    assert corq.job("e1")["best"] == {"job": 2, "value": 1}
    assert len(corq.request("GET", "/api/v1/jobs?experiment=e1&all=true&started=true").json) == 3


def test_trials_are_sorted_and_experiments_searched(corq):
    corq("run", "--name", "Moons", "--param", "x=3,10,2", "--", "corq", "report", "loss={{x}}")
    corq.experiment("--array", "1-25000", "--begin", "1h", "true")
    corq("cancel", 25_003)

    def get(path):
        return corq.request("GET", f"/api/v1/experiments{path}").json

    page = get("/e1/trials?sort=-result.loss&state=succeeded")
    assert ([trial["id"] for trial in page["trials"]], page["results"]) == ([2, 1, 3], ["loss"])
    assert [trial["id"] for trial in get("/e2/trials?state=cancelled")["trials"]] == [25_003]
    assert [each["id"] for each in get("?all=true&search=moon")] == ["e1"]
    assert [each["id"] for each in get("?offset=0")] == ["e2"]
