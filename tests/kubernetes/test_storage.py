"""What a pod sees of workspaces: host folders, claims and NFS shares."""

import pytest

from bed import ADA, BOB, IMAGE, data_folder
from harness import until
from kube_bed import HOST, NODES


def submit(corq, script, *mounts, **options):
    flags = [f"--mount={mount}" for mount in mounts]
    return corq.submit("--image", IMAGE, *flags, "--", "sh", "-ec", script, **options)


def outcome(corq, job):
    return corq.finish(job)["state"], corq.log(job)


def claim(corq, folder):
    """Makes the claim `disk`, and returns the path of its volume."""
    name, size = corq.namespace, {"storage": "1Gi"}
    common = {"storageClassName": "", "accessModes": ["ReadWriteMany"]}
    nodes = {"key": "kubernetes.io/hostname", "operator": "In", "values": NODES}
    volume = {
        "capacity": size,
        "local": {"path": str(folder)},
        "claimRef": {"namespace": name, "name": "disk"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [nodes]}]}},
    }
    volumes, claims = "/api/v1/persistentvolumes", f"{corq.api}/persistentvolumeclaims"
    corq.kube.create(volumes, {"metadata": {"name": name}, "spec": common | volume})
    wish = {"volumeName": name, "resources": {"requests": size}}
    corq.kube.create(claims, {"metadata": {"name": "disk"}, "spec": common | wish})
    corq.kube.await_phase(f"{claims}/disk", "Bound")
    return f"{volumes}/{name}"


@pytest.fixture(params=["host", "claim"])
def data(request, corq):
    """The folder of the workspace `data`, at /data, which anybody could write to."""
    folder = data_folder(corq)
    volume = claim(corq, folder) if request.param == "claim" else None
    source = ["--claim", "disk"] if volume else ["--host", folder]
    corq("workspace", "set", "data", *source, "--at", "/data")
    yield folder
    if volume:
        corq.kube.delete(volume)


def test_workspace_is_written_as_the_user_unless_it_is_read_only(corq, data):
    write = "cat /data/top; echo new > /data/$CORQ_JOB_ID"
    allowed = submit(corq, write, "data", **corq.login(ADA))
    by_the_job = submit(corq, write, "data:ro")
    assert outcome(corq, allowed) == ("succeeded", "top\n")
    corq("workspace", "set", "data", "--read-only")
    by_the_admin = submit(corq, write, "data")

    assert (data / str(allowed)).stat().st_uid == ADA.pw_uid
    for job in (by_the_job, by_the_admin):
        state, log = outcome(corq, job)
        assert state == "failed" and "top\n" in log and "Read-only file system" in log


def test_subfolder_is_all_that_is_seen_and_no_link_leads_out(corq, data):
    outside = corq.folder / "outside"
    outside.mkdir()
    (outside / "secret").write_text("secret\n")
    (data / "out").symlink_to("../outside")
    (data / "sub/up").symlink_to("../top")
    (data / "sub/far").symlink_to(outside)

    inside = submit(corq, "find /data -type f; ! cat /data/sub/up /data/sub/far/secret", "data/sub")
    escape = submit(corq, "cat /data/out/secret", "data/out")

    state, log = outcome(corq, inside)
    # A runtime reads the two streams apart, so their lines come in any order.
    found = [line for line in log.splitlines() if line.startswith("/data")]
    assert (state, found, log.count("No such file")) == ("succeeded", ["/data/sub/inner"], 2)
    result = corq.finish(escape)
    assert result["state"] == "error" and "subPath" in result["message"]
    assert ".." in corq("submit", "--image", IMAGE, "--mount=data/../x", "true", code=2).stderr


@pytest.mark.parametrize("data", ["host"], indirect=True)
def test_neither_a_subfolder_nor_the_jobs_folder_leads_past_a_closed_one(corq, data):
    (data / "closed").mkdir(0o700)
    (data / "sub").rename(data / "closed/sub")
    (data / "open").mkdir()
    (data / "link").symlink_to("closed/sub")
    ada = corq.login(ADA)

    def working_in(folder):
        flags = ["--image", IMAGE, "--mount=data", "--workdir", f"/data/{folder}"]
        return corq.submit(*flags, "--", "sh", "-c", "pwd; ls", **ada)

    paths = ["closed/sub", "link"]
    jobs = [submit(corq, f"cat /data/{path}/inner", f"data/{path}", **ada) for path in paths]
    jobs += map(working_in, [*paths, "missing"])

    assert outcome(corq, working_in("open")) == ("succeeded", "/data/open\n")
    for job in jobs:
        state, log = outcome(corq, job)
        assert state == "failed" and ("Permission denied" in log or "can't cd" in log)
    assert not (data / "missing").exists()


def own_folders(corq, data):
    """Lets two users write to the workspace, and returns their folders."""
    corq("workspace", "set", "data", "--per-user")
    script = "find /data; echo $USER > /data/$USER/mine"
    jobs = {user: submit(corq, script, "data", **corq.login(user)) for user in (ADA, BOB)}
    for user, job in jobs.items():
        assert outcome(corq, job) == ("succeeded", f"/data\n/data/{user.pw_name}\n")
        assert (data / user.pw_name / "mine").read_text() == f"{user.pw_name}\n"
    return [(data / user.pw_name).stat() for user in jobs]


@pytest.mark.sanitized
@pytest.mark.parametrize("data", ["host"], indirect=True)
def test_server_makes_each_users_folder_where_it_sees_the_workspace(corq, data):
    data.chmod(0o755)

    folders = own_folders(corq, data)

    assert [folder.st_uid for folder in folders] == [ADA.pw_uid, BOB.pw_uid]
    assert [folder.st_mode & 0o777 for folder in folders] == [0o700, 0o700]


@pytest.mark.parametrize("data", ["claim"], indirect=True)
def test_kubelet_makes_each_users_folder_of_a_claim_as_open_as_its_top(corq, data):
    folders = own_folders(corq, data)

    assert [folder.st_mode & 0o777 for folder in folders] == [0o777, 0o777]


@pytest.mark.parametrize("data", ["host"], indirect=True)
def test_no_link_leads_into_another_users_folder(corq, data):
    corq("workspace", "set", "data", "--per-user")
    (data / BOB.pw_name).symlink_to("sub")
    (data / ADA.pw_name).mkdir()
    (data / ADA.pw_name / "runs").symlink_to("../sub")

    linked = corq.finish(submit(corq, "true", "data", **corq.login(BOB)))
    inner = submit(corq, "cat /data/$USER/runs/inner", "data/runs", **corq.login(ADA))

    assert linked["state"] == "error" and "is a symbolic link" in linked["message"]
    assert "No such file" in outcome(corq, inner)[1]


def test_nfs_share_is_left_to_the_kubelet_to_mount(corq):
    """The bed has no NFS, so this is as far as it goes."""
    corq("workspace", "set", "share", "--nfs", f"{HOST}:/export/data", "--read-only")
    job = submit(corq, "true", "share/imagenet")

    (pod,) = until(corq.pods, "the pod")

    (volume,) = [volume for volume in pod["spec"]["volumes"] if "nfs" in volume]
    mounts = {mount.pop("name"): mount for mount in pod["spec"]["containers"][0]["volumeMounts"]}
    assert volume["nfs"] == {"server": HOST, "path": "/export/data"}
    assert mounts[volume["name"]] == {
        "mountPath": "/mnt/share/imagenet",
        "subPath": "imagenet",
        "readOnly": True,
        "recursiveReadOnly": "IfPossible",
    }
    assert corq.job(job)["state"] == "starting"
