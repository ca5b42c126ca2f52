"""Signing a browser in, what keeps others out, and the stream of changes."""

import gzip
import http.client
import json
import os
import re
import socket

import pytest

from browser import V1, Browser
from driver import Driver
from harness import TWO_GPUS, until
from lab import ADMIN, OWNER, Lab, Remote, free_port

THROUGH_SSH = {"SSH_CONNECTION": "10.0.0.2 4000 10.0.0.1 22"}


def link_of(corq, token=None, *flags):
    return corq("dashboard", *flags, env={"CORQ_TOKEN": token}).stdout


def signed_in(corq, token=None, *flags):
    return Browser(link_of(corq, token, *flags)).sign_in()


def new_token(corq, *words):
    return corq("token", "create", *words).stdout.strip()


def sessions(corq):
    return [token for token in corq.json("token", "ls") if token["session"]]


def test_command_opens_a_loopback_port_and_prints_only_the_link(corq):
    corq("ls")
    assert corq.json("server", "status")["listen"] is None

    port = free_port()
    remote = corq("dashboard", "--port", port, env=THROUGH_SSH)
    plain = corq("dashboard")

    origin = f"http://127.0.0.1:{port}"
    assert re.fullmatch(origin + "/ui/#sign-in=[0-9a-f]{32}\n", plain.stdout)
    assert "within 10 minutes" in plain.stderr and "ssh" not in plain.stderr
    assert f"ssh -N -L {port}:127.0.0.1:{port} " in remote.stderr
    assert remote.stdout != plain.stdout
    assert corq.json("dashboard")["url"].startswith(f"{origin}/ui/")
    assert corq.json("server", "status")["listen"] == origin


def test_port_is_moved_on_request_but_not_to_one_that_is_taken(corq):
    first = signed_in(corq)
    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = corq("dashboard", "--port", other.getsockname()[1], code=1)
    assert "Address already in use" in taken.stderr
    assert first.request("POST", f"{V1}/sign-in-links", {"port": free_port()}).status == 403
    assert first.me().status == 200
    corq("dashboard", "--port", 65536, code=2)

    port = free_port()
    moved = signed_in(corq, None, "--port", port)

    assert (moved.port, moved.me().status) == (port, 200)
    assert moved.cookie.partition("=")[0] != first.cookie.partition("=")[0]
    # The first page still sends its secrets to the old port, which anybody may now take.
    assert len(sessions(corq)) == 1
    corq.configure(f"{TWO_GPUS}listen: 127.0.0.1:{free_port()}\n")
    corq("server", "stop")
    assert sessions(corq) == []
    configured = signed_in(corq)
    corq("server", "stop")
    corq("ls")
    assert configured.me().status == 200


def test_code_works_once(corq):
    browser = signed_in(corq)

    assert browser.me().json["admin"]
    assert "used already" in browser.redeem().json["detail"]
    for body, status in [({"code": "0" * 32}, 401), ({"code": ""}, 401), ({}, 400), ([], 400)]:
        assert browser.request("POST", f"{V1}/session", body).status == status
    assert browser.request("POST", f"{V1}/session", {"code": "0" * 2000}).status == 400
    assert len(sessions(corq)) == 1


def test_neither_half_of_a_session_is_worth_anything_alone(corq):
    browser, other = signed_in(corq), signed_in(corq)
    name, _, secret = browser.cookie.partition("=")

    assert set(browser.attributes) >= {"HttpOnly", "SameSite=Strict", "Path=/api/v1"}
    assert "Secure" not in browser.attributes
    for headers in [
        {"Cookie": None},
        {"Cookie": other.cookie},
        {"Cookie": f"{name}={browser.key}"},
        {"Corq-Session-Key": None},
        {"Corq-Session-Key": ""},
        {"Corq-Session-Key": secret},
        {"Corq-Session-Key": other.key},
    ]:
        assert browser.me(headers).status == 401, headers
    for token in (secret, browser.key, f"{secret};{browser.key}"):
        assert Remote(browser.port, token).request("GET", f"{V1}/me").status == 401
    assert browser.me({"Cookie": f"{name}=planted; a=b; {browser.cookie}"}).status == 200
    stored = b"".join(file.read_bytes() for file in corq.home.iterdir() if file.is_file())
    assert not any(word.encode() in stored for word in (secret, browser.key, browser.code))


def test_a_proxys_password_does_not_hide_the_session(corq):
    assert signed_in(corq).me({"Authorization": "Basic YWRhOnB3"}).status == 200


def test_only_a_get_may_have_the_key_in_its_query(corq):
    browser = signed_in(corq)
    jobs = [corq.submit("--begin", "1h", "true") for _ in range(2)]
    no_key = {"Corq-Session-Key": None, "Origin": None, "Sec-Fetch-Site": "none"}
    query = f"session_key={browser.key}"

    page = browser.request("GET", f"{V1}/jobs?limit=1&{query}", headers=no_key)

    assert page.json[0]["id"] == jobs[0]
    assert browser.key not in page.headers["Link"]
    assert browser.request("POST", f"{V1}/jobs/1/cancel?{query}", headers=no_key).status == 401


def test_other_origins_and_hosts_are_refused(corq):
    browser = signed_in(corq)
    fresh = Browser(link_of(corq))
    rebound = f"evil.test:{browser.port}"

    for headers in [
        {"Origin": "http://evil.test"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{browser.port + 1}"},
        {"Origin": None, "Sec-Fetch-Site": "same-site"},
        {"Origin": None, "Sec-Fetch-Site": "cross-site"},
        {"Host": rebound, "Origin": f"http://{rebound}"},
    ]:
        assert browser.request("PATCH", f"{V1}/teams/t", headers=headers).status == 403, headers
        assert browser.me(headers).status == 403, headers
        assert fresh.redeem(headers).status == 403, headers
    assert corq.json("team", "ls") == []
    assert fresh.sign_in().me().status == 200
    assert "public_url" in browser.request("GET", "/ui/", headers={"Host": rebound}).json["detail"]
    bearer = {"Authorization": f"Bearer {new_token(corq)}", "Host": rebound}
    assert browser.me({**bearer, "Corq-Session-Key": None}).status == 200


def test_session_has_its_users_rights_and_ends_with_the_token_that_asked(corq):
    token = new_token(corq, "ada", "--expires", "1h")
    [parent] = corq.json("token", "ls")
    browser, unopened = signed_in(corq, token), Browser(link_of(corq, token))

    [session] = sessions(corq)
    assert (session["user"], session["expires_at"]) == ("ada", parent["expires_at"])
    assert browser.request("PATCH", f"{V1}/teams/t").status == 403
    assert browser.request("POST", f"{V1}/tokens", {"expires": "2h"}).status == 403
    corq("user", "set", "ada", "--disabled")
    assert browser.me().status == 403
    assert corq("dashboard", env={"CORQ_TOKEN": token}, code=1).stdout == ""
    corq("user", "set", "ada", "--enabled", "--admin")
    assert browser.request("PATCH", f"{V1}/teams/t").status == 201

    corq("token", "revoke", parent["id"])
    assert (browser.me().status, unopened.redeem().status) == (401, 401)


def test_disabled_user_cannot_open_an_earlier_link(corq):
    browser = Browser(link_of(corq, new_token(corq, "ada")))
    corq("user", "set", "ada", "--disabled")

    assert (browser.redeem().status, sessions(corq)) == (403, [])


def test_session_expires(corq):
    # On a slow machine, a token may expire before it has been used.
    for life in ("0.5s", "2s", "8s", "30s"):
        token = new_token(corq, "--expires", life)
        link = corq("dashboard", env={"CORQ_TOKEN": token}, code=None).stdout
        if link and (answer := Browser(link).redeem()).status == 201:
            break
    cookie = answer.headers["Set-Cookie"].partition(";")[0]
    secrets = {"Cookie": cookie, "Corq-Session-Key": answer.json["key"]}

    until(lambda: "the session expired" in Browser(link).me(secrets).json.get("detail", ""))


def test_signing_out_ends_the_session_alone_and_is_audited(corq):
    browser = signed_in(corq, new_token(corq, "ada"))
    made = browser.request("POST", f"{V1}/tokens").json
    [session] = sessions(corq)

    answer = browser.request("DELETE", f"{V1}/session")

    assert "Max-Age=0" in answer.headers["Set-Cookie"]
    assert (browser.me().status, sessions(corq)) == (401, [])
    kept = Remote(browser.port, made["secret"])
    assert kept.request("DELETE", f"{V1}/session").status == 400
    assert kept.request("GET", f"{V1}/me").json["name"] == "ada"
    entries = [entry for entry in corq.json("audit") if entry["action"].startswith("sign")]
    assert [(e["action"], e["user"], e["from"], e["subject"]) for e in entries] == [
        (action, "ada", "127.0.0.1", f"token {session['id']}") for action in ("sign in", "sign out")
    ]


def test_sessions_and_tokens_never_crowd_each_other_out(corq):
    def link():
        return corq.request("POST", f"{V1}/sign-in-links").json["url"]

    corq("ls")
    browsers = [Browser(link()).sign_in() for _ in range(21)]
    made = [corq.request("POST", f"{V1}/tokens").status for _ in range(101)]
    assert made == [201] * 100 + [409]
    assert [browser.me().status for browser in browsers] == [401] + [200] * 20

    # A browser that signs in again takes its own last place.
    again = browsers[-1]
    before = dict(again.headers)
    again.code = Browser(link()).code
    assert (again.sign_in().me().status, again.me(before).status) == (200, 401)
    assert (len(sessions(corq)), browsers[1].me().status) == (20, 200)


def test_port_comes_back_after_a_restart_while_a_session_lives(corq):
    browser = signed_in(corq, None, "--port", free_port())

    corq.kill_server()
    corq("ls")
    assert browser.request("DELETE", f"{V1}/session").status == 200

    corq("server", "stop")
    corq("ls")
    assert corq.json("server", "status")["listen"] is None


def test_sessions_end_if_another_program_has_taken_the_port(corq):
    browser = signed_in(corq, None, "--port", free_port())
    new_token(corq)
    corq("server", "stop")

    with socket.create_server(("127.0.0.1", browser.port)):
        assert [token["session"] for token in corq.json("token", "ls")] == [False]
        assert signed_in(corq).port != browser.port


def test_users_of_roots_server_get_a_port_but_do_not_choose_it(bare):
    lab = Lab(bare)
    lab.root("user", "set", ADMIN, "--admin")

    assert "only root may choose" in lab.admin("dashboard", "--port", lab.port, code=1).stderr
    browser = signed_in(lab.owner)

    assert (browser.me().json["name"], browser.me().json["admin"]) == (OWNER, False)
    assert signed_in(lab.admin, None, "--port", browser.port).me().json["name"] == ADMIN

    # Only root can listen there, also while the server is down.
    assert browser.port < 1024
    remote = lab.owner("dashboard", env=THROUGH_SSH)
    local = browser.port + 7000
    assert f"ssh -N -L {local}:127.0.0.1:{browser.port} " in remote.stderr
    forwarded = Browser(remote.stderr.split()[-1], port=browser.port)
    assert (forwarded.origin, forwarded.sign_in().me().status) == (f"http://127.0.0.1:{local}", 200)


def test_tls_makes_the_cookie_secure_and_its_names_known(corq, keys):
    def serve(name):
        files = f"certificate: {keys / name}.pem, key: {keys / name}.key"
        corq.configure(f"{TWO_GPUS}listen: 127.0.0.1:{port}\ntls: {{{files}}}\n")
        corq("server", "stop")

    port = free_port()
    serve("server")
    server = {"CORQ_SERVER": f"https://localhost:{port}", "CORQ_CA_FILE": str(keys / "ca.pem")}
    link = corq("dashboard", env={**server, "CORQ_TOKEN": new_token(corq)}).stdout
    browser = Browser(link, keys / "ca.pem").sign_in()
    other_name = {"Host": f"other.invalid:{port}", "Origin": None}

    assert browser.origin == server["CORQ_SERVER"]
    assert link_of(corq).startswith(f"https://127.0.0.1:{port}/ui/")
    assert "Secure" in browser.attributes
    assert browser.me({"Origin": f"http://localhost:{port}"}).status == 403
    assert "only the config" in corq("dashboard", "--port", free_port(), code=1).stderr
    assert browser.me(other_name).status == 403
    serve("other")
    corq("ls")
    assert browser.me(other_name).status == 200


@pytest.mark.parametrize("host", ["corq.example.org", "127.0.0.1"], ids=["kept", "rewritten"])
def test_public_url_names_a_proxy_whatever_it_does_to_the_host(corq, host):
    port = free_port()
    corq.configure(f"{TWO_GPUS}listen: 127.0.0.1:{port}\npublic_url: https://Corq.example.org/\n")
    browser = Browser(link_of(corq), port=port)
    browser.headers["Host"] = host

    assert browser.origin == "https://corq.example.org"
    assert "Secure" in browser.sign_in().attributes
    assert browser.me().status == 200
    assert browser.me({"Origin": "https://corq.example.org:8443"}).status == 403


@pytest.mark.parametrize(
    "config, complaint",
    [
        ("public_url: https://corq.example.org\n", "this needs `listen:`"),
        ("listen: 127.0.0.1:0\npublic_url: https://example.org/corq\n", ":2: public_url: "),
    ],
)
def test_bad_public_url_is_refused(bare, config, complaint):
    bare.configure(config)

    assert complaint in bare("server", code=1).stderr


def test_page_needs_no_caller_and_has_a_strict_policy(corq):
    browser = Browser(link_of(corq))
    page = browser.request("GET", "/ui/jobs/1?tab=x", headers={"Sec-Fetch-Site": "cross-site"})
    policy = page.headers["Content-Security-Policy"]

    assert browser.request("GET", "/").headers["Location"] == "/ui/"
    assert page.headers["Content-Type"].startswith("text/html")
    assert page.headers["Cache-Control"] == "no-cache"
    for rule in ("default-src", "base-uri", "form-action", "frame-ancestors", "trusted-types"):
        assert f"{rule} 'none'" in policy
    assert set(re.findall("'.*?'", policy)) == {"'none'", "'self'", "'script'"}
    assets = re.findall(r'"(/ui/assets/.*?)"', page.content.decode())
    assert len(assets) == 3
    for path in assets:
        plain = browser.request("GET", path, headers={"Accept-Encoding": "br, gzip; q=0.0"})
        packed = browser.request("GET", path, headers={"Accept-Encoding": "br, GZIP;q=0.5"})
        assert gzip.decompress(packed.content) == plain.content
        assert "immutable" in packed.headers["Cache-Control"]
        assert packed.headers["X-Content-Type-Options"] == "nosniff"
    for path in ("/ui/assets/old.js", "/ui/assets/../../corq.db", "/ui/assets/"):
        assert browser.request("GET", path).status == 404


def test_no_answer_of_the_api_can_act_as_a_page(corq):
    job = corq.finish(corq.submit("echo", "<script>alert(1)</script>"))["id"]
    browser = signed_in(corq)

    for path in (f"{V1}/jobs/{job}/logs", f"{V1}/jobs/{job}", f"{V1}/<b>", "/metrics"):
        headers = browser.request("GET", path).headers
        assert "html" not in headers["Content-Type"]
        assert "sandbox" in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers.get_all("Cache-Control") == ["no-store"]


def changes_in(stream):
    while line := stream.readline():
        if line.startswith(b"data:"):
            yield json.loads(line.removeprefix(b"data:"))


def await_topic(changes, topic):
    """Fails on the event without topics, which follows a long silence."""
    while topic not in (topics := next(changes)["topics"]):
        assert topics, f"no event named {topic}"


def test_changes_tell_of_the_roster_jobs_and_samples(corq):
    with signed_in(corq).open("GET", f"{V1}/changes") as stream:
        changes = changes_in(stream)
        assert next(changes)["topics"] == ["state", "samples"]

        corq("team", "set", "vision")
        assert next(changes)["topics"] == ["state"]
        corq.running(corq.gate().wait, "--team", "vision")
        await_topic(changes, "samples")


def test_changes_tell_of_outside_use(bare):
    driver = Driver(bare, 2)
    browser = signed_in(bare)

    with browser.open("GET", f"{V1}/changes") as stream:
        changes = changes_in(stream)
        next(changes)
        driver.say(f"0 process {os.getpid()}")
        driver.reach(0, "outside")
        await_topic(changes, "state")


def test_changes_break_off_on_revocation_and_do_not_hold_up_a_stop(corq):
    revoked, other = signed_in(corq), signed_in(corq)
    with revoked.open("GET", f"{V1}/changes") as first, other.open(
        "GET", f"{V1}/changes"
    ) as second:
        corq("token", "revoke", sessions(corq)[0]["id"])
        with pytest.raises(http.client.IncompleteRead):
            first.read()

        corq("server", "stop")
        with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
            second.read()


def test_no_view_shows_another_user_a_secret_a_variable_or_the_environment(bare):
    lab = Lab(bare).serve()
    pin = "2718281828"
    script = "corq report loss=$PIN"
    flags = ["--secret", f"PIN={pin}", "--env", "MODE=unseen", "--name", pin, "--gpus", 1]
    env = {"CONDA": "unseen", "PATH": f"{lab.root.binary.parent}:/usr/bin:/bin"}
    sweep = lab.owner.experiment(*flags, "--param", f"a=1,{pin}", "--", "sh", "-c", script, env=env)
    ended = [lab.owner.finish(job["id"]) for job in lab.owner.jobs_of(sweep)]
    assert [job["results"]["loss"] for job in ended] == ["*****"] * 2
    running = lab.owner.submit(*flags, "--", "sh", "-c", f"sleep 600 # {pin}", env=env)
    until(lambda: lab.owner.job(running)["state"] == "running")
    ids = [ended[1]["id"], running]
    paths = ["cluster", "nodes/lab1", "timeline", "jobs?all=true&sort=name", "experiments?all=true"]
    paths += [f"jobs/{job}/{view}" for job in ids for view in ("submission", "curves")]
    views = ["trials", "stages", "points?x=param.a&y=result.loss", "curves?name=loss&jobs=2"]
    paths += [f"experiments/{sweep}/{view}" for view in views]

    for person in lab.stranger, lab.admin:
        browser = signed_in(person)
        answers = [browser.request("GET", f"{V1}/{path}") for path in paths]
        for job in ids:
            wish = {"options": {"like": job, "name": "x", "command": "env", "param": "a=1"}}
            answers.append(browser.request("POST", f"{V1}/submissions?dry_run=true", wish))
        for answer in answers:
            assert answer.status == 200, answer.content
            assert not re.search(f"{pin}|unseen", answer.content.decode()), answer.content
        assert browser.request("GET", f"{V1}/jobs?all=true&search={pin}").json == []
    lab.owner("cancel", running)
