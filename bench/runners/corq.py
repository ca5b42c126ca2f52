"""corq, through its commands."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

from harness import Bench, Command
from history import copy_finished_job
from long_queue import fill
from runners.base import ArrayQueue, StoredQueue
from server import Server


class Corq(ArrayQueue, StoredQueue):
    name = "corq"

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.server = Server(bench)
        self.environment = self.server.environment
        self._succeeded = 0
        self.server.wait_until_ready()

    def submit_command(self, program: Command, gpu: bool = False) -> Command:
        return [self.bench.corq, "submit", *(["--gpus", "1"] if gpu else []), "--", *program]

    def array_command(self, program: Command, jobs: int) -> Command:
        return [self.bench.corq, "submit", "--array", f"1-{jobs}", "--", *program]

    def wait_for(self, jobs: int) -> float:
        self.server.wait_until_drained()
        ended = time.time()
        earlier, self._succeeded = self._succeeded, self.server.count_jobs("succeeded")
        self.check_succeeded(self._succeeded - earlier, jobs)
        return ended

    def cancel_all(self) -> None:
        self.server.cancel_all()

    def daemons(self) -> list[int]:
        return [self.server.process.pid]

    def fill_queue(self, jobs: int) -> None:
        self.server.hold_gpu()
        fill(self.server, jobs)

    def list_command(self) -> Command:
        return [self.bench.corq, "ls"]

    def fill_history(self, jobs: int) -> None:
        copy_finished_job(self.server, jobs)
        self.server.restart()

    def restart(self) -> float:
        return self.server.restart()

    def close(self) -> None:
        self.server.close()


class CorqInMemory(Corq):
    """No peer: with its home on a tmpfs nothing is durable, which shows what the disk costs."""

    name = "corq on tmpfs"

    def __init__(self, bench: Bench) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="corq-bench-", dir="/dev/shm")
        super().__init__(replace(bench, disk=Path(self._folder.name)))

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._folder.cleanup()
