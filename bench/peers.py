"""corq beside Slurm, pueue, task-spooler, GNU parallel and xargs, line by line."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial

import contests
from harness import Bench, Command, interleave, progress, run
from report import Row
from runners.base import ArrayQueue, Queue, StoredQueue
from runners.corq import Corq, CorqInMemory
from runners.lists import LIST_RUNNERS, run_list
from runners.pueue import Pueue
from runners.slurm import Slurm, find_bed
from runners.spooler import TaskSpooler
from standings import Line, rows_of

SUBMISSIONS = 300
SHORT_JOBS = 1000
QUEUED_JOBS = 100_000
FINISHED_JOBS = 1_000_000
STARTS = 15
TURNS = 20

# A round of short jobs takes these a minute or more, so they get one. pueue slows down with each
# job that it holds, so the smaller number is in its favour.
SLOW_RUNNERS = {"Slurm": SHORT_JOBS, "pueue": 200}

Measurements = dict[str, Callable[[], float]]


def rates(
    bench: Bench, queues: Sequence[Queue], rate_of: Callable[..., float], beside: Measurements
) -> dict[str, list[float]]:
    fast = dict(beside)
    slow: Measurements = {}
    for queue in queues:
        jobs = bench.scaled(SLOW_RUNNERS.get(queue.name, SHORT_JOBS))
        (slow if queue.name in SLOW_RUNNERS else fast)[queue.name] = partial(rate_of, queue, jobs)
    return interleave(bench.rounds, fast) | interleave(1, slow)


def throughput_lines(bench: Bench, queues: Sequence[Queue]) -> Iterator[Line]:
    submitting: Measurements = {
        queue.name: partial(contests.submissions_per_second, queue, bench.scaled(SUBMISSIONS))
        for queue in queues
    }
    yield Line("Submissions", "jobs/s", interleave(bench.rounds, submitting))

    separate = rates(bench, queues, contests.separate_jobs_per_second, {})
    yield Line("Short jobs, one by one", "jobs/s", separate, lead_over_slurm=10)

    lists: Measurements = {
        name: partial(contests.listed_jobs_per_second, bench, name, bench.scaled(SHORT_JOBS))
        for name in LIST_RUNNERS
    }
    with_arrays = [queue for queue in queues if isinstance(queue, ArrayQueue)]
    array = rates(bench, with_arrays, contests.array_jobs_per_second, lists)
    yield Line("Short jobs, as an array", "jobs/s", array, lead_over_slurm=10, lag_behind_xargs=3)


def time_start(queue: Queue) -> float:
    def submit(program: Command) -> None:
        run(queue.submit_command(program, gpu=True), queue.bench.outside, queue.environment)

    milliseconds = contests.milliseconds_to_start(queue.bench, submit)
    queue.wait_for(1)
    return milliseconds


def time_turns(queue: Queue, jobs: int) -> float:
    milliseconds = contests.milliseconds_between(queue.bench, partial(queue.submit, gpu=True), jobs)
    queue.wait_for(jobs)
    return milliseconds


def latency_lines(bench: Bench, queues: Sequence[Queue]) -> Iterator[Line]:
    jobs = bench.scaled(TURNS)
    starts: Measurements = {queue.name: partial(time_start, queue) for queue in queues}
    turns: Measurements = {queue.name: partial(time_turns, queue, jobs) for queue in queues}
    for name in LIST_RUNNERS:
        one_at_a_time = partial(run_list, bench, name, slots=1)
        starts[name] = partial(
            contests.milliseconds_to_start, bench, partial(one_at_a_time, jobs=1)
        )
        turns[name] = partial(contests.milliseconds_between, bench, one_at_a_time, jobs)
    yield Line(
        "Submit to start", "ms", interleave(bench.scaled(STARTS), starts), lead_over_slurm=10
    )
    yield Line("GPU idle between jobs", "ms", interleave(1, turns))


def size_lines(bench: Bench, kinds: Sequence[type[StoredQueue]]) -> Iterator[Line]:
    queued, finished = bench.scaled(QUEUED_JOBS), bench.scaled(FINISHED_JOBS)
    listing = Line(f"Listing {queued:,} jobs", "s", {})
    memory = Line(f"Memory with {queued:,} jobs", "MiB", {})
    restart = Line(f"Restart after {finished:,} jobs", "s", {})
    for kind in kinds:
        progress(f"a long queue and a long history under {kind.name}")
        rounds = range(1 if kind.name in SLOW_RUNNERS else bench.rounds)
        with closing(kind(bench)) as queue:
            queue.fill_queue(queued)
            memory.samples[kind.name] = [contests.mebibytes_held(queue)]
            listing.samples[kind.name] = [contests.seconds_to_list(queue, queued) for _ in rounds]
        with closing(kind(bench)) as queue:
            queue.fill_history(finished)
            restart.samples[kind.name] = [queue.restart() for _ in rounds]
    yield from (listing, memory, restart)


def measure(bench: Bench) -> list[Row]:
    stored: list[type[StoredQueue]] = [Corq, Slurm, Pueue]
    if find_bed() is None:
        progress("Slurm is left out: `make bench` starts it, but only as root")
        stored.remove(Slurm)
    with ExitStack() as stack:
        queues = [stack.enter_context(closing(kind(bench))) for kind in stored]
        everybody = [*queues, stack.enter_context(closing(TaskSpooler(bench)))]
        idle = {queue.name: [contests.mebibytes_held(queue)] for queue in everybody}
        progress("short jobs under each runner")
        with closing(CorqInMemory(bench)) as in_memory:
            lines = list(throughput_lines(bench, [*everybody, in_memory]))
        progress("the delays of each runner")
        lines += latency_lines(bench, everybody)
    lines += [*size_lines(bench, stored), Line("Memory when idle", "MiB", idle)]
    return [row for line in lines for row in rows_of(line)]
