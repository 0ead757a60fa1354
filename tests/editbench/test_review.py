"""The review page's content, and its server."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest

import reasonav
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.reviewing.page import in_turn, review_page
from reasonav.editbench.tracks import TRACKS
from tests.support.paths import tree
from tests.support.serving import ask, fetch, page_data


def test_the_first_samples_cover_every_sub_track_and_none_is_left_out(demo):
    samples = read_annotations(demo / "bench")
    many = [replace(a, id=f"{a.id}_{n}") for a in samples for n in range(50 if a.category == "where" else 2)]
    ordered = in_turn(many)
    assert [a.sub_track for a in ordered[:26]] == list(TRACKS)
    assert sorted(a.id for a in ordered) == sorted(a.id for a in many)


def test_the_page_depends_on_the_samples_alone(demo, bench):
    written = (demo / "bench/review.html").read_text(encoding="utf-8")
    assert review_page(bench, read_annotations(bench)[::-1]) == written
    assert "://" not in written.replace("http://www.w3.org/2000/svg", "")
    (bench / "audios/synthetic_W1.wav").write_text("damaged")
    source, truth = page_data(review_page(bench, read_annotations(bench)))["samples"][0]["waves"]
    assert truth and not source


def accepting(name, time="1"):
    return {"id": name, "action": "accept", "time": time}


def adding(*decisions):
    return {"remove": [], "add": decisions}


def test_only_the_page_may_write(bench):
    change, before = adding(accepting("synthetic_W1")), tree(bench)
    with reasonav.review(bench, port=0) as server:
        for headers in (
            {"Authorization": ""},
            {"Authorization": "Bearer é"},
            {"Origin": "http://another.invalid"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Host": "another.invalid", "Origin": "http://another.invalid"},
        ):
            assert ask(server.url, "save", change, **headers)[0] == 403
        assert server.url.partition("#token=")[2].encode() not in fetch(server.url, "/review.html")[2]
        for faulty in ([], {"add": []}, adding({"id": "../x", "action": "reject"})):
            assert ask(server.url, "save", faulty)[0] == 400
        assert tree(bench) == before
        assert ask(server.url, "save", change, Origin=server.url.partition("/review")[0]) == (200, None)
    assert reasonav.validate(bench / "review.json") == reasonav.validate(bench) == []


def test_two_servers_lose_none_of_each_others_decisions(bench):
    ids = [annotation.id for annotation in read_annotations(bench)]
    with reasonav.review(bench, port=0) as one, reasonav.review(bench, port=0) as other:
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(ask, [one.url, other.url] * 13, ["save"] * 26, map(adding, map(accepting, ids))))
        _, loaded = ask(one.url, "load", None)
        assert sorted(decision["id"] for decision in loaded["decisions"]) == ids
        assert ask(other.url, "load", loaded["stamp"])[1]["decisions"] is None
        ask(other.url, "save", adding({"id": ids[0], "action": "reject", "time": "2"}))
        status, refusal = ask(one.url, "apply", [loaded["bench"], loaded["stamp"]])
        assert status == 400 and "changed meanwhile" in refusal and not (bench / "decisions.json").exists()


def test_someone_elses_file_of_that_name_stays(bench):
    with reasonav.review(bench, port=0) as server:
        (bench / "review.json").write_text('{"mine": 1}')
        status, refusal = ask(server.url, "save", adding(accepting("synthetic_W1")))
    assert status == 400 and "review.json" in refusal and (bench / "review.json").read_text() == '{"mine": 1}'
    with pytest.raises(reasonav.InputError, match=r"review\.json"):
        reasonav.review(bench, port=0)


def test_pending_decisions_are_pointed_out_and_stay_out_of_a_release(bench, tmp_path, cli):
    with reasonav.review(bench, port=0) as server:
        ask(server.url, "save", adding(accepting("synthetic_W1")))
    assert "1 decision not applied yet" in cli("shard", bench, "-o", tmp_path / "release")[1]
    assert not (tmp_path / "release/review.json").exists()
    reasonav.rederive(bench, decisions=bench / "review.json", workers=0)
    assert "not applied" not in cli("shard", bench, "-o", tmp_path / "release")[1]


def test_the_server_sends_files_whole_and_in_ranges(demo):
    path, content = "/videos/synthetic_W1.mp4", (demo / "bench/videos/synthetic_W1.mp4").read_bytes()
    with reasonav.review(demo / "bench", samples=3, port=0) as server:
        assert server.server_address[0] == "127.0.0.1"
        data = page_data(fetch(server.url, "/review.html")[2].decode())
        assert (len(data["samples"]), data["rows"]) == (26, 3)
        assert fetch(server.url, path) == (200, None, content)
        assert fetch(server.url, path, "HEAD") == (200, None, b"")
        assert fetch(server.url, path, Range="bytes=5-9") == (206, f"bytes 5-9/{len(content)}", content[5:10])
        assert fetch(server.url, path, Range="bytes=99999999-")[0] == 416
        with pytest.raises(reasonav.InputError, match="choose another"):
            reasonav.review(demo / "bench", port=server.server_address[1])


def test_the_server_sends_nothing_from_outside_the_bench(bench):
    (beside := bench.parent / "beside.txt").write_text("not the bench's")
    (bench / "link.txt").symlink_to(beside)
    (bench / ".hidden").touch()
    with reasonav.review(bench, port=0) as server:
        for path in (
            "/../beside.txt",
            "/%2e%2e/beside.txt",
            f"/{beside}",
            "/link.txt",
            "/.hidden",
            "/raw/",
            "/.reasonav/files.jsonl",
            "/.reasonav/rejected/../files.jsonl",
            "/%00",
        ):
            assert fetch(server.url, path)[0] == 404
        assert fetch(server.url, "/metadata.csv", Host="another.invalid")[0] == 403


def test_a_release_must_be_unpacked_first(demo, cli):
    status, _, err = cli("review", demo / "release")
    assert status == 2 and "unpack it first" in err


@pytest.mark.slow
def test_the_command_serves_until_it_is_interrupted(demo):
    command = [sys.executable, "-m", "reasonav", "review", demo / "bench", "--port", "0", "--json"]
    # A shell's background job ignores Ctrl-C, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=heed) as process:
        try:
            assert fetch(json.loads(process.stdout.readline())["url"], "/review.html")[0] == 200
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_shutting_down_frees_the_port(bench):
    server = reasonav.review(bench, port=0)
    server.shutdown()
    with pytest.raises(ConnectionRefusedError):
        fetch(server.url, "/review.html")
