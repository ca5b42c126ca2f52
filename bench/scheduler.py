"""The scheduler alone, on large clusters. sched_bench.cpp does the measuring."""

import json
from collections import defaultdict
from statistics import median

from harness import Bench, BenchError, progress, run
from report import Row, Target, at_most, milliseconds

NODE_COUNTS = (100, 500, 1000)

# KAI Scheduler's published times for the same cases, on its authors' machine.
KAI_SECONDS = {"full_pass/100": 0.158, "reclaim/500/1": 1.5}


def run_cases(bench: Bench) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Each case's seconds in every round, and its counter."""
    binary = bench.corq.parent / "sched_bench"
    if not binary.is_file():
        raise BenchError(f"{binary} is missing; `make bench` builds it")
    output = run(
        [binary, "--benchmark_format=json", f"--benchmark_repetitions={bench.rounds}"],
        bench.outside,
    )
    seconds: dict[str, list[float]] = defaultdict(list)
    counters: dict[str, float] = {}
    for result in json.loads(output)["benchmarks"]:
        if result["run_type"] == "iteration":
            case = result["name"].split("/iterations")[0]
            seconds[case].append(result["real_time"] / 1e9)
            counters[case] = result.get("busy") or result["decisions"]
    return seconds, counters


def against_kai(name: str, case: str, samples: list[float]) -> Row:
    if case not in KAI_SECONDS:
        return Row(name, milliseconds(samples))
    ratio = median(samples) / KAI_SECONDS[case]
    return Row(
        name, milliseconds(samples), f"{ratio:.4f} x KAI's", Target("<= 0.01 (aim)", ratio <= 0.01)
    )


def measure(bench: Bench) -> list[Row]:
    progress("the scheduler on up to 5,000 nodes")
    seconds, counters = run_cases(bench)
    rows = []
    for teams, title in [(100, "100 teams"), (1, "one team")]:
        short, long = (f"pass_after_one_end/5000/{teams}/{queued}" for queued in (1000, 100_000))
        ratio = median(seconds[long]) / median(seconds[short])
        name = f"one job ends, {title}, {{:,}} queued ({{:.0%}} busy)"
        rows += [
            Row(name.format(1000, counters[short]), milliseconds(seconds[short])),
            Row(
                name.format(100_000, counters[long]),
                milliseconds(seconds[long]),
                f"{ratio:.2f} x 1,000 queued",
                at_most(ratio, 3),
            ),
        ]
    for pattern, title in [
        ("full_pass/{}", "full pass, {:,} nodes, {:,.0f} starts"),
        ("reclaim/{}/1", "reclaim for a gang, {:,} nodes, {:,.0f} evictions"),
        ("reclaim/{}/0", "reclaim for single jobs, {:,} nodes, {:,.0f} evictions"),
        ("nodes_arrive/{}", "{:,} nodes come one by one, {:,.0f} starts"),
    ]:
        for nodes in NODE_COUNTS:
            case = pattern.format(nodes)
            rows.append(against_kai(title.format(nodes, counters[case]), case, seconds[case]))
    case = "agenda_after_one_end/1000/100000"
    title = f"the timeline's plan, 1,000 nodes, 100,000 queued, {counters[case]:,.0f} planned"
    return [*rows, Row(title, milliseconds(seconds[case]))]
