import hashlib
import io
import json
import os
import shutil
import tarfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.core.schemas import check, plain
from reasonav.release import unpacking
from reasonav.release.manifest import parse_entry, read_manifest
from tests.support.paths import released, tree

ODD = (
    *("top.bin", "_top/a", "metadata/files.jsonl", "archives/raw.tar", "README.md", "data/x.parquet", "a.py"),
    *("raw/1", "raw/2", "raw/3", "raw/4", "raw-0/a", "raw-1/a", "Raw/a", "con/a", "-rf/$(x) é#?.mp4"),
    *("line\nbreak/" + "long" * 50, "empty file"),
)


@pytest.fixture
def release(small):
    return small("release", ["a1", "a2"])


def rewrite(release, **changes):
    """Change the first member's line, and sign the manifest again."""
    manifest = read_manifest(release)
    replace(manifest, files=(replace(manifest.files[0], **changes), *manifest.files[1:])).write(release)


def retar(release, members):
    """Replace the tar with these members' headers and bytes, and give the manifest its hash."""
    buffer = io.BytesIO()
    for info, data in members:
        info.size = len(data)
        buffer.write(info.tobuf(tarfile.PAX_FORMAT) + data + bytes(-len(data) % 512))
    (release / "archives/sounds.tar").write_bytes(tar := buffer.getvalue() + bytes(1024))
    manifest = read_manifest(release)
    archive = replace(manifest.archives[0], size=len(tar), sha256=hashlib.sha256(tar).hexdigest())
    replace(manifest, archives=(archive,)).write(release)


def members(release):
    with tarfile.open(release / "archives/sounds.tar") as tar:
        return [(tarfile.TarInfo(info.name), tar.extractfile(info).read()) for info in tar]


def test_extract_gives_the_bench_back_and_replaces_only_on_request(demo, tmp_path, cli):
    out, bench = tmp_path / "out", released(demo / "bench")
    assert cli("extract", demo / "release", "-o", out)[0] == 0 and released(out) == bench
    (out / "metadata.csv").write_text("mine")
    status, _, err = cli("extract", demo / "release", "-o", out)
    assert status == 2 and "metadata.csv" in err and (out / "metadata.csv").read_text() == "mine"
    assert cli("extract", demo / "release", "-o", out, "--overwrite")[0] == 0 and released(out) == bench


def test_any_folder_goes_through_tars_and_the_hub(hub, tmp_path):
    folder, release = tmp_path / "folder", tmp_path / "release"
    for name in ODD:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"" if name == "empty file" else name.encode() * 200)
    (folder / "raw/link").symlink_to("1")
    manifest = reasonav.shard(folder, release, plain=True, shard_size=3000)
    assert (
        sorted(path.name for path in release.iterdir()) == ["archives", "metadata"]
        and manifest.left_out == ()
    )
    assert len({archive.path.lower() for archive in manifest.archives}) == len(manifest.archives)
    reasonav.extract(release, tmp_path / "extracted")
    reasonav.push(release, "me/media")
    reasonav.pull("me/media", tmp_path / "pulled")
    shutil.rmtree(tmp_path / "pulled/.reasonav")
    for archive in manifest.archives:
        shutil.unpack_archive(release / archive.path, tmp_path / "untarred", filter="data")
    assert all(tree(tmp_path / name) == tree(folder) for name in ("extracted", "pulled", "untarred"))
    assert reasonav.validate(release) == reasonav.verify("me/media") == []
    with pytest.raises(reasonav.InputError, match="would be lost"):
        reasonav.extract(release, release, overwrite=True)


def test_what_a_plain_release_leaves_out_is_named(tmp_path, cli):
    folder = tmp_path / "folder"
    for name in (".git", "nothing"):
        (folder / name).mkdir(parents=True)
    for name in ("kept", ".env", ".git/config", "back\\slash", os.fsdecode(b"caf\xe9"), "../outside"):
        (folder / name).write_text("text")
    (folder / "away").symlink_to("../outside")
    (folder / "loop").symlink_to(".")
    os.mkfifo(folder / "pipe")
    status, out, _ = cli("shard", folder, "-o", tmp_path / "release", "--plain", "--strict", "--json")
    left_out = [finding["file"] for finding in json.loads(out)["left_out"]]
    assert left_out == [".env", ".git", "away", "back\\slash", "caf\\xe9", "loop", "nothing/", "pipe"]
    manifest = reasonav.shard(folder, tmp_path / "release", plain=True, hidden=True)
    assert status == 1 and [entry.path for entry in manifest.files] == [".env", "kept"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        *(({"path": path}, "inside its folder") for path in ("../x", "/x", "a\n/../../x", "C:x", "a\\..\\x")),
        ({"archive": "../other.tar"}, "inside its folder"),
        ({"path": "sounds/a2.wav"}, "twice"),
        ({"size": 10**12}, "ends after it"),
        ({"size": 4000}, "overlaps"),
        ({"size": 2999}, "exactly the members"),
        ({"sha256": "0" * 64}, "SHA-256; nothing was unpacked"),
    ],
)
def test_a_false_manifest_unpacks_nothing(release, tmp_path, changes, cause):
    rewrite(release, **changes)
    with pytest.raises(reasonav.ReasonAVError, match=cause):
        reasonav.extract(release, tmp_path / "deep/out")
    assert tree(tmp_path / "deep") == {}


@pytest.mark.parametrize(
    ("path", "cause"),
    [(".git/hooks/x", "may not write"), (".reasonav/lock", "may not write"), ("sounds", "and as a folder")],
)
def test_names_that_a_release_may_not_take(release, tmp_path, path, cause):
    first, second = members(release)
    retar(release, [(tarfile.TarInfo(path), first[1]), second])
    rewrite(release, path=path)
    with pytest.raises(reasonav.InputError, match=cause):
        reasonav.extract(release, tmp_path / "out")


def test_names_that_the_file_system_would_merge_are_refused(tmp_path):
    assert unpacking._merges(["a/b", "a/b"], tmp_path / "trial")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unpacking, "_merges", lambda *_: True)
        with pytest.raises(reasonav.InputError, match="A/b and a/B"):
            unpacking.refuse_unsafe(tmp_path, ["a/B", "A/b", "a/c"], tmp_path)


@pytest.mark.parametrize("kind", ["more", "larger", "link"])
def test_a_tar_that_holds_more_than_its_manifest_is_refused(release, tmp_path, kind):
    first, (info, data) = members(release)
    info.type = tarfile.SYMTYPE if kind == "link" else info.type
    more = [(tarfile.TarInfo("../x"), b"x")] * (kind == "more")
    retar(release, [first, (info, data + b"x" * (kind == "larger")), *more])
    with pytest.raises(reasonav.ReasonAVError, match="exactly the members"):
        reasonav.extract(release, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("link", ["sounds", "index.txt", ".reasonav", ".reasonav/scratch"])
def test_no_link_in_the_destination_is_followed(release, tmp_path, link):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out" / link).parent.mkdir(parents=True)
    (tmp_path / "out" / link).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(reasonav.InputError, match="is a link"):
        reasonav.extract(release, tmp_path / "out", overwrite=True)
    assert not any((tmp_path / "elsewhere").iterdir())


def test_verify_names_the_spoilt_member_and_accepts_unpacked_tars(release, cli):
    shutil.unpack_archive(release / "archives/sounds.tar", release, filter="data")
    assert cli("verify", release)[:2] == (0, "Every file matches the manifest.\n")
    (release / "sounds/a1.wav").write_text("edited")
    with (release / "archives/sounds.tar").open("r+b") as tar:
        tar.seek(read_manifest(release).files[1].offset)
        tar.write(b"other")
    assert list(map(str, reasonav.verify(release))) == [
        "archives/sounds.tar: does not have the manifest's SHA-256; this spoils sounds/a2.wav [changed]",
        "sounds/a1.wav: was unpacked here, and differs from its copy in archives/sounds.tar [unpacked]",
    ]


_PATHS = st.text("a./\\:\n\0", max_size=5)
_VALUES = st.one_of(st.none(), st.booleans(), st.integers(-1, 2), st.just(1.5), _PATHS, st.just("f" * 64))
_LINE = {
    "path": "a",
    "size": 1,
    "sha256": "0" * 64,
    "archive": "t",
    "offset": 0,
    "sample": "s",
    "group": None,
}


@given(st.sampled_from([*_LINE, "other"]), st.lists(_VALUES, min_size=10, max_size=10))
def test_the_quick_reader_of_lines_agrees_with_the_schema(name, values):
    for document in (*(_LINE | {name: value} for value in values), {k: _LINE[k] for k in _LINE if k != name}):
        line = json.dumps(document).encode()
        if check(document, "manifest_file", ""):
            with pytest.raises(reasonav.InputError, match="line 1"):
                parse_entry(line, "files.jsonl", 1)
        else:
            assert plain(parse_entry(line, "files.jsonl", 1)) == document
