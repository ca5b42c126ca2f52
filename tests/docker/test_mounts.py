"""What a container sees of its host: workspaces, the current folder, and the privileges."""

import os
from pathlib import Path

import pytest

from bed import ADA, BOB, IMAGE, data_folder
from harness import until

MIB = 1 << 20


def run(corq, script, *flags, **options):
    return corq("run", "--image", IMAGE, *flags, "--", "sh", "-ec", script, **options)


def refusal(corq, *flags, **options):
    """Why a job was refused or could not be started."""
    done = run(corq, "echo ran", *flags, code=None, **options)
    assert done.returncode in (2, 125) and done.stdout == "", done
    return done.stderr


def workspace(corq, *flags):
    """Makes the workspace `data`, at /data, which anybody could write to."""
    folder = data_folder(corq)
    corq("workspace", "set", "data", "--host", folder, "--at", "/data", *flags)
    return folder


def test_workspace_is_read_and_written_as_the_user(corq):
    data = workspace(corq)
    done = run(corq, "cat /data/top; echo new > /data/new", "--mount", "data", **corq.login(ADA))

    assert done.stdout == "top\n"
    assert ((data / "new").read_text(), (data / "new").stat().st_uid) == ("new\n", ADA.pw_uid)


@pytest.mark.parametrize(
    "flags, mount", [([], "data:ro"), (["--read-only"], "data")], ids=["by the job", "by the admin"]
)
def test_read_only_holds_even_for_root(corq, flags, mount):
    data = workspace(corq, *flags)
    done = run(corq, "cat /data/top; touch /data/new", "--mount", mount, code=1)

    assert done.stdout.startswith("top\n") and "Read-only file system" in done.stdout
    assert not (data / "new").exists()


def test_workspace_of_a_team_is_for_its_members(corq):
    corq("team", "set", "vision", "--member", ADA.pw_name)
    corq("team", "set", "speech", "--member", BOB.pw_name)
    workspace(corq, "--team", "vision")
    bob = corq.login(BOB)

    assert run(corq, "cat /data/top", "--mount", "data", **corq.login(ADA)).stdout == "top\n"
    assert "data" in refusal(corq, "--mount", "data", **bob)
    assert "vision" in refusal(corq, "--mount", "data", "--team", "vision", **bob)


@pytest.mark.sanitized
def test_each_user_has_a_folder_of_their_own(corq):
    data = workspace(corq, "--per-user")
    data.chmod(0o755)
    for user in (ADA, BOB):
        script = "find /data; echo $USER > /data/$USER/mine"
        done = run(corq, script, "--mount", "data", **corq.login(user))
        assert done.stdout.split() == ["/data", f"/data/{user.pw_name}"]

    for user in (ADA, BOB):
        folder = data / user.pw_name
        assert (folder / "mine").read_text() == f"{user.pw_name}\n"
        assert folder.stat().st_uid == user.pw_uid


@pytest.mark.sanitized
def test_subfolder_is_all_that_is_seen(corq):
    workspace(corq)
    done = run(corq, "find /data -type f", "--mount", "data/sub", **corq.login(ADA))

    assert done.stdout == "/data/sub/inner\n"


def test_missing_subfolder_is_named_and_not_made(corq):
    data = workspace(corq)

    assert "missing" in refusal(corq, "--mount", "data/missing", **corq.login(ADA))
    assert not (data / "missing").exists()


@pytest.mark.sanitized
def test_subfolder_cannot_lead_out_of_the_workspace(corq):
    data = workspace(corq)
    outside = corq.folder / "data-private"
    (outside / "deeper").mkdir(parents=True)
    (data / "absolute").symlink_to(outside)
    (data / "relative").symlink_to("../data-private")
    ada = corq.login(ADA)

    for subfolder in ("absolute", "relative", "relative/deeper"):
        assert subfolder in refusal(corq, "--mount", f"data/{subfolder}", **ada)
    assert ".." in refusal(corq, "--mount", "data/../data-private", **ada)


def test_link_cannot_lead_into_another_users_folder(corq):
    workspace(corq, "--per-user")
    ada, bob = corq.login(ADA), corq.login(BOB)
    run(corq, "touch /data/$USER/private", "--mount", "data", **ada)
    run(corq, f"ln -s ../{ADA.pw_name} /data/$USER/theirs", "--mount", "data", **bob)

    assert "theirs" in refusal(corq, "--mount", "data/theirs", **bob)


def test_link_made_while_the_job_waits_is_refused_at_its_start(corq):
    data = workspace(corq)
    flags = "--image", IMAGE, "--mount", "data/sub", "--begin", "1h"
    job = corq.submit(*flags, "true", **corq.login(ADA))
    (data / "sub").rename(corq.folder / "moved")
    (data / "sub").symlink_to(corq.folder / "moved")
    corq("update", job, "--begin", "now")
    ended = corq.finish(job)

    assert (ended["state"], ended["reason"]) == ("error", "launch")
    assert "sub" in ended["message"]


def test_another_users_container_sees_no_host_folder_but_its_workspaces(corq, docker):
    data = workspace(corq)
    bob = corq.login(BOB)
    (bob["cwd"] / "at-home").touch()
    find = r"find / \( -path /proc -o -path /sys \) -prune -o -print 2>/dev/null"
    script = f"{find}; echo ready; sleep 600"
    job = corq.shell(script, "--image", IMAGE, "--mount", "data", **bob)
    until(lambda: corq.log(job).endswith("\nready\n"), "the list of files")

    seen = {Path(line).name for line in corq.log(job).splitlines()}
    assert "inner" in seen
    assert not seen & {"at-home", "corq.db", "corq.sock", "docker.sock"}
    (container,) = corq.containers()
    sources = [Path(mount["Source"]) for mount in docker.inspect(container)["Mounts"]]
    folders = [path for path in sources if path.is_dir() and corq.home not in path.parents]
    assert folders == [data]


def test_workdir_mounts_nothing_for_another_user(corq):
    data = workspace(corq)
    done = run(corq, "cat top", "--workdir", data, code=None, **corq.login(BOB))

    assert done.returncode != 0 and "top" not in done.stdout.splitlines()


@pytest.mark.sanitized
def test_own_server_mounts_the_current_folder_and_nothing_above(own):
    (own.work / "input").write_text("given\n")
    (own.folder / "above").touch()
    done = run(own, "pwd; cat input; echo made > output; [ -e ../above ] || echo alone")

    assert done.stdout == f"{own.work}\ngiven\nalone\n"
    assert (own.work / "output").stat().st_uid == ADA.pw_uid


def namespace(kind):
    return os.readlink(f"/proc/self/ns/{kind}")


# A script that says whether the container has that privilege.
HAS = {
    "host-network": f'[ "$(readlink /proc/self/ns/net)" = "{namespace("net")}" ]',
    "host-ipc": f'[ "$(readlink /proc/self/ns/ipc)" = "{namespace("ipc")}" ]',
    "privileged": "grep -q '^sysfs /sys sysfs rw' /proc/mounts",
}
LIST_PRIVILEGES = "; ".join(f"if {test}; then echo {name}; fi" for name, test in HAS.items())


@pytest.mark.parametrize("privilege", HAS)
def test_privilege_needs_the_teams_permission_and_the_jobs_wish(corq, privilege):
    others = ",".join(name for name in HAS if name != privilege)
    corq("team", "set", "vision", "--member", ADA.pw_name, "--allow", privilege)
    corq("team", "set", "speech", "--member", BOB.pw_name, "--allow", others)
    ada = corq.login(ADA)

    assert run(corq, LIST_PRIVILEGES, **ada).stdout == ""
    assert run(corq, LIST_PRIVILEGES, f"--{privilege}", **ada).stdout == f"{privilege}\n"
    assert privilege in refusal(corq, f"--{privilege}", **corq.login(BOB))


def test_user_without_a_team_has_no_privilege(corq):
    for privilege in HAS:
        assert privilege in refusal(corq, f"--{privilege}", **corq.login(BOB))


def shm_size(corq, *flags):
    blocks, size = run(corq, "stat -f -c '%b %S' /dev/shm", *flags).stdout.split()
    return int(blocks) * int(size)


def test_shm(corq):
    assert shm_size(corq, "--shm", "24M") == 24 * MIB
    # Docker's own 64M is too little for PyTorch's data loaders.
    assert shm_size(corq) >= 1024 * MIB
