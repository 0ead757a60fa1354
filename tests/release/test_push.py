import json
import signal
import subprocess
import sys

import datasets
import pytest

import reasonav
from reasonav.release.hub import push as pushing
from tests.support.hub import TOKEN, Fault
from tests.support.paths import ROOT

REPO = "me/bench"


@pytest.fixture
def old(small):
    return small("old", ["a1", "b1"])


@pytest.fixture
def new(small):
    return small("new", ["a1", "a2"])


def ids(repo_id, **options):
    return list(datasets.load_dataset(repo_id, "all", split="test", **options)["id"])


def steps(hub):
    return [request.step for request in hub.requests]


def test_an_update_is_one_commit_of_what_changed_and_a_repeat_is_none(hub, old, new):
    reasonav.push(old, REPO, tag="v1")
    hub.commit(REPO, {"LICENSE": hub.store(b"mine"), "archives/mine.tar": hub.store(b"mine")})
    commits = len(hub.repos[REPO].commits)
    pushed = reasonav.push(new, REPO, tag="v2")
    assert len(hub.repos[REPO].commits) == commits + 1 and hub.resolve(REPO, "v2") == pushed.commit
    assert pushed.deleted == tuple(path.relative_to(old).as_posix() for path in old.glob("data/rows/*"))
    assert [str(finding.file) for finding in reasonav.verify(REPO)] == ["LICENSE", "archives/mine.tar"]
    assert ".gitattributes" in hub.files(REPO)
    assert (ids(REPO, revision="v1"), ids(REPO)) == (["a1", "b1"], ["a1", "a2"])
    hub.requests.clear()
    assert reasonav.push(new, REPO, tag="v3").commit == pushed.commit == hub.resolve(REPO, "v3")
    assert not {"commit", "put", "preupload", "download"} & set(steps(hub))


def test_a_tag_never_moves(hub, old, new):
    first = reasonav.push(old, REPO, tag="v1").commit
    with pytest.raises(reasonav.ReasonAVError, match="never moves"):
        reasonav.push(new, REPO, tag="v1")
    assert hub.resolve(REPO, "main") == first
    second = reasonav.push(new, REPO).commit
    assert "main has moved on" in reasonav.push(old, REPO, tag="v1").warnings[0]
    assert (hub.resolve(REPO, "v1"), hub.resolve(REPO, "main")) == (first, second)

    hub.fault = lambda request: hub.repos[REPO].tags.update(v2=first) if request.step == "tag" else None
    with pytest.raises(reasonav.ReasonAVError, match="v2 has meanwhile been given"):
        reasonav.push(new, REPO, tag="v2")


def broken_pushes(hub, old, new, fault, lasting):
    """Push `new` over `old`, with the fault at each request in turn. Yields the repository and any error."""
    for number in range(100):
        repo_id, hub.fault = f"me/bench{number}", lambda request: None
        reasonav.push(old, repo_id)
        for file in (*new.glob("archives/*"), *new.glob("data/*/*")):
            (hub.blobs / hub.store(file.read_bytes()).sha256).unlink()
        hub.requests.clear()

        def inject(request, number=number):
            place = len(hub.requests) - 1
            return fault if place == number or (lasting and place > number) else None

        hub.fault, error = inject, None
        try:
            reasonav.push(new, repo_id, tag="v2")
        except reasonav.ReasonAVError as raised:
            error = raised
        if len(hub.requests) <= number:
            assert {"put", "commit", "tag"} <= set(steps(hub))
            return
        hub.fault = lambda request: None
        yield repo_id, error


@pytest.mark.parametrize("fault", [Fault(429), Fault(409), Fault(504, landed=True), Fault(None)], ids=repr)
def test_a_passing_fault_at_any_request_is_survived(hub, old, new, fault):
    for repo_id, error in broken_pushes(hub, old, new, fault, lasting=False):
        assert error is None
        assert len(hub.repos[repo_id].commits) == 3 and reasonav.diff(f"{repo_id}@v2", new).rewritten == ()


def test_a_push_broken_at_any_request_leaves_a_release_and_the_next_finishes(hub, old, new, monkeypatch):
    monkeypatch.setattr("reasonav.release.hub.retries.ATTEMPTS", 2)
    for repo_id, error in broken_pushes(hub, old, new, Fault(503), lasting=True):
        assert "run the command again" in str(error)
        landed = len(hub.repos[repo_id].commits) == 3
        assert ids(repo_id) == (["a1", "a2"] if landed else ["a1", "b1"])
        reasonav.push(new, repo_id, tag="v2")
        assert len(hub.repos[repo_id].commits) == 3 and reasonav.verify(f"{repo_id}@v2") == []


@pytest.mark.slow
@pytest.mark.parametrize("step", ["put", "commit", "tag"])
def test_a_killed_push_is_finished_by_the_next(hub, old, new, step):
    reasonav.push(old, REPO)
    process = subprocess.Popen([sys.executable, ROOT / "hub_tools/push.py", new, REPO, "--tag", "v2"])
    hub.fault = lambda request: (process.kill() or Fault(None, landed=True)) if request.step == step else None
    assert process.wait() == -signal.SIGKILL
    hub.fault = lambda request: None
    assert reasonav.verify(REPO) == []
    reasonav.push(new, REPO, tag="v2")
    assert len(hub.repos[REPO].commits) == 3 and ids(REPO, revision="v2") == ["a1", "a2"]


def test_someone_elses_commit_in_between_stops_the_push(hub, old, new):
    reasonav.push(old, REPO)

    def intrude(request):
        if request.step == "commit":
            hub.commit(REPO, {"notes.txt": hub.store(b"theirs")})

    hub.fault = intrude
    with pytest.raises(reasonav.ReasonAVError, match="someone else committed"):
        reasonav.push(new, REPO, tag="v2")
    assert not reasonav.diff(old, REPO) and not hub.repos[REPO].tags


def test_wrong_hashes_on_the_hub_get_no_tag(hub, old):
    def corrupt(request):
        if request.step == "tree" and "commit" in steps(hub):
            hub.files(REPO)["index.txt"] = hub.store(b"a1 b2")

    hub.fault = corrupt
    with pytest.raises(reasonav.ReasonAVError, match=r"was not tagged:\s+index.txt"):
        reasonav.push(old, REPO, tag="v1")
    assert not hub.repos[REPO].tags


def test_a_file_that_changes_during_the_push_is_not_published(hub, old):
    def change(request):
        if request.step == "create":
            (old / "index.txt").write_text("later")

    hub.fault = change
    with pytest.raises(reasonav.ReasonAVError, match="changed during the push"):
        reasonav.push(old, REPO)
    assert list(hub.files(REPO)) == [".gitattributes"]


def test_a_pull_request_is_opened_once_and_not_tagged(hub, old, new):
    main = reasonav.push(old, REPO).commit
    hub.fault = lambda request: Fault(504, landed=True) if request.step == "commit" else None
    pushes = [reasonav.push(new, REPO, tag="v2", create_pr=True) for _ in range(2)]
    assert [pushed.pull_request for pushed in pushes] == [1, 1] and len(hub.repos[REPO].proposals) == 1
    assert hub.resolve(REPO, "main") == main and not hub.repos[REPO].tags
    assert reasonav.verify(f"{REPO}@refs/pr/1") == []


def test_a_dry_run_only_reads_and_warns_of_limits(hub, old, new, cli, monkeypatch):
    status, out, _ = cli("push", old, REPO, "--dry-run", "--tag", "v1")
    assert status == 0 and "+ archives/sounds.tar" in out and not hub.repos
    reasonav.push(old, REPO)
    hub.requests.clear()
    for limit in ("MOST_IN_COMMIT", "MOST_IN_FOLDER", "MOST_IN_REPO"):
        monkeypatch.setattr(pushing, limit, 3)
    result = json.loads(cli("push", new, REPO, "--dry-run", "--tag", "v1", "--json")[1])
    assert len(result["deleted"]) == 1 and len(result["warnings"]) == 3
    assert {request.method for request in hub.requests} == {"GET"}


def test_private_never_means_public(hub, old, monkeypatch):
    reasonav.push(old, REPO, private=True)
    reasonav.push(old, "me/open", public=True)
    with pytest.raises(reasonav.InputError, match="private already"):
        reasonav.push(old, REPO, public=True)
    with pytest.raises(reasonav.InputError, match="public already"):
        reasonav.push(old, "me/open", private=True)
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(reasonav.InputError, match="or it is private"):
        reasonav.verify(REPO)
    with pytest.raises(reasonav.InputError, match="hf auth login"):
        reasonav.push(old, "me/other")


def test_the_token_is_not_printed_even_if_the_server_echoes_it(hub, old, cli, caplog):
    hub.fault = lambda request: Fault(500, message=f"bad {TOKEN}") if request.step == "commit" else None
    status, out, err = cli("push", old, REPO)
    assert status == 1 and "bad ***" in err and "bytes" in err and TOKEN not in out + err + caplog.text
    assert [int(wait) for wait in hub.waits] == [1, 2, 4, 8, 16, 32, 60]  # each with under 1 s of jitter


@pytest.mark.parametrize(
    ("repo_id", "tag"), [("me/ReasonAVEditBench", None), ("me/x.py", None), ("bench", None), (REPO, "main")]
)
def test_unusable_names_are_refused_before_any_request(hub, demo, repo_id, tag):
    with pytest.raises(reasonav.InputError):
        reasonav.push(demo / "release", repo_id, tag=tag)
    assert hub.requests == []


def test_a_damaged_release_is_not_pushed(hub, old):
    (old / "index.txt").write_text("a1 b2")
    with pytest.raises(reasonav.ReasonAVError, match="is damaged"):
        reasonav.push(old, REPO)
    assert hub.requests == []


@pytest.mark.slow
@pytest.mark.parametrize("step", ["xet_token", "xorb", "shard"])
def test_a_push_by_xet_survives_a_fault(hub, old, step, monkeypatch):
    pytest.importorskip("hf_xet")
    monkeypatch.setenv("HF_HUB_DISABLE_XET", "0")
    # More faults than Xet retries by itself, so that one reaches our code.
    monkeypatch.setenv("HF_XET_CLIENT_RETRY_MAX_ATTEMPTS", "1")
    monkeypatch.setenv("HF_XET_CLIENT_RETRY_BASE_DELAY", "1ms")
    hub.fault = lambda request: Fault(503) if request.step == step and steps(hub).count(step) < 4 else None
    command = [sys.executable, ROOT / "hub_tools/push.py", old, REPO, "--tag", "v1"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "trying again" in result.stderr, result.stderr
    assert reasonav.verify(f"{REPO}@v1") == [] and not {"batch", "put"} & set(steps(hub))


def test_a_mistyped_folder_is_not_only_blamed_on_the_hub(hub):
    with pytest.raises(reasonav.InputError, match=r"no such dataset.*no folder demo/bnch"):
        reasonav.verify("demo/bnch")


def test_a_push_from_python_is_silent(hub, small, capfd):
    reasonav.push(small("release", ["a1"]), REPO)
    assert capfd.readouterr() == ("", "")
