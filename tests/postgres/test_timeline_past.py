"""The timeline's past runs from PostgreSQL."""

from timelines import check_past_runs


def test_past_runs_have_their_gpus_and_are_merged_where_too_short(corq):
    check_past_runs(corq)
