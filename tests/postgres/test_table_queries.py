"""The tests of the table of jobs, with this folder's `corq`."""

from test_job_table import *  # noqa: F401, F403
