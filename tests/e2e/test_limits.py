"""Input at and past the limits, under a cap on memory, and clients that stall or vanish."""

import contextlib
import json
import os
import resource
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import PATIENCE, until
from test_logs import proc_figure

KIB = 2**10
MIB = 2**20
JOBS = "/api/v1/jobs"


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_DATA, (200 * MIB, 200 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def peak_memory(pid):
    return proc_figure(pid, "status", "VmHWM") * KIB


def send(corq, text):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(PATIENCE)
    connection.connect(str(corq.home / "corq.sock"))
    connection.sendall(text.encode())
    return connection


def status_of(connection):
    with connection:
        return int(connection.recv(4096).split()[1])


ALIASES = "".join(f"a{at + 1}: &a{at + 1} [{f'*a{at},' * 9}]\n" for at in range(12))
HOSTILE_FILES = {
    "open": ("[" * 4 * MIB, "job.yaml:1: over 400000 brackets"),
    "flow": ("command: [" + "{a}," * (MIB - 9) + "]", "over 500000 keys and values"),
    "aliases": ("a0: &a0 x\n" + ALIASES, "job.yaml:7: too large"),
    "tags": (f"%TAG !t! {'x' * MIB}\n---\n" + "- !t!a b\n" * 10**5, "or 32 MiB of them"),
    "deep": ("- " * 33 + "a", "the limit is 32 levels"),
    "large": ("#" * (4 * MIB + 1), "larger than the limit of 4194304 bytes"),
}


@pytest.mark.parametrize("text, complaint", HOSTILE_FILES.values(), ids=HOSTILE_FILES)
def test_file_past_a_limit_is_refused_in_little_memory(corq, text, complaint):
    (corq.work / "job.yaml").write_text(text)

    refused = corq("submit", "-f", "job.yaml", code=None, preexec_fn=cap_memory_and_time)

    assert refused.returncode == 1 and complaint in refused.stderr, refused


def test_long_list_in_brackets_is_read(corq):
    values = [f"run{number}" for number in range(100_000)]
    (corq.work / "job.yaml").write_text(f"command: 'true'\nparam:\n  name:\n    {values}\n")

    assert json.loads(corq("submit", "-f", "job.yaml", "--dry-run").stdout)["jobs"] == len(values)


def test_head_and_body_may_be_as_large_as_stated(corq):
    corq("ls")

    def with_head(size):
        return send(corq, "GET /healthz HTTP/1.1\r\nPadding: ".ljust(size - 4, "x") + "\r\n\r\n")

    def with_body(size):
        return corq.request("POST", f"{JOBS}?dry_run=true", '{"command": "true"}'.ljust(size))

    assert status_of(with_head(32 * KIB)) == 200
    assert status_of(with_head(33 * KIB)) == 431
    assert with_body(8 * MIB).status == 200
    too_large = f"POST {JOBS} HTTP/1.1\r\nContent-Length: {8 * MIB + 1}\r\n\r\n"
    assert status_of(send(corq, too_large)) == 413


def test_placeholders_cannot_multiply_a_value_without_bound(corq):
    def submit(count, **options):
        words = ["--param", "a=1," + "x" * 8000, "--dry-run", "echo", *["{{a}}"] * count]
        return corq("submit", *words, **options)

    submit(260)
    assert "placeholders come to over 2 MiB" in submit(270, code=1).stderr


def test_large_requests_take_turns(corq):
    corq("ls")
    server = corq.server_pid()
    body = json.dumps({"command": [0] * 130_000})
    before = peak_memory(server)

    def post(_):
        return corq.request("POST", JOBS, body[:-1]).status

    post(0)
    of_one = peak_memory(server) - before
    with ThreadPoolExecutor(32) as pool:
        assert set(pool.map(post, range(32))) == {400}

    assert peak_memory(server) - before < 8 * of_one


def count_descriptors(pid):
    """Those of the database are left out, since its pool of readers grows with the load."""
    count = 0
    for number in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            count += "corq.db" not in os.readlink(f"/proc/{pid}/fd/{number}")
    return count


def test_stalled_clients_hold_up_nothing_and_leave_nothing(corq):
    job = corq.ready("seq 1000000; echo ready; sleep 600")
    server = corq.server_pid()
    before = count_descriptors(server)
    stalls = [
        f"GET {JOBS} HTTP/1.1\r\nHalf",
        f"POST {JOBS} HTTP/1.1\r\nContent-Length: 999999\r\n\r\n{{",
        "GET /api/v1/openapi.json HTTP/1.1\r\n\r\n" * 20,
        f"GET {JOBS}/{job}/logs?follow=true HTTP/1.1\r\n\r\n",
        f"GET {JOBS}/{job}/events HTTP/1.1\r\n\r\n",
    ]

    # Of each kind there are more than the server has workers.
    stalled = [send(corq, text) for text in stalls for _ in range(70)]

    assert corq("run", "echo", "hi").stdout == "hi\n"
    assert count_descriptors(server) >= len(stalled)
    for connection in stalled:
        connection.close()
    until(lambda: count_descriptors(server) <= before + 10, "the descriptors to close")
