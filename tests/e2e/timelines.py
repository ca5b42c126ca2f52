"""What the timeline must show, whichever database holds the past."""

from harness import until


def timeline(corq, query="since=1h&until=%2B1d"):
    """An answer whose plan is as new as the jobs."""

    def current():
        response = corq.request("GET", f"/api/v1/timeline?{query}")
        assert response.status == 200, response.content
        return response.json if response.json["newer_in"] is None else None

    return until(current, "a current timeline")


def bars(answer, kind):
    return [bar for bar in answer["nodes"][0]["bars"] if bar["kind"] == kind]


def check_past_runs(corq):
    """Needs two GPUs."""
    gate = corq.gate()
    holder = corq.running(gate.wait, "--gpus", 1)
    failed = corq.finish(corq.shell("exit 3", "--gpus", 0.5, "--name", "half"))
    gang = corq.finish(corq.shell("true", "--replicas", 2))

    answer = timeline(corq, f"since={failed['submitted_at']}&until={gang['finished_at'][:-4]}999Z")
    [run] = [bar for bar in bars(answer, "past") if bar["gpus"]]
    assert (run["job"], run["name"], run["outcome"]) == (failed["id"], "half", "failed")
    assert (run["gpus"], run["share"]) == (failed["replicas"][0]["gpus"], 0.5)
    assert run["start"] == failed["started_at"]
    assert sum(bar["count"] for bar in bars(answer, "past") if bar["gpus"] == []) == 2
    assert [bar["job"] for bar in bars(answer, "running")] == [holder]

    for _ in range(2):
        corq.finish(corq.shell("true", "--gpus", 0.5))
    [merged] = [bar for bar in bars(timeline(corq, "since=30d"), "past") if bar["gpus"]]
    assert (merged["job"], merged["count"], merged["failures"]) == (None, 3, 1)
    assert merged["gpus"] == run["gpus"]
    assert bars(timeline(corq, "since=2h&until=1h"), "past") == []
