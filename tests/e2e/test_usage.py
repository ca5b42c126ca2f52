"""`corq usage`, and the ledger behind it."""

import csv
import io
import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest

from accounts import check_every_job, seconds_run
from harness import TWO_GPUS, until
from lab import MEMBER, OWNER, STRANGER, Lab
from needs import ROOT

RATES = "usage: {time_zone: UTC, currency: EUR, rates: {gpu: {a100: 2, any: 9}, cpu: 0.5}}\n"


def sql(corq, statement, *values):
    with closing(sqlite3.connect(corq.home / "corq.db")) as database, database:
        return database.execute(statement, values).fetchall()


def move(corq, job, start, seconds):
    """Makes the ledger say that the job ran at another time."""
    begin = int(datetime.fromisoformat(start).timestamp() * 1000)
    end = begin + seconds * 1000
    sql(corq, "UPDATE spans SET started_at = ?, ended_at = ? WHERE job_id = ?", begin, end, job)
    widen = "UPDATE span_blocks SET begins_at = min(begins_at, ?), ends_at = max(ends_at, ?)"
    sql(corq, widen, begin, end)


def column(corq, name, *flags):
    return [row[name] for row in corq.json("usage", *flags)]


def test_a_preempted_job_pays_for_its_attempts_alone_also_after_a_restart(corq):
    first, second = corq.gate(), corq.gate()
    job = corq.running(first.wait, "--gpus", 2, "--preemptible")
    urgent = corq.running(second.wait, "--gpus", 0.5)
    never = corq.submit("--gpus", 2, "--begin", "1h", "true")
    corq("cancel", never)
    corq.kill_server()
    second.open()
    corq.reach(job, "running")
    first.open()

    assert [attempt["outcome"] for attempt in corq.finish(job)["attempts"]] == [
        "preempted",
        "succeeded",
    ]
    check_every_job(corq)
    rows = corq.json("usage", "--by", "job")
    assert [(row["job"], row["gpu_types"]) for row in rows] == [(job, ["a100"]), (urgent, ["a100"])]
    corq.kill_server()
    assert corq.json("usage", "--by", "job") == rows


def test_a_service_pays_for_each_run_and_not_for_the_pauses(corq):
    script = 'echo >> runs; [ "$(wc -l < runs)" -lt 3 ] || { echo ready; exec sleep 600; }'
    job = corq.ready(script, "--service", "--gpus", 1, "--retry-delay", "0.1s")
    corq("cancel", job)
    held = seconds_run(corq.finish(job))

    runs = sql(corq, "SELECT restart, ended_at - started_at FROM spans")
    [row] = corq.json("usage")
    assert [restart for restart, _ in runs] == [0, 1, 2]
    assert row["jobs"] == 1
    assert row["gpu_hours"] * 3_600_000 == pytest.approx(sum(length for _, length in runs))
    assert row["gpu_hours"] * 3600 < held - 0.25


def test_a_running_job_counts_up_to_now(corq):
    job = corq.running(corq.gate().wait, "--gpus", 2)
    start = datetime.fromisoformat(corq.job(job)["started_at"])

    before = datetime.now(timezone.utc) - timedelta(milliseconds=1)
    [hours] = column(corq, "gpu_hours")
    after = datetime.now(timezone.utc)

    assert before <= start + timedelta(hours=hours / 2) <= after
    assert corq.json("usage", "--from", (after + timedelta(days=1)).isoformat()) == []


def test_a_running_jobs_totals_are_shown_at_once_and_saved_now_and_then(corq):
    corq.configure(TWO_GPUS + "monitor: {period: 0.1s}\n")
    corq.running("while :; do :; done")

    def saved():
        return sql(corq, "SELECT cpu_time FROM spans")[0][0]

    checkpoint = until(saved, "a checkpoint") / 1000
    until(lambda: column(corq, "cpu_seconds")[0] > max(checkpoint, saved() / 1000), "live totals")
    [shown] = column(corq, "cpu_seconds")
    corq("server", "stop")

    assert saved() / 1000 >= shown


def test_a_job_is_split_between_the_months_of_the_time_zone(corq):
    corq.configure(TWO_GPUS + RATES)
    corq("run", "--gpus", 1, "true")
    move(corq, 1, "2027-02-28T23:00Z", 3 * 3600)

    assert column(corq, "gpu_hours", "--month", "2027-02") == [1]
    assert column(corq, "gpu_hours", "--from", "2027-03-01", "--to", "2027-04-01") == [2]
    assert (column(corq, "cost"), column(corq, "days")) == ([7.5], [2])
    assert "7.50 EUR" in corq("usage").stdout

    corq.configure(TWO_GPUS + "usage: {time_zone: America/Noronha}\n")
    corq("server", "stop")
    assert column(corq, "gpu_hours", "--month", "2027-02") == [3]
    assert (column(corq, "cost"), column(corq, "days")) == ([None], [1])


def test_months_have_the_hours_that_the_clocks_give_them_and_add_up(corq):
    corq.configure(TWO_GPUS + "usage: {time_zone: Europe/Berlin}\n")
    corq("run", "--gpus", 1, "true")
    move(corq, 1, "2026-01-01T00:00+01:00", 365 * 86_400)

    months = [corq.json("usage", "--month", f"2026-{month:02}")[0] for month in range(1, 13)]

    assert (months[2]["gpu_hours"], months[9]["gpu_hours"]) == (31 * 24 - 1, 31 * 24 + 1)
    for name, whole in ("gpu_hours", 365 * 24), ("days", 365):
        assert [sum(month[name] for month in months)] == column(corq, name) == [whole]
    assert "comes twice" in corq("usage", "--from", "2026-10-25 02:30", code=1).stderr


def test_a_series_has_a_job_in_each_bin_that_it_overlaps(corq):
    corq("run", "--cpus", 2, "true")
    corq("run", "true")
    bins = corq.json("usage", "--series")
    assert len(bins) == 2880
    assert set(bins[0].values()) == {bins[0]["start"], 0}
    assert sum(bin["jobs"] for bin in bins[-2:]) >= 2

    move(corq, 1, "2020-03-01T00:01:40Z", 1900)
    move(corq, 2, "2020-03-01T00:15:00Z", 900)
    bins = corq.json("usage", "--series", "--from", "2020-03-01Z", "--to", "2020-03-01T01:00Z")
    assert [(bin["jobs"], bin["cpus"]) for bin in bins] == [(1, 2), (2, 3), (1, 2), (0, 0)]
    assert [bin["mean_cpus"] for bin in bins] == pytest.approx([16 / 9, 3, 4 / 9, 0])


def test_the_present_bin_has_the_mean_of_the_part_that_has_passed(corq):
    job = corq.running(corq.gate().wait, "--gpus", 1, "--memory", "1G")

    (now,) = corq.json("usage", "--series", "--from", corq.job(job)["started_at"])

    assert (now["mean_gpus"], now["mean_memory_bytes"]) == pytest.approx((1, 2**30))


def test_a_project_comes_from_a_flag_a_file_or_the_defaults(corq):
    corq.configure(TWO_GPUS + "defaults: {project: general}\n")
    (corq.work / "job.yaml").write_text("command: 'true'\nproject: survey\n")
    sweep = corq.experiment("--array", "1-3", "--project", "survey", "true")
    jobs = [corq.submit("-f", "job.yaml"), corq.submit("true")]
    jobs.append(corq.submit("--project", "none", "true"))
    corq("wait", sweep, *jobs)
    corq("retry", jobs[0], "--project", "other")
    corq("wait", jobs[0])

    rows = corq.json("usage", "--by", "project")
    assert [(row["project"], row["jobs"]) for row in rows] == [
        (None, 1),
        ("general", 1),
        ("other", 1),
        ("survey", 4),
    ]
    assert column(corq, "job", "--by", "job", "--project", "survey") == [1, 2, 3, jobs[0]]
    assert corq.job(1)["project"] == "survey"
    assert "general" in corq("show", jobs[1]).stdout
    assert sum(row["cpu_hours"] for row in rows) * 3600 == pytest.approx(
        sum(seconds_run(corq.job(job)) for job in [1, 2, 3, *jobs])
    )


def test_rows_by_job_come_whole_in_pages(corq):
    for _ in range(3):
        corq("run", "--replicas", 2, "true")

    first = corq.request("GET", "/api/v1/usage?by=job&limit=2")
    rest = corq.request("GET", f"/api/v1/usage?by=job&cursor={first.headers['Corq-Next-Cursor']}")

    assert first.json + rest.json == corq.json("usage", "--by", "job")
    assert (len(first.json), len(rest.json), rest.headers["Corq-Next-Cursor"]) == (2, 1, None)


def test_names_stay_text_in_a_spreadsheet_and_on_a_terminal(corq):
    heading = corq("usage", "--by", "job", "--csv").stdout
    corq("run", "--name", '=HYPERLINK("x"),\x1b[2J', "--project", "@sum", "true")
    corq("run", "--name", "with hunter2", "--secret", "KEY=hunter2", "true")

    text = corq("usage", "--by", "job", "--csv").stdout
    row, secret = csv.DictReader(io.StringIO(text))

    assert text.startswith(heading)
    assert list(row) == list(corq.json("usage", "--by", "job")[0])
    assert (row["name"], row["project"]) == ('\'=HYPERLINK("x"),\\x1b[2J', "'@sum")
    assert (row["gpu_hours_busy"], secret["name"]) == ("", "with *****")
    assert "\x1b" not in corq("usage", "--by", "job").stdout


def test_a_mistyped_team_is_pointed_out_and_a_removed_one_reported(corq):
    for team in "vision", "gone":
        corq("team", "set", team)
    corq("run", "--team", "gone", "true")
    corq("team", "rm", "gone")

    for form in ["--csv"], ["--by", "job"], ["--series"]:
        assert 'did you mean "vision"' in corq("usage", "--team", "visoin", *form).stderr
        assert corq("usage", "--team", "gone", *form).stderr == ""
    for team in "vision", "none":
        assert "no team" not in corq("usage", "--team", team).stderr


def test_users_see_their_own_and_a_teams_admins_their_teams(bare):
    lab = Lab(bare).serve()
    lab.owner("run", "--name", "before", "true")
    lab.team()
    lab.owner("run", "true")
    lab.member("run", "true")

    def seen_by(person, *flags):
        return [(row["user"], row["jobs"]) for row in person.json("usage", *flags)]

    assert seen_by(lab.admin) == [(OWNER, 2), (MEMBER, 1)]
    assert seen_by(lab.member) == seen_by(lab.member, "--team", "vision") == [(MEMBER, 1)]
    for part in "--by team", "--team vision", "--project survey", "--by job --team vision":
        assert "only your own" in lab.member("usage", *part.split()).stderr
    assert lab.member("usage").stderr == lab.admin("usage", "--team", "vision").stderr == ""
    assert "may see what" in lab.member("usage", "--user", OWNER, code=1).stderr
    assert seen_by(lab.stranger) == lab.stranger.json("usage", "--by", "job") == []
    assert not any(bin["jobs"] for bin in lab.stranger.json("usage", "--series"))

    assert re.search(f"Admins: +{STRANGER}", lab.team("--admin", STRANGER).stdout)
    assert lab.root.json("team", "ls")[0]["admins"] == [STRANGER]
    assert seen_by(lab.stranger) == [(OWNER, 1), (MEMBER, 1)]
    assert seen_by(lab.stranger, "--user", OWNER) == [(OWNER, 1)]
    for by in "user", "job":
        assert "whose admin you are" in lab.stranger("usage", "--by", by, "--user", OWNER).stderr
    lab.stranger("team", "set", "vision", "--quota", 8, code=1)
    lab.team("--remove-admin", STRANGER)
    assert seen_by(lab.stranger) == []


@pytest.mark.parametrize("fixture", sorted(ROOT.glob("tests/fixtures/schema-*.sql")))
def test_the_attempts_that_older_releases_stored_are_counted(corq, fixture):
    with closing(sqlite3.connect(corq.home / "corq.db")) as database:
        database.executescript(fixture.read_text())

    check_every_job(corq)


@pytest.mark.parametrize(
    "flags, code, complaint",
    [
        (["--by", "node"], 2, "not team, user, project or job"),
        (["--month", "2027-13"], 2, "is not a month"),
        (["--month", "2027-03", "--from", "1d"], 2, "not both"),
        (["--from", "2027-02-30"], 2, "is not a time"),
        (["--project", "{{x}}"], 2, "no placeholders"),
        (["--series", "--to", "0000-01-02"], 1, "after 1970"),
        (["--json", "--csv"], 2, "not both"),
        (["--series", "--by", "team"], 2, "no groups"),
        (["--from", "2027-03-01", "--to", "2027-03-01"], 1, "the period is empty"),
        (["--series", "--from", "1970-01-01", "--to", "9999-01-01"], 1, "at most 366 days"),
    ],
)
def test_a_wrong_option_is_named(corq, flags, code, complaint):
    assert complaint in corq("usage", *flags, code=code).stderr


def test_the_api_gives_the_commands_csv(corq):
    corq("run", "--name", "=cmd()", "--project", 'a, "b"', "true")
    corq("run", "--array", "1-1001", "true")

    for by in "job", "project":
        file = corq.request("GET", f"/api/v1/usage?by={by}&format=csv")
        assert file.content.decode() == corq("usage", "--by", by, "--csv").stdout
        assert file.headers["Content-Disposition"] == f'attachment; filename="usage-by-{by}.csv"'
    none = corq.request("GET", "/api/v1/usage?by=job&project=other&format=csv").content
    assert none.decode() == corq("usage", "--by", "job", "--project", "other", "--csv").stdout
    series = corq.request("GET", "/api/v1/usage/series?month=2020-02&format=csv").content
    assert series.decode() == corq("usage", "--series", "--month", "2020-02", "--csv").stdout
    for query, cause in ("format=xls", "json or csv"), ("format=csv&limit=5", "every row"):
        assert cause in corq.request("GET", f"/api/v1/usage?{query}").json["detail"]
