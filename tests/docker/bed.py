"""The engine of testbed/docker, and a corq that runs its containers there."""

import contextlib
import json
import os
import pwd
import shutil
import sqlite3
import subprocess
import tempfile
from pathlib import Path

from harness import BINARY, PATIENCE, TWO_GPUS, Corq, until
from needs import need

IMAGE = "corq.test/busybox:1"
# Accounts that every Debian has. The engine and the server see the same ones.
ADA, BOB = pwd.getpwnam("games"), pwd.getpwnam("nobody")


class Docker:
    """Docker's own command line. Only the bed's engine will do, never the machine's."""

    def __init__(self):
        bed = os.environ.get("TESTBED")
        need(bed and Path(bed, "dockerd.log").exists(), "to run inside testbed/docker")
        self.host = os.environ["DOCKER_HOST"]
        self.socket = Path(self.host.removeprefix("unix://"))

    def __call__(self, *words, code=0, **options):
        """Returns the output of a command, which must exit with `code` unless that is None."""
        command = ["docker", "--host", self.host, *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
        assert code in (None, done.returncode), f"{words} exited {done.returncode}: {done.stderr}"
        return done.stdout

    def inspect(self, name):
        return json.loads(self("inspect", name))[0]

    def containers(self, mark):
        """The names of the containers, running or not, with `mark` in their name or labels."""
        return self.marked(mark, "ps", "--all", "--format", "{{.Names}} {{.Labels}}")

    def networks(self, mark):
        return self.marked(mark, "network", "ls", "--format", "{{.Name}} {{.Labels}}")

    def marked(self, mark, *listing):
        return sorted(line.split()[0] for line in self(*listing).splitlines() if mark in line)


class SharedCorq(Corq):
    """A corq that other users can reach. Started by root, it serves them all."""

    def __init__(self, folder):
        super().__init__(folder)
        folder.chmod(0o755)
        # The build may lie where only root can read.
        self.binary = Path(shutil.copy(BINARY, folder))
        self.binary.chmod(0o755)
        self.env["PATH"] = f"{folder}:/usr/bin:/bin"
        self.configure(TWO_GPUS)

    def login(self, account):
        """The options that make a command that user's: `corq("ls", **corq.login(ADA))`."""
        need(os.geteuid() == 0, "root, to become another user")
        self("ls")  # They cannot start root's server.
        home = self.folder / account.pw_name
        home.mkdir(0o700, exist_ok=True)
        os.chown(home, account.pw_uid, account.pw_gid)
        env = {"HOME": str(home), "CORQ_HOME": None, "CORQ_SERVER": f"unix:{self.home}/corq.sock"}
        return dict(user=account.pw_uid, group=account.pw_gid, extra_groups=[], cwd=home, env=env)


class DockerCorq(SharedCorq):
    """Root's server, until `hand_to` makes it one user's own."""

    def __init__(self, folder, docker):
        super().__init__(folder)
        self.docker = docker
        self.env["DOCKER_HOST"] = docker.host

    def hand_to(self, account):
        """Call it before the first command. The user is in the group of the engine's socket."""
        self.user, self.group = account.pw_uid, account.pw_gid
        self.extra_groups = [self.docker.socket.stat().st_gid]
        for path in [self.folder, *self.folder.rglob("*")]:
            os.chown(path, self.user, self.group)

    def installation(self):
        database = sqlite3.connect(f"file:{self.home}/corq.db?mode=ro", uri=True)
        with contextlib.closing(database):
            return database.execute("SELECT id FROM installation").fetchone()[0]

    def containers(self):
        return self.docker.containers(self.installation())

    def networks(self):
        return self.docker.networks(self.installation())

    def await_clearing(self):
        until(lambda: self.containers() == [], "the containers to be removed")
        until(lambda: self.networks() == [], "the networks to be removed")

    def close(self):
        super().close()
        if (self.home / "corq.db").exists():
            assert self.containers() + self.networks() == []


@contextlib.contextmanager
def docker_corq(docker):
    with tempfile.TemporaryDirectory(prefix="corq-") as folder:
        corq = DockerCorq(Path(folder).resolve(), docker)
        yield corq
        corq.close()


def data_folder(corq):
    """Makes a folder with the files `top` and `sub/inner`, which anybody may write to."""
    folder = corq.folder / "data"
    (folder / "sub").mkdir(parents=True)
    (folder / "top").write_text("top\n")
    (folder / "sub/inner").write_text("inner\n")
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o777)
    return folder
