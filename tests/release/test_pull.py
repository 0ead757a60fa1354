import os
from pathlib import Path

import datasets
import pytest

import reasonav
from reasonav.editbench.bench.layout import read_annotations
from reasonav.release.hub import retries
from tests.support.hub import Fault
from tests.support.paths import released, tree

REPO = "me/bench"
W1 = "W1_same_class_pair"


def visible(folder):
    return {path: sha256 for path, sha256 in tree(folder).items() if not path.startswith(".")}


def tar_requests(hub):
    return [request for request in hub.requests if request.path.endswith(".tar")]


@pytest.fixture
def published(hub, small, tmp_path):
    """The folder that a pull of `REPO` should give."""
    reasonav.push(small("v1", ["a1", "a2", "b1"], size=100_000), REPO, tag="v1")
    (tmp_path / "v1-files/index.txt").write_text("a1 a2 b1")
    hub.requests.clear()
    return tmp_path / "v1-files"


@pytest.mark.slow
def test_the_real_corpus_goes_to_the_hub_and_back(hub, real_bench, tmp_path):
    reasonav.shard(real_bench, tmp_path / "release")
    reasonav.push(tmp_path / "release", REPO, tag="v1")
    for row in datasets.load_dataset(REPO, W1, split="test", streaming=True):
        assert row["video"]["bytes"] == (real_bench / row["video"]["path"]).read_bytes()
    assert len(datasets.load_dataset(REPO, W1, split="test")) > 0
    reasonav.pull(REPO, tmp_path / "bench", "v1", raw=True)
    differing = {
        Path(path).name for path, _ in visible(tmp_path / "bench").items() ^ visible(real_bench).items()
    }
    assert differing <= {"origin.json", "review.html", "build_report.json"}  # as they name what is private
    assert reasonav.validate(tmp_path / "bench") == []


def test_a_sub_track_costs_its_bytes_and_is_a_bench_that_can_grow(hub, demo, tmp_path, cli):
    reasonav.push(demo / "release", REPO)
    hub.requests.clear()
    bench = tmp_path / "bench"
    assert cli("pull", REPO, "-o", bench, "--sub-track", "w1")[0] == 0
    assert [a.sub_track for a in read_annotations(bench)] == [W1] and reasonav.validate(bench) == []
    assert (bench / "train_exclude_videoids.txt").read_text() == "synthetic_W1\n"
    size = sum(path.stat().st_size for path in bench.glob("[!.]*/*"))
    assert sum(request.sent for request in tar_requests(hub)) == size and not (bench / "raw").exists()

    assert reasonav.pull(REPO, bench, sub_tracks=["H3"], raw=True).sub_tracks == ("H3_offscreen_source", W1)
    assert [path.name for path in bench.glob("raw/*")] == ["synthetic_H3"] and reasonav.validate(bench) == []
    hub.requests.clear()
    assert reasonav.pull(REPO, bench, sub_tracks=[W1]).fetched_bytes == 0 and len(hub.requests) == 2
    reasonav.pull(REPO, bench, raw=True)
    assert released(bench) == released(demo / "bench")
    assert "did you mean" in cli("pull", REPO, "-o", bench, "--sub-track", "W1_same_class")[2]


@pytest.mark.parametrize(
    "fault",
    [Fault(429), Fault(None), *(Fault(damage=damage) for damage in ("flip", "cut", "whole"))],
    ids=repr,
)
def test_a_fault_at_any_request_is_survived(hub, published, tmp_path, fault):
    for number in range(5):
        hub.requests.clear()
        hub.fault = lambda request, number=number: fault if len(hub.requests) == number + 1 else None
        reasonav.pull(REPO, tmp_path / str(number))
        assert visible(tmp_path / str(number)) == visible(published) and len(hub.requests) > number


def test_a_broken_pull_shows_nothing_and_resumes_at_its_byte(hub, published, tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "ATTEMPTS", 1)
    hub.fault = lambda request: Fault(damage="cut") if request.path.endswith(".tar") else None
    with pytest.raises(reasonav.ReasonAVError, match="run the command again"):
        reasonav.pull(REPO, tmp_path / "out")
    assert visible(tmp_path / "out") == {}
    hub.fault = lambda request: None
    assert 149_000 < reasonav.pull(REPO, tmp_path / "out").fetched_bytes < 151_000
    assert visible(tmp_path / "out") == visible(published)


def test_a_file_damaged_on_disk_is_fetched_again(hub, published, tmp_path):
    reasonav.pull(REPO, tmp_path / "out")
    path = tmp_path / "out/sounds/a2.wav"
    before = path.stat()
    path.write_bytes(bytes(100_000))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reasonav.pull(REPO, tmp_path / "out").fetched_bytes == 100_000
    assert visible(tmp_path / "out") == visible(published)


def test_a_release_damaged_on_the_hub_is_named_by_verify_and_refused_by_pull(hub, published, tmp_path):
    tar = bytearray((tmp_path / "v1/archives/sounds.tar").read_bytes())
    tar[600] ^= 1
    changes = {"archives/sounds.tar": hub.store(bytes(tar), lfs=True), "README.md": None}
    hub.commit(REPO, changes | {"index.txt": hub.store(b"a1 a2 b2"), "more.txt": hub.store(b"")})
    assert [(finding.file, finding.rule) for finding in reasonav.verify(REPO)] == [
        ("README.md", "missing"),
        ("archives/sounds.tar", "changed"),
        ("index.txt", "changed"),
        ("more.txt", "extra"),
    ]
    assert reasonav.verify(f"{REPO}@v1") == [] and tar_requests(hub) == []
    with pytest.raises(reasonav.ReasonAVError, match=r"damaged on the Hub[\s\S]*sounds/a1.wav"):
        reasonav.pull(REPO, tmp_path / "out")
    assert visible(tmp_path / "out") == {}


def test_an_update_takes_what_changed_and_removes_only_its_own(hub, published, small, tmp_path):
    out = tmp_path / "out"
    reasonav.pull(REPO, out)
    (out / "sounds/mine.wav").write_text("mine")
    reasonav.push(small("v2", ["a1", "b1", "b2"], size=100_000), REPO)
    assert reasonav.pull(REPO, out).fetched_bytes == 100_000 + len("a1 b1 b2")
    assert list(tree(out / "sounds")) == ["a1.wav", "b1.wav", "b2.wav", "mine.wav"]
    (out / "sounds/a2.wav").write_text("mine too")
    with pytest.raises(reasonav.InputError, match=r"sounds/a2.wav, which this command did not write"):
        reasonav.pull(REPO, out, "v1")


def test_a_push_during_a_pull_changes_nothing(hub, published, tmp_path):
    def publish(request):
        if request.step == "download":
            hub.commit(REPO, {"archives/sounds.tar": None})

    hub.fault = publish
    assert reasonav.pull(REPO, tmp_path / "out").commit == hub.resolve(REPO, "v1")
    assert visible(tmp_path / "out") == visible(published)


def test_a_pull_follows_no_link(hub, published, tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/sounds").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(reasonav.InputError, match="sounds: is a link"):
        reasonav.pull(REPO, tmp_path / "out")
    assert tree(tmp_path / "elsewhere") == {}


def test_what_is_not_there_is_said_plainly(hub, published, tmp_path, cli):
    hub.create("me/empty")
    for arguments, cause in (
        (["me/none"], "no such dataset"),
        ([REPO, "--revision", "v9"], "me/bench@v9: is not on the Hub"),
        (["me/empty"], "not a release"),
    ):
        status, _, err = cli("pull", *arguments, "-o", tmp_path / "out")
        assert status == 2 and cause in err and not (tmp_path / "out").exists()
    assert "no such folder" in cli("verify", tmp_path / "none")[2]
