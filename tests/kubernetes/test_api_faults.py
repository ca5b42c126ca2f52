"""Whatever the API server does while a pod ends, the job ends once and no second pod is made."""

import pytest

from bed import IMAGE
from harness import until


def submit(corq, pike):
    return corq.shell(f"echo before; {pike.wait}; echo after; exit 7", "--image", IMAGE)


def start(corq, proxy, pike):
    job = submit(corq, pike)
    corq.reach(job, "running")
    pike.await_arrivals(1)
    proxy.await_watch(f"{corq.api}/pods")
    return job


def end_unseen(corq, proxy, pike):
    proxy.mutes_watches = True
    pike.open()
    until(lambda: [pod["status"]["phase"] for pod in corq.pods()] == ["Failed"], "the pod to end")


def lists(corq, proxy):
    return proxy.seen(lambda request: request.is_list and request.path == f"{corq.api}/pods")


def assert_ended_once(corq, proxy, pike, job):
    ended = corq.finish(job)
    assert (ended["state"], ended["exit_code"], len(ended["attempts"])) == ("failed", 7, 1)
    assert corq.log(job) == "before\nafter\n"
    assert len(pike.arrivals) == 1
    assert len(proxy.seen(lambda request: request.makes_pod and request.status == 201)) == 1
    until(lambda: corq.pods() == [], "the pod to be removed")


def test_a_closed_watch_goes_on_where_it_was(corq, proxy, pike):
    job = start(corq, proxy, pike)
    end_unseen(corq, proxy, pike)

    proxy.close_watches()

    assert_ended_once(corq, proxy, pike, job)
    assert len(lists(corq, proxy)) == 1


def test_a_silent_watch_is_given_up_without_a_new_list(corq, proxy, pike):
    corq.use_cluster(timeout="4s")
    job = start(corq, proxy, pike)
    end_unseen(corq, proxy, pike)

    proxy.mutes_watches = False

    assert_ended_once(corq, proxy, pike, job)
    assert "was silent for 4s" in (corq.home / "server.log").read_text()
    assert len(lists(corq, proxy)) == 1


@pytest.mark.sanitized
@pytest.mark.parametrize("form", ["event", "status"])
def test_an_expired_watch_leads_to_a_new_list(corq, proxy, pike, form):
    job = start(corq, proxy, pike)
    end_unseen(corq, proxy, pike)

    if form == "event":
        proxy.expire_watches()
    else:
        proxy.refuse = lambda it: it.is_watch and len(lists(corq, proxy)) == 1 and (410, "Gone")
        proxy.close_watches()

    assert_ended_once(corq, proxy, pike, job)
    assert len(lists(corq, proxy)) == 2


def test_a_cluster_that_was_away_is_listed_again(corq, proxy, pike):
    """After a restore from a backup, a watch from the old version says nothing."""
    job = start(corq, proxy, pike)
    end_unseen(corq, proxy, pike)

    proxy.refuse = lambda it: it.is_watch and (503, "ServiceUnavailable")
    proxy.close_watches()

    assert corq.finish(job)["exit_code"] == 7
    proxy.heal()
    assert_ended_once(corq, proxy, pike, job)


def test_a_list_comes_in_pages_and_starts_again_when_one_expires(corq, proxy, pike):
    jobs = [submit(corq, pike) for _ in range(3)]
    pike.await_arrivals(3)
    corq.kill_server()
    proxy.page_size = 1
    proxy.requests.clear()
    proxy.refuse = lambda it: lists(corq, proxy)[2:] == [it] and it.status == 0 and (410, "Expired")

    assert {node["name"] for node in corq.json("nodes")} >= {"node1", "node2"}
    until(lambda: len(lists(corq, proxy)) == 6, "the second list's last page")
    pike.open()

    assert ["continue" in page.query for page in lists(corq, proxy)] == [False, True, True] * 2
    for ended in map(corq.finish, jobs):
        assert (ended["exit_code"], len(ended["attempts"])) == (7, 1)
    assert len(pike.arrivals) == 3
    assert proxy.seen(lambda request: request.makes_pod) == []


JUST_STARTED = 'pods is forbidden: User "corq" cannot use resource "pods" in API group ""'


@pytest.mark.parametrize(
    "refusal", [(429, "TooManyRequests"), (403, "Forbidden", JUST_STARTED), (404,)]
)
def test_every_request_may_be_refused_for_a_moment(corq, proxy, pike, refusal):
    def refuse_each_once(request):
        kind = (request.method, request.path, request.is_watch)
        is_new = kind not in refused
        refused.add(kind)
        return is_new and refusal

    refused = set()
    proxy.refuse = refuse_each_once
    pike.open()

    assert_ended_once(corq, proxy, pike, submit(corq, pike))
    assert {method for method, _, _ in refused} >= {"GET", "POST", "DELETE"}


def test_a_create_whose_answer_is_lost_makes_one_pod(corq, proxy, pike):
    proxy.loses_answer = lambda request: request.makes_pod and request.status == 201
    pike.open()

    assert_ended_once(corq, proxy, pike, submit(corq, pike))


def test_a_create_whose_answer_is_lost_may_have_filled_the_quota(corq, proxy, pike):
    def creations():
        return proxy.seen(lambda request: request.makes_pod)

    proxy.mutes_watches = True
    proxy.loses_answer = lambda request: request.makes_pod
    full = (403, "Forbidden", "exceeded quota")
    proxy.refuse = lambda request: request.makes_pod and len(creations()) > 1 and full
    job = submit(corq, pike)
    until(lambda: corq.job(job)["replicas"] and corq.job(job)["replicas"][0]["container"])

    proxy.close_watches()
    pike.open()

    assert_ended_once(corq, proxy, pike, job)


def test_an_outage_longer_than_every_patience_loses_nothing(corq, proxy, pike):
    corq.use_cluster(timeout="4s", node_patience="1s", schedule_patience="4s")
    job = start(corq, proxy, pike)

    proxy.refuse = lambda request: (503, "ServiceUnavailable")
    proxy.go_down()
    end_unseen(corq, proxy, pike)
    proxy.is_down = False
    # The waits between these tries add up to more than four seconds.
    until(lambda: len(proxy.seen(lambda it: (it.status, it.path) == (503, "/api/v1/nodes"))) >= 6)
    assert corq.job(job)["state"] == "running"
    assert "ServiceUnavailable" in corq("nodes").stderr
    proxy.heal()

    assert_ended_once(corq, proxy, pike, job)
    log = (corq.home / "server.log").read_text().splitlines()
    assert sum("/api/v1/nodes" in line and "ServiceUnavailable" in line for line in log) == 1


def test_a_server_that_starts_during_an_outage_keeps_its_jobs(corq, proxy, pike):
    corq.use_cluster(timeout="4s", node_patience="1s")
    job = start(corq, proxy, pike)
    corq.kill_server()
    proxy.go_down()
    end_unseen(corq, proxy, pike)

    assert corq.job(job)["state"] == "running"
    proxy.heal()

    assert_ended_once(corq, proxy, pike, job)
