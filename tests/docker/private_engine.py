"""A Docker engine that a test may stop, kill and start again."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

from bed import Docker
from harness import until

# Stands in for NVIDIA's hook, and notes what that would read.
HOOK = """#!/usr/bin/python3
import json, sys
config = json.load(open(json.load(sys.stdin)["bundle"] + "/config.json"))
asked = [entry for entry in config["process"]["env"] if entry.startswith("NVIDIA_VISIBLE_DEVICES=")]
print(*set(asked), file=open(sys.argv[0] + ".log", "a"))
"""


class PrivateEngine(Docker):
    """A second engine in the test bed, which no other test depends on."""

    def __init__(self, folder, live_restore):
        super().__init__()
        self.folder = folder
        self.socket = folder / "docker.sock"
        self.host = f"unix://{self.socket}"
        self.hook = folder / "nvidia-container-runtime-hook"
        self.hook.write_text(HOOK)
        self.hook.chmod(0o755)
        self.live_restore = live_restore
        self.process = None

    def start(self):
        path = f"{self.folder}:{os.environ['PATH']}"
        config = {
            "hosts": [self.host],
            "data-root": f"{self.folder}/data",
            "exec-root": f"{self.folder}/run",
            "pidfile": f"{self.folder}/pid",
            "deprecated-key-path": f"{self.folder}/key.json",
            "init-path": subprocess.getoutput("command -v tini-static"),
            "bridge": "none",
            "iptables": False,
            "live-restore": self.live_restore,
        }
        (self.folder / "daemon.json").write_text(json.dumps(config))
        # In the bed's own network it would remove the other engine's bridge.
        command = ["unshare", "--net", "dockerd", "--oom-score-adjust=0"]
        with open(self.folder / "dockerd.log", "a") as log:
            self.process = subprocess.Popen(
                [*command, "--config-file", self.folder / "daemon.json"],
                env={**os.environ, "PATH": path},
                stdout=log,
                stderr=log,
            )
        until(lambda: self("version", "--format", "{{.Server.Os}}", code=None).strip(), "dockerd")

    def end(self, number):
        self.process.send_signal(number)
        self.process.wait()


@contextlib.contextmanager
def private_engine(folder, live_restore):
    """One that runs, and has the bed's image."""
    engine = PrivateEngine(folder, live_restore)
    engine.start()
    engine("load", "--input", Path(os.environ["TESTBED"], "image.tar"))
    yield engine
    engine.end(signal.SIGTERM)
