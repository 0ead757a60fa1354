"""Marked text is planted in every input, and every byte of every kind of release is searched for it."""

import io
import json
import shutil
import urllib.error
import urllib.request
from http.cookiejar import CookieJar

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

import reasonav
from reasonav import echoscout
from reasonav.core.files import walk, write_file
from reasonav.core.names import public_path
from reasonav.core.text import read_json
from reasonav.echoscout.synthetic.tour import draw_sources
from reasonav.media.images import read_image
from reasonav.media.tags import without_tags
from reasonav.models.chat import Request, open_chat
from tests.release.test_import import publish
from tests.support import compass as sets
from tests.support.chat import ChatServer
from tests.support.hub import loopback_hub
from tests.support.paths import demo_rows, edit_json, write_lines
from tests.support.serving import fetch

MARK = "zqmarkzq"


def holding(folder):
    """Tars and Parquet are not compressed, so their bytes show all that they hold."""
    return [path for path in walk(folder) if MARK in path or MARK.encode() in (folder / path).read_bytes()]


def tag_clip(path):
    with av.open(io.BytesIO(path.read_bytes())) as source, av.open(str(path), "w") as out:
        out.metadata["artist"] = MARK
        copies = {stream: out.add_stream_from_template(stream) for stream in source.streams}
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = copies[packet.stream]
            out.mux(packet)
    assert MARK.encode() in path.read_bytes()


def tag_picture(path, pixels=None, orientation=1):
    picture = Image.fromarray(read_image(path) if pixels is None else pixels)
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x013B], exif[0x0112] = MARK, orientation
    exif.get_ifd(0x8825)[0x001B] = MARK
    text.add_text("Author", MARK)
    picture.save(path, exif=exif, pnginfo=text, comment=MARK, xmp=MARK.encode(), progressive=orientation > 1)
    assert MARK.encode() in path.read_bytes()


@pytest.fixture
def marked_bench(demo, tmp_path):
    rows = demo_rows(demo, "W1", "R1", "T1", "W2", "W3")
    home = tmp_path / MARK / "footage/takes"
    home.mkdir(parents=True)
    rows[0]["video"] = shutil.copy(rows[0]["video"], str(home / "first.mp4"))
    rows[1]["ref_image"] = shutil.copy(rows[1]["ref_image"], str(home / "reference.png"))
    tag_clip(home / "first.mp4")
    tag_picture(home / "reference.png")
    rows[0] |= {"meta": f"/home/{MARK}/data/meta/0001.json", f"{MARK} column": MARK}
    rows[1]["meta"] = f"C:\\Users\\{MARK}\\0002.json"
    rows[2] |= {"ref_image": rows[1]["ref_image"], "ref_source_id": f"{MARK}-left-out"}
    rows[3] |= {"id": f"{MARK}-rejected", "source_id": f"{MARK}-source"}
    rows += [{"id": f"{MARK}-absent", "video": f"{MARK}.mp4"}, {"id": f"{MARK}/unsafe", "video": "x.mp4"}]
    (tmp_path / "corpus").mkdir()
    said = {"note": MARK, "reviewer": MARK, "time": "2026-01-01T00:00:00Z"}
    decisions = [
        {"id": "synthetic_W1", "action": "accept", **said},
        {"id": "synthetic_W3", "action": "correct", "instruction": "Make it blue.", **said},
        {"id": f"{MARK}-rejected", "action": "reject", **said},
        {"id": f"{MARK}-unknown", "action": "accept", **said},
    ]
    corpus, bench = write_lines(tmp_path / "corpus/corpus.jsonl", rows), tmp_path / "bench"
    reasonav.build(corpus, bench, workers=0)
    reasonav.build(
        corpus, bench, decisions=write_lines(tmp_path / "d.json", [{"decisions": decisions}]), workers=0
    )
    write_file(bench / "raw/synthetic_W1/notes.txt", MARK)
    return bench


def test_a_benchs_release_keeps_counts_and_usable_lists_and_nothing_private(marked_bench, tmp_path):
    manifest = reasonav.shard(marked_bench, release := tmp_path / "release")
    assert holding(marked_bench) and holding(release) == []
    assert [finding.file for finding in manifest.left_out] == ["raw/synthetic_W1/notes.txt"]
    assert reasonav.validate(release, deep=True, workers=0) == []
    counted = "Reviewed: 2 of 4 (1 accepted, 1 corrected). Rejected in review and left out: 1."
    assert counted in (release / "README.md").read_text()
    assert read_json(release / "build_report.json")["left_out"] == {
        "missing_file": 1,
        "reviewer": 1,
        "unsafe_id": 1,
    }
    assert (release / "train_exclude.list").read_text().startswith("0002.json\nmeta/0001.json\n")

    reasonav.extract(release, public := tmp_path / "public")
    lines = [f"/home/{MARK}/data/meta/0001.json", f"C:\\Users\\{MARK}\\0002.json", "/data/meta/0003.json"]
    (tmp_path / "train.txt").write_text("\n".join(lines))
    assert [m.name for m in reasonav.leakage(public, tmp_path / "train.txt").matches] == lines[:2]
    assert not reasonav.rederive(public, workers=0).changed
    assert reasonav.shard(public, tmp_path / "again") == manifest

    (tmp_path / "none").mkdir()
    scored = reasonav.score(marked_bench, tmp_path / "none", tmp_path / "results", models=None, workers=0)
    assert scored.summary.data_digest == manifest.digest
    built = reasonav.build(tmp_path / "corpus", public, workers=0)
    assert not built.added and f"{MARK}-rejected" in [why.id for why in built.rejected]


@pytest.mark.parametrize("within", ["", "bench/"])
def test_a_plain_release_has_no_benchs_review_or_private_path(marked_bench, tmp_path, within):
    bench = shutil.copytree(marked_bench, tmp_path / "folder" / within)
    with pytest.raises(reasonav.InputError, match="holds a private path"):
        reasonav.shard(tmp_path / "folder", tmp_path / "release", plain=True)
    for path in bench.glob("annotations/*.json"):
        edit_json(path, meta=None)
    manifest = reasonav.shard(tmp_path / "folder", tmp_path / "release", plain=True)
    private = {
        finding.file.removeprefix(within) for finding in manifest.left_out if finding.rule == "private"
    }
    assert private == {"build_report.json", "decisions.json", "rejected", "review.html"}


def test_an_earlier_versions_release_is_not_made_public(demo, tmp_path, monkeypatch):
    monkeypatch.setattr("reasonav.release.writer.GENERATED_CARD", "README.md")
    reasonav.shard(demo / "bench", release := tmp_path / "release")
    with loopback_hub(tmp_path / "hub") as hub:
        with pytest.raises(reasonav.InputError, match="shard its bench again"):
            reasonav.push(release, "me/bench", public=True)
        assert not hub.repos and "make me/bench public" in reasonav.push(release, "me/bench").warnings[0]


def test_a_public_address_has_no_credentials():
    assert (
        public_path("https://me:pw@a.example/watch?token=1&v=x&X-Amz-Signature=2")
        == "https://a.example/watch?v=x"
    )


def test_an_imported_benchs_release_has_no_tags(bench, tmp_path):
    tag_clip(bench / "videos/synthetic_R1.mp4")
    tag_picture(bench / "ref_images/synthetic_R1.png")
    publish(bench, tmp_path / "published", ["R1"])
    write_file(tmp_path / "published/train_exclude.list", f"/home/{MARK}/a/b.json\n")
    write_file(tmp_path / f"published/annotations/{MARK}.json", "{}")
    edit_json(tmp_path / "published/annotations/synthetic_R1.json", src=[f"/home/{MARK}/v/x.mp4"])
    reasonav.import_published(tmp_path / "published", imported := tmp_path / "imported", workers=0)
    manifest = reasonav.shard(imported, tmp_path / "release")
    assert holding(imported) and holding(tmp_path / "release") == []
    reasonav.run(imported, tmp_path / "mine", command="cp {video} {output}", workers=0)
    scored = reasonav.score(
        tmp_path / "release", tmp_path / "mine", tmp_path / "scores", models=None, workers=0
    )
    assert scored.summary.statuses == {"ok": 1}
    assert reasonav.validate(tmp_path / "release", deep=True, workers=0) == []
    scored = reasonav.score(imported, bench, tmp_path / "results", models=None, workers=0)
    assert scored.summary.data_digest == manifest.digest


def test_a_compass_sets_release_has_no_tags_and_no_address(tmp_path):
    root = sets.add_sample(tmp_path / "set", "a")
    tag_clip(root / "videos/a.mp4")
    checklist = {"questions": sets.QUESTIONS, "drafted_by": f"openai:small@http://{MARK}.example/v1,sees=yes"}
    sets.write_json(root / "checklists/a_checklist.json", checklist)
    write_file(root / f"videos/{MARK}.mp4", "unused")
    reasonav.shard(root, release := tmp_path / "release")
    assert holding(release) == [] and reasonav.validate(release, deep=True, workers=0) == []
    assert b"openai:small,sees=yes" in (release / "archives/checklists.tar").read_bytes()


def test_an_echoscout_release_has_no_tags_and_counts_what_was_left_out(tmp_path):
    draw_sources(sources := tmp_path / "sources", 1, takes=1)
    tag_picture(sources / "panoramas/synthetic_0.jpg")
    write_file(sources / f"sounds/bell/{MARK}.wav", "broken")
    with (sources / "objects.jsonl").open("a") as table:
        table.write(json.dumps({"panorama": f"{MARK}.jpg", "label": "a", "yaw": [0, 9], "pitch": [0, 9]}))
    root = tmp_path / "root"
    echoscout.build(sources / "objects.jsonl", root, sounds=sources / "sounds", recordings=1, workers=0)
    assert holding(root) == ["echoscout.json"]
    shutil.copy(sources / "panoramas/synthetic_0.jpg", root / "panoramas")  # as earlier releases built it
    reasonav.shard(root, release := tmp_path / "release")
    assert holding(release) == [] and reasonav.validate(release, deep=True, workers=0) == []
    assert read_json(release / "echoscout.json")["left_out"] == 2


@pytest.mark.parametrize(
    ("suffix", "orientation"), [("jpg", 1), ("jpg", 6), ("png", 1), ("webp", 1), ("tif", 1)]
)
def test_a_picture_without_its_tags_has_the_same_pixels(tmp_path, suffix, orientation):
    pixels = np.random.default_rng(0).integers(256, size=(24, 48, 3), dtype="B")
    if suffix == "tif":
        Image.fromarray(pixels).save(path := tmp_path / "a.tif", artist=MARK)
    else:
        tag_picture(path := tmp_path / f"a.{suffix}", pixels, orientation)
    if suffix == "jpg":
        path.write_bytes(path.read_bytes() + MARK.encode())
    bare = without_tags(path)
    assert MARK.encode() not in bare and np.array_equal(read_image(bare), read_image(path))
    path.write_bytes(bare)
    assert without_tags(path) is None


@given(
    st.sampled_from(["/home/{}", "/Users/{}", "C:\\Users\\{}", "~{}", "file:///home/{}", "../../home/{}"]),
    st.lists(st.text("ab.1", min_size=1), min_size=1, max_size=4),
)
def test_no_public_path_names_a_home(home, names):
    shown = public_path("/".join([home.format(MARK), *names]))
    assert MARK not in shown and shown.endswith(names[-1]) and public_path(shown) == shown


@pytest.mark.parametrize("serve", ["review", "view"])
def test_a_server_gives_nothing_without_its_token_and_no_stray_file_with_it(demo, bench, tmp_path, serve):
    folder = bench if serve == "review" else shutil.copytree(demo / "results/copy", tmp_path / "results")
    clip = next(folder.glob("videos/*" if serve == "review" else "media/*.mp4")).relative_to(folder)
    strays = ["notes.txt", f"{clip.parent}/private.mp4", "decisions.json"]
    for path in strays:
        write_file(folder / path, json.dumps({"decisions": []}))
    with getattr(reasonav, serve)(folder, port=0) as server:
        page = server.url.partition("#")[0]
        for url in (page, f"{page}#token=wrong"):
            assert {fetch(url, path)[0] for path in ("/", f"/{clip}", "/" + page.rpartition("/")[2])} == {403}
        assert {fetch(server.url, f"/{path}")[0] for path in strays} == {404}

        # What `--open` puts on the browser's command line lets in once. The cookie reads, and does not save.
        browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())
        )
        top, once = page.rpartition("/")[0], server.url_for_once()
        entering = urllib.request.Request(
            f"{top}/api/enter", b"", {"Authorization": f"Bearer {once.partition('=')[2]}"}
        )
        assert server.url.endswith(browser.open(entering).read().decode())
        assert browser.open(f"{top}/{clip}").read() == (folder / clip).read_bytes()
        assert fetch(once, "/api/enter", "POST")[0] == 403
        with pytest.raises(urllib.error.HTTPError, match="403"):
            browser.open(f"{top}/api/save", b"{}")


@pytest.mark.parametrize("key", [None, "MY_KEY"])
def test_another_server_gets_nothing_that_is_set_for_openai(monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", MARK)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {MARK}\nauthorization: Bearer {MARK}")
    monkeypatch.setenv("MY_KEY", "mine")
    with ChatServer(["Yes"]) as server:
        open_chat(server.spec(**({"key": key} if key else {}))).ask(Request.of("Is it?"))
    headers = {name.lower(): value for name, value in server.asked[0].headers.items()}
    assert MARK not in str(headers) and headers["authorization"] == f"Bearer {'mine' if key else 'none'}"


@pytest.mark.parametrize(
    "command",
    [
        "score data/table.csv data -o out --models none",
        "run data/table.csv -o out --editor shutil:copy",
        "agent run data/table.csv -o out",
        "pull data/table.csv -o out",
        "verify data/table.csv",
        "diff data/table.csv data/table.csv",
        "push RELEASE data/table.csv",
    ],
)
def test_the_name_of_a_file_is_never_sent_to_the_hub(demo, tmp_path, monkeypatch, cli, command):
    write_file(tmp_path / "data/table.csv", "id\n")
    monkeypatch.chdir(tmp_path)
    with loopback_hub(tmp_path / "hub") as hub:
        status, _, error = cli(*(demo / "release" if word == "RELEASE" else word for word in command.split()))
    assert (status, hub.requests) == (2, []) and "data/table.csv" in error
