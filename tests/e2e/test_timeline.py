"""The timeline's route."""

from datetime import datetime, timedelta

from test_api import validate
from timelines import bars, check_past_runs, timeline


def length(start, end):
    return datetime.fromisoformat(end) - datetime.fromisoformat(start)


def test_past_runs_have_their_gpus_and_are_merged_where_too_short(corq):
    check_past_runs(corq)


def test_a_job_starts_where_it_was_planned_and_reserved(corq):
    first, second = corq.gate(), corq.gate()
    corq.running(first.wait, "--gpus", 1, "--time", "2h")
    shorter = corq.running(second.wait, "--gpus", 1, "--time", "1h")
    large = corq.shell("true", "--gpus", 2, "--time", "3h", "--name", "large")
    brief = corq.shell(first.wait, "--gpus", 1, "--time", "30m")
    corq.shell("true", "--after", large)

    answer = timeline(corq)
    validate(answer, {"$ref": "#/components/schemas/Timeline"})
    running = bars(answer, "running")
    assert [(length(bar["start"], bar["end"]), bar["end_basis"]) for bar in running] == [
        (timedelta(hours=2), "limit"),
        (timedelta(hours=1), "limit"),
    ]
    planned = bars(answer, "planned")
    assert [bar["job"] for bar in planned] == [brief, large]
    assert [(start["job"], start["start"]) for start in answer["next"]] == [
        (job, corq.job(job)["estimated_start"]) for job in (brief, large)
    ]
    [reserved] = bars(answer, "reserved")
    assert (reserved["job"], reserved["name"], reserved["gpus"]) == (large, "large", [0, 1])
    assert planned[0]["end"] <= reserved["start"] == answer["reservations"][0]["start"]
    assert answer["planned"] == 2
    assert {why: n for why, n in answer["unplanned"].items() if n} == {"after_others": 1}

    second.open()
    corq.finish(shorter)
    assert corq.reach(brief, "running")["replicas"][0]["gpus"] == planned[0]["gpus"]


def test_a_secret_stays_out_of_names(corq):
    gate = corq.gate()
    flags = ["--gpus", 2, "--secret", "KEY=hunter2", "--name", "run-hunter2"]
    corq.finish(corq.shell("true", *flags))
    corq.running(gate.wait, *flags)
    corq.shell("true", *flags)

    answer = timeline(corq)

    assert {bar["name"] for bar in answer["nodes"][0]["bars"]} == {"run-*****"}
    assert "hunter2" not in str(answer)


def test_the_period_fits_the_jobs_unless_it_is_given(corq):
    gate = corq.gate()
    for limit, span in [("10m", timedelta(hours=1)), ("1d", timedelta(days=7))]:
        for _ in range(2):
            corq.running(gate.wait, "--time", limit)
        answer = timeline(corq, "")
        assert length(answer["since"], answer["now"]) == span / 2
        assert length(answer["now"], answer["until"]) == span / 2


def test_short_trials_do_not_shrink_the_period_of_a_long_job(corq):
    corq.running(corq.gate().wait, "--time", "2h")
    corq("run", "--array", "1-5", "true")

    answer = timeline(corq, "")

    assert length(answer["since"], answer["until"]) == timedelta(hours=3)


def test_nodes_are_searched_and_paged_and_bad_parameters_refused(corq):
    name = corq.node()["name"]
    for query, total, shown in [
        (f"search={name.upper()}", 1, 1),
        ("search=a100", 1, 1),
        ("search=%25", 0, 0),
        ("offset=1", 1, 0),
    ]:
        response = corq.request("GET", f"/api/v1/timeline?{query}")
        assert (int(response.headers["Corq-Total"]), len(response.json["nodes"])) == (total, shown)

    for query, named in [
        ("since=soon", "since"),
        ("since=1h&until=2h", "until"),
        ("since=400d", "366 days"),
        ("until=9999-01-01", "366 days"),
        ("limit=51", "limit"),
        ("offset=-1", "offset"),
    ]:
        response = corq.request("GET", f"/api/v1/timeline?{query}")
        assert response.status == 400 and named in response.json["detail"], response.json


def test_runs_beyond_those_that_are_read_in_full_are_still_counted(corq):
    corq("wait", corq.experiment("--gpus", 0.25, "--array", "1-1600", "--", "true"))

    past = bars(timeline(corq), "past")

    assert sum(bar["count"] for bar in past if bar["gpus"]) == 1500
    assert sum(bar["count"] for bar in past if bar["gpus"] is None) == 100
    assert len(past) < 100
