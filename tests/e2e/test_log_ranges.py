"""Ranges, downloads and searches of a log."""

from urllib.parse import quote, urlencode

import pytest

KIB = 1 << 10
MIB = 1 << 20


class Log:
    def __init__(self, corq, job):
        self.corq = corq
        self.path = f"/api/v1/jobs/{job}/logs"

    def get(self, route="", status=200, **query):
        response = self.corq.request(
            "GET", f"{self.path}{route}?{urlencode(query, quote_via=quote)}"
        )
        assert response.status == status, response.content
        return response

    def stretches(self, text, **query):
        """The answers of one search, up to the one that ends it."""
        answers = [self.get("/search", text=text, **query).json]
        while answers[-1]["next"] is not None:
            query["offset"] = answers[-1]["next"]
            answers.append(self.get("/search", text=text, **query).json)
        return answers

    def find(self, text, **query):
        return self.stretches(text, **query)[-1]["match"]


@pytest.fixture
def log_of(corq):
    def run(script, *flags):
        job = corq.shell(script, *flags)
        corq.finish(job)
        return Log(corq, job)

    return run


def test_range_comes_with_the_size(log_of):
    log = log_of("seq 5")

    middle = log.get(offset=2, length=4)
    assert middle.content == b"2\n3\n"
    assert (middle.headers["Corq-Offset"], middle.headers["Corq-Size"]) == ("2", "10")
    assert log.get(tail=2, length=3).content == b"4\n5"
    assert log.get(offset=8, length=4 * MIB).content == b"5\n"
    assert log.get(offset=99, length=1).content == b""
    assert log.get(length=0).headers["Corq-Size"] == "10"
    assert "length" in log.get(status=400, length=4 * MIB + 1).json["detail"]
    assert "follow" in log.get(status=400, length=1, follow="true").json["detail"]
    assert log.get(follow="true").headers["X-Accel-Buffering"] == "no"


def test_download_is_named_without_users_text(log_of):
    log = log_of("echo hello", "--name", '../a"b')

    download = log.get(download="true")
    assert download.content == b"hello\n"
    name = "job-1-attempt-1-replica-0.log"
    assert download.headers["Content-Disposition"] == f'attachment; filename="{name}"'
    assert "Content-Disposition" not in log.get().headers


def test_attempts_that_share_a_file_keep_to_their_parts(log_of):
    flags = "--output", "both.log", "--retries", 1, "--retry-delay", "0"
    log = log_of("echo try$CORQ_ATTEMPT; false", *flags)

    assert log.get(attempt=1, length=99).content == b"try1\n"
    assert log.get(attempt=2, length=99).content == b"try2\n"
    assert log.find("try2") == 0
    assert log.find("try2", attempt=1) is None
    assert log.find("\nt", attempt=1) is None
    assert log.find("try1", backward="true") is None


def test_search_goes_both_ways_in_any_letter_case(corq, log_of):
    content = b"Error \xff\xc3 ERROR a.c " + "Größe ΟΔΟΣ Ошибка Ệ error".encode()
    (corq.work / "content").write_bytes(content)
    log = log_of("cat content")

    assert [log.find("eRRor", offset=offset) for offset in (0, 1, 9, 999)] == [0, 9, 9, None]
    assert [log.find("eRRor", offset=at, backward="true") for at in (0, 9, 10)] == [None, 0, 9]
    assert log.find("error", backward="true") == len(content) - 5
    for typed, written in ("GRÖßE", "Größe"), ("οδος", "ΟΔΟΣ"), ("оШИБКА", "Ошибка"), ("ệ", "Ệ"):
        assert log.find(typed) == content.index(written.encode())
    assert log.find(b"\xff\xc3") == 6
    assert (log.find("a.c"), log.find("e.ror")) == (15, None)
    for text in "", "x" * 1025:
        assert "1 to 1024 bytes" in log.get("/search", status=400, text=text).json["detail"]


def test_match_is_found_wherever_a_read_ends(log_of):
    block = 64 * KIB
    log = log_of(f"head -c {block} /dev/zero; printf 'NÄdel'; head -c {block + 9} /dev/zero")

    for shift in range(8):
        assert log.find("nädel", offset=shift) == block
        assert log.find("nädel", offset=2 * block + shift, backward="true") == block


def test_long_search_comes_in_stretches(log_of):
    start = 64 * MIB - 2
    hole = f"truncate -s +{start} holes.log"
    log = log_of(f"{hole}; printf needle >>holes.log; {hole}", "--output", "holes.log")

    assert log.find("needle") == log.find("needle", backward="true") == start
    for direction in "false", "true":
        answers = log.stretches("absent", backward=direction)
        assert len(answers) >= 3
        assert answers[-1] == {"attempt": 1, "size": 2 * start + 6, "match": None, "next": None}
