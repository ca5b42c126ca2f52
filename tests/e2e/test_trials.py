"""The routes that show an experiment's jobs side by side, and the history of reported numbers."""

import json
from urllib.parse import urlencode

import pytest

from harness import until

E1 = "/experiments/e1"


def ask(corq, path, status=200, **query):
    response = corq.request("GET", f"/api/v1{path}?{urlencode(query)}")
    assert response.status == status, response.content
    return response


def ids(corq, **query):
    return [trial["id"] for trial in ask(corq, f"{E1}/trials", **query).json["trials"]]


def curves(corq, job, **query):
    found = ask(corq, f"/jobs/{job}/curves", **query).json["curves"]
    return {curve["name"]: dict(zip(curve["steps"], curve["values"])) for curve in found}


def run_file(corq, job, code=0):
    corq("run", "-f", "-", input=json.dumps(job), code=code)


def test_each_attempt_has_its_curves_wherever_the_output_goes(corq):
    script = """
        corq report loss=$CORQ_ATTEMPT phase=warm; corq report loss=nan; corq report loss=7
        corq report loss=5 --step 10; corq report loss=6 --step 5; corq report loss=4 --step 10
        [ $CORQ_ATTEMPT = 2 ]
    """
    job = corq.shell(script, "--retries", 1, "--retry-delay", "0s", "--output", "/dev/null")
    corq.finish(job)

    assert curves(corq, job, attempt=1) == {"loss": {1: 1, 3: 7, 5: 6, 10: 4}}
    assert curves(corq, job) == {"loss": {1: 2, 3: 7, 5: 6, 10: 4}}
    assert "it has had 2" in ask(corq, f"/jobs/{job}/curves", 404, attempt=3).json["detail"]

    (corq.home / f"logs/{job}-2-0.curves").unlink()
    assert curves(corq, job) == {"loss": {10: 4}}


def test_a_job_without_numbers_has_no_file_and_one_with_them_replaces_an_old_one(corq):
    corq("run", "--", "corq", "report", "phase=done")
    assert (curves(corq, 1), list(corq.home.glob("logs/*.curves"))) == ({}, [])

    (corq.home / "logs/2-1-0.curves").write_text("loss 99 99\n")
    corq("run", "--", "corq", "report", "loss=1")
    assert curves(corq, 2) == {"loss": {1: 1}}
    assert curves(corq, corq.shell("true", "--begin", "1h")) == {}


def test_a_long_curve_is_thinned_evenly_in_a_bounded_file(corq):
    last = 100_001
    note = r'{ printf "\036%s value - up=%d\n", ENVIRON["CORQ_REPORT_KEY"], $1 }'
    corq.finish(corq.shell(f"corq report rare=1; seq {last} | awk '{note}' > $CORQ_REPORT_TO"))

    assert (corq.home / "logs/1-1-0.curves").stat().st_size < 200_000
    for most in 1000, 50, 2:
        found = curves(corq, 1, points=most)
        steps = list(found["up"])
        assert found == {"rare": {1: 1}, "up": {step: step for step in steps}}
        assert (steps[0], steps[-1]) == (1, last) and most / 2 <= len(steps) <= most
        assert max(b - a for a, b in zip(steps, steps[1:])) <= 2 * last / most


def test_trials_are_sorted_filtered_and_paged(corq):
    script = '[ "$CORQ_PARAM_X" != none ] && corq report "loss=$CORQ_PARAM_X"'
    values = ["10", "none", "9", 'a"\\b', "-1e3", "9.0", "é" * 200]
    run_file(corq, {"command": script, "param": {"x": values}, "minimize": "loss"}, code=1)

    assert ids(corq, sort="result.loss") == [5, 3, 6, 1, 4, 2, 7]
    assert ids(corq, sort="-result.loss") == [1, 3, 6, 5, 4, 2, 7]
    assert ids(corq, sort="param.x") == [5, 3, 6, 1, 4, 2, 7]
    assert ids(corq, sort="-id", state="failed,error") == [7, 2]
    assert ids(corq, sort="state", limit=3) == [2, 7, 1]
    assert sorted(ids(corq, sort="time")) == ids(corq)
    assert ids(corq, offset=7, sort="param.x") == []

    page = ask(corq, f"{E1}/trials", sort="result.loss", state="succeeded", offset=3, limit=2)
    assert page.headers["Corq-Total"] == "5"
    assert (page.json["params"], page.json["results"]) == (["x"], ["loss"])
    assert [trial["results"] for trial in page.json["trials"]] == [{"loss": 10}, {"loss": 'a"\\b'}]
    assert ask(corq, f"{E1}/trials").json["trials"][-1]["params"] == {"x": "é" * 128 + "..."}

    points = ask(corq, f"{E1}/points", x="id", y="result.loss").json
    assert [(each["x"], each["y"]) for each in points][:3] == [(1, 10), (3, 9), (4, 'a"\\b')]
    best = ask(corq, f"{E1}/points", x="id", y="result.loss", limit=1)
    assert ([each["job"] for each in best.json], best.headers["Corq-Total"]) == ([5], "5")

    found = ask(corq, f"{E1}/curves", name="loss", jobs="3,2").json
    assert [(each["params"]["x"], each["values"]) for each in found] == [("9", [9]), ("none", [])]


def test_the_leading_replica_has_the_last_word_and_secrets_stay_hidden(corq):
    gate = corq.gate()
    roles = {
        "ps": {"command": f"corq report loss=1 own=3; {gate.wait}"},
        "worker": {"command": f"corq report loss=2 leak=$PIN; {gate.wait}"},
    }
    job = json.dumps({"roles": roles, "array": "1-2"})
    corq.experiment("-f", "-", "--secret", "PIN", input=job, env={"PIN": "4711"})
    until(lambda: len(corq.job(1)["results"]) == 3, "both replicas to report")

    assert curves(corq, 1) == {"loss": {1: 2}, "own": {1: 3}}
    first = ask(corq, f"{E1}/points", x="result.loss", y="result.leak").json[0]
    assert (first["x"], first["y"]) == (2, "*****")
    assert ask(corq, f"{E1}/trials").json["trials"][0]["results"]["leak"] == "*****"


def test_the_sample_of_a_grid_has_every_value_and_stays_the_same(corq):
    corq.experiment("--param", "a=1..500", "--param", "b=1..10", "--begin", "1h", "true")

    sample = ask(corq, f"{E1}/points", x="param.a", y="param.b", limit=500)
    assert (len(sample.json), sample.headers["Corq-Total"]) == (500, "5000")
    assert {point["y"] for point in sample.json} == set(range(1, 11))
    assert 200 < sum(point["x"] > 250 for point in sample.json) < 300
    assert ask(corq, f"{E1}/points", x="param.a", y="param.b", limit=500).json == sample.json


def test_a_pipeline_comes_in_layers_with_counts_and_conditions(corq):
    stages = {
        "tidy": {"command": "true", "after_any": ["fit", "get"]},
        "ship": {"command": "true", "when": "get.size > 5"},
        "fit": {"command": "test {{index}} = 1", "array": "1-2", "after": "get"},
        "get": "corq report size={{n}}",
    }
    run_file(corq, {"pipeline": stages, "param": {"n": [1, 9]}}, code=1)

    found = {stage["name"]: stage for stage in ask(corq, f"{E1}/stages").json}
    assert [
        (name, s["layer"], s["state"], s["jobs"], s["needless"]) for name, s in found.items()
    ] == [
        ("get", 0, "succeeded", 2, 0),
        ("ship", 1, "succeeded", 2, 1),
        ("fit", 1, "failed", 4, 0),
        ("tidy", 2, "succeeded", 2, 0),
    ]
    assert found["fit"]["counts"]["failed"] == 2
    assert found["fit"]["after"] == [{"stage": "get", "needs_success": True}]
    assert [edge["needs_success"] for edge in found["tidy"]["after"]] == [False, False]
    assert found["ship"]["when"] == [
        {"stage": "get", "name": "size", "comparison": ">", "value": "5"}
    ]
    assert [stage["name"] for stage in ask(corq, f"{E1}/stages", state="failed").json] == ["fit"]
    last = ask(corq, f"{E1}/stages", offset=3)
    assert (last.json, last.headers["Corq-Total"]) == ([found["tidy"]], "4")
    assert ids(corq, stage="fit", sort="-param.n") == [8, 9, 3, 4]


def test_experiments_are_searched_and_counted(corq):
    for name in "Moons 50%", "moons two", "Étoiles":
        corq.experiment("--array", "1-2", "--name", name, "--begin", "1h", "true")
    corq("cancel", "e2")

    def found(**query):
        response = ask(corq, "/experiments", **query)
        return [each["id"] for each in response.json], int(response.headers["Corq-Total"])

    assert found(search="MOON", all="true") == (["e1", "e2"], 2)
    assert found(search="éTO") == (["e3"], 1)
    assert found(search="moon") == found(search="%") == found(search="50 e1") == (["e1"], 1)
    assert found(offset=1, limit=1, order="newest", all="true") == (["e2"], 3)
    assert found(offset=0, user="nobody-at-all") == ([], 0)
    assert found(search="éTOILE") == (["e3"], 1)


@pytest.mark.sanitized
def test_bad_questions_are_refused_with_their_cause(corq):
    corq.experiment("--param", "x=1,2", "--begin", "1h", "true")
    lone = corq.shell("true", "--begin", "1h")
    for path, query, status, words in [
        (f"{E1}/trials", {"sort": "loss"}, 400, 'sort: "loss" is not id, state, time'),
        (f"{E1}/trials", {"sort": "param.y"}, 400, 'e1 has no parameter "y"'),
        (f"{E1}/trials", {"stage": "fit"}, 400, 'e1 has no stage "fit"'),
        (f"{E1}/trials", {"limit": 1001}, 400, "limit"),
        (f"{E1}/points", {"x": "id"}, 400, "give both x and y"),
        (f"{E1}/curves", {"jobs": 1}, 400, "give both name and jobs"),
        (f"{E1}/curves", {"name": "a", "jobs": ",".join("1" * 21)}, 400, "at most 20 jobs"),
        (f"{E1}/curves", {"name": "a", "jobs": lone}, 404, f"e1 has no job {lone}"),
        ("/jobs/1/curves", {"points": 1}, 400, "points"),
        ("/experiments/e2/stages", {}, 404, "there is no experiment e2"),
        ("/experiments", {"offset": 1, "cursor": 1}, 400, "cursor does not go with"),
    ]:
        assert words in ask(corq, path, status, **query).json["detail"]
