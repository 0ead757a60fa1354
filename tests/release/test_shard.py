import csv
import os
import shutil
import subprocess
import sys
import tarfile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import reasonav
from reasonav.release.buckets import buckets
from reasonav.release.manifest import read_manifest
from reasonav.release.stored import release_files
from reasonav.release.tars import _header
from reasonav.release.writer import parse_size
from tests.support.paths import ROOT, released, tree


def test_the_same_bench_gives_the_same_bytes(demo, bench, tmp_path):
    for path in bench.rglob("*.wav"):
        os.utime(path, (1, 1))
        path.chmod(0o600)
    subprocess.run([sys.executable, ROOT / "hub_tools/shard.py", bench, "-o", tmp_path / "again"], check=True)
    assert tree(tmp_path / "again") == tree(demo / "release")


def test_unpacking_the_tars_gives_the_bench_back(demo, tmp_path):
    release = tmp_path / "release"
    manifest = reasonav.shard(demo / "bench", release, shard_size="1MB")
    assert reasonav.validate(release, deep=True) == []
    assert sum(archive.path.startswith("archives/raw-") for archive in manifest.archives) > 3
    assert max(archive.size for archive in manifest.archives) <= 1_010_000
    assert manifest.digest == read_manifest(demo / "release").digest
    for archive in manifest.archives:
        with tarfile.open(release / archive.path) as tar:
            assert len(tar.getnames()) == archive.members
            tar.extractall(release, filter="data")
    assert released(demo / "bench").items() <= tree(release).items()
    for path, stored in release_files(release, manifest).items():
        assert stored.read() == (release / path).read_bytes()
    with (release / "metadata.csv").open() as file:
        assert all((release / row["video"]).is_file() for row in csv.DictReader(file))


def test_an_invalid_bench_is_refused_and_the_old_release_stays(demo, bench, tmp_path, cli):
    release = shutil.copytree(demo / "release", tmp_path / "release")
    (bench / "audios/synthetic_W1.wav").unlink()
    status, _, err = cli("shard", bench, "-o", release)
    assert status == 1 and "audios/synthetic_W1.wav: is missing" in err
    assert tree(release) == tree(demo / "release")


def test_sharding_again_removes_only_its_own_stale_files(demo, tmp_path):
    release = tmp_path / "release"
    reasonav.shard(demo / "bench", release, shard_size="1MB")
    (release / "archives/notes.txt").write_text("mine")
    reasonav.shard(demo / "bench", release)
    assert tree(release).keys() - tree(demo / "release").keys() == {"archives/notes.txt"}


@pytest.mark.parametrize(
    ("name", "cause"), [("ReasonAVEditBench", "script"), ("project", "already has README.md")]
)
def test_an_unusable_destination_is_refused(demo, tmp_path, name, cause):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/README.md").write_text("mine")
    with pytest.raises(reasonav.InputError, match=cause):
        reasonav.shard(demo / "bench", tmp_path / name)


@pytest.mark.parametrize(
    ("path", "content", "rule"),
    [
        ("archives/videos.tar", b"other", "changed"),
        ("archives/raw.tar", None, "missing"),
        ("data/new.parquet", b"", "extra"),
        ("metadata/files.jsonl", b"", "manifest"),
    ],
)
def test_a_damaged_release_is_found_out(demo, tmp_path, path, content, rule):
    release = shutil.copytree(demo / "release", tmp_path / "release")
    (release / path).unlink() if content is None else (release / path).write_bytes(content)
    assert [finding.rule for finding in reasonav.validate(release)] == [rule]


@given(st.dictionaries(st.text(min_size=1), st.integers(1, 100), min_size=1), st.integers(1, 300))
def test_buckets_hold_every_key_within_the_limit_and_a_new_key_disturbs_one(sizes, limit):
    after = buckets(sizes, limit)
    assert sorted(key for keys in after.values() for key in keys) == sorted(sizes)
    assert all(len(keys) == 1 or sum(map(sizes.get, keys)) <= limit for keys in after.values())
    before = buckets(dict(list(sizes.items())[1:]), limit)
    assert sum(after.get(name) != keys for name, keys in before.items()) <= 1


def test_sizes():
    assert [parse_size(size) for size in (7, "500MB", "1.5 g", "2KiB")] == [7, 5 * 10**8, 15 * 10**8, 2048]
    for size in ("", "0", "-1", "big"):
        with pytest.raises(reasonav.InputError):
            parse_size(size)


def test_a_readme_beside_a_plain_release_is_not_replaced_by_a_card(small, tmp_path):
    small("first", ["a1"])
    reasonav.shard(tmp_path / "first-files", tmp_path / "release", plain=True)
    (tmp_path / "release/README.md").write_text("mine")
    with pytest.raises(reasonav.InputError, match="already has README"):
        small("release", ["a1"])
    assert (tmp_path / "release/README.md").read_text() == "mine"


@given(
    st.text(st.characters(codec="ascii", min_codepoint=1), min_size=1, max_size=120)
    | st.text("aé/", min_size=1),
    st.integers(0, 2**34),
)
@example("a" * 100, 8**11 - 1)
@example("a" * 101, 0)
@example("a", 8**11)
def test_a_header_is_the_one_that_tarfile_writes(path, size):
    info = tarfile.TarInfo(path)
    info.size = size
    assert _header(path, size) == info.tobuf(tarfile.PAX_FORMAT, "utf-8")
