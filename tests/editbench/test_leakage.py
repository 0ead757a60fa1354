"""Leakage on a small bench of made-up footage: textures that drift, and noise that comes in bursts."""

import json
import shutil
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav.core.schemas import check
from reasonav.editbench.leakage import picture, sound
from reasonav.editbench.leakage.index import THRESHOLDS, Fingerprint, Index, fingerprint
from reasonav.editbench.leakage.postings import Postings
from reasonav.media.audio import write_wav
from reasonav.media.encode import Encoder, from_rgb, write_video
from tests.support.paths import write_lines

UPLOAD = "-q3_x7lm0aw"


def footage(look, take, frames=75):
    """One `look` is one figure before one backdrop; its takes differ only in how the figure moves."""
    looks, takes = np.random.default_rng(look), np.random.default_rng([look, take])
    backdrop, figure = (
        cv2.resize(looks.integers(40, 220, (6, 8, 3), np.uint8), s) for s in ((170, 104), (48, 48))
    )
    path = cv2.resize(takes.uniform(-3, 3, (frames // 4, 2)), (2, frames))
    pictures = np.repeat(backdrop[None], frames, axis=0)
    for image, (x, y) in zip(pictures, path, strict=True):
        place = np.float32([[1, 0, 40 + x], [0, 1, 30 + y]])
        cv2.warpAffine(figure, place, (170, 104), image, borderMode=cv2.BORDER_TRANSPARENT)
    return pictures


def noise(seed, frames=75):
    chance = np.random.default_rng(seed)
    loudness = np.repeat(chance.uniform(0, 0.2, frames), 640)
    return np.float32(np.convolve(chance.normal(size=frames * 640), [0.5, 0.5], "same") * loudness)


def write(path, pictures, samples=None, crf=26):
    write_video(path, map(from_rgb, pictures), samples, Encoder("ultrafast", crf))
    return path


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """`007` and `again` are the same footage. The build crops each from 170x104 to 160x96."""
    folder = tmp_path_factory.mktemp("leakage")
    rows = [
        {"id": "007", "video": "set/a/clip.mp4", "source_id": "Yt_0.0_3.0", "meta": "meta/007.json"},
        {"id": "other", "video": "set/b/clip.mp4", "source_id": UPLOAD},
        {"id": "again", "video": "set/c/clip.mp4"},
    ]
    for row, look, seed in zip(rows, (1, 2, 1), (1, 2, 3), strict=True):
        write(folder / row["video"], footage(look, 0), noise(seed), crf=14)
        row |= {"sub_track": "L7_reason_prod", "instruction": "Change it."}
    reasonav.build(write_lines(folder / "corpus.jsonl", rows), folder / "bench", workers=0)
    return folder / "bench"


def test_disguised_copies_are_struck_and_other_takes_are_not(small, tmp_path, cli):
    shutil.copytree(small, tmp_path / "bench", ignore=shutil.ignore_patterns("raw"))
    pictures, samples = footage(2, 0), noise(2)
    copies = {
        "scaled": (
            [cv2.resize(image, (114, 70), interpolation=cv2.INTER_AREA) for image in pictures],
            noise(9),
        ),
        "boxed": (np.pad(pictures, ((0, 0), (34, 34), (0, 0), (0, 0))), None),
        "mirrored": (pictures[:, :, ::-1], None),
        "trimmed": (pictures[21:58], samples[21 * 640 + 77 : 58 * 640]),
        "within": ([*footage(5, 0, 220), *pictures], np.r_[noise(8, 220), samples]),
        "dubbed": (footage(6, 0), samples / 3 + noise(7) / 6),
        "retake": (footage(2, 1), noise(6)),
        "blank": (pictures * 0, samples * 0),
    }
    for name, (frames, track) in copies.items():
        write(tmp_path / f"{name}.mp4", frames, track)
    write_wav(tmp_path / "heard.wav", samples[5000:])
    (tmp_path / "broken.mp4").write_text("not a video")
    files = [*(f"{name}.mp4" for name in copies), "heard.wav", "broken.mp4", "absent.mp4"]
    lines = ["Caption;Video\r\n", *(f'"a; b";{file}\r\n' for file in files)]
    (tmp_path / "train.csv").write_bytes("".join(lines).encode("utf-16"))

    arguments = (tmp_path / "bench", tmp_path / "train.csv", "-o", tmp_path / "clean.csv")
    status, out, _ = cli("leakage", *arguments, "--workers", 1)
    assert status == 1 and "7 of 11 rows matched" in out and "Wrote 2 rows" in out
    assert (tmp_path / "clean.csv").read_bytes() == "".join(lines[n] for n in (0, 7, 8)).encode("utf-16")
    report = json.loads((tmp_path / "clean.csv.leakage.json").read_text())
    assert not check(report, "leakage_report", "")
    assert {match["sample"] for match in report["matches"]} == {"other"}
    why = {(match["name"].split(".")[0], match["by"]): match["why"] for match in report["matches"]}
    assert set(why) == {(name, "picture") for name in list(copies)[:5]} | {
        (name, "sound") for name in ("trimmed", "within", "dubbed", "heard")
    }
    assert why["mirrored", "picture"].endswith("mirrored")
    assert why["within", "picture"] == "its picture at 8.8-11.7 s is the sample's at 0.0-2.9 s"
    assert [(fault["place"], fault["code"]) for fault in report["unchecked"]] == [
        ("line 11", "undecodable"),
        ("line 12", "missing_file"),
    ]


def test_footage_repeated_within_a_bench(small):
    report = reasonav.leakage(small, workers=0)
    assert [(match.place, match.sample, match.by) for match in report.matches] == [
        ("007", "again", "picture")
    ]


def test_ids_and_paths(small, tmp_path):
    struck = [
        "007",
        "Yt_0.0_3.0",
        r"D:\x\Yt_0.0_3.0.mp4",
        "x/007.mkv 12",
        "/data/meta/007.json",
        "b/clip.mp4",
    ]
    struck += ["/mnt/set/a/clip.mp4", "other\tA dog."]
    kept = ["7", "yt_0.0_3.0", "Yt_0.0_3.5", "clip.mp4", "d/clip.mp4", "007/x.mp4", "other things", ""]
    (train := tmp_path / "train.txt").write_text("\n".join(struck + kept) + "\n")
    reasonav.leakage(small, train, tmp_path / "clean.txt", content=False)
    assert (tmp_path / "clean.txt").read_text().splitlines() == kept


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "My set\n\nVideo ID,speaker_id\nb,3\n{},4\n"),
        ("t.csv", "b,30\n{},40\n"),
        ("t.csv", "id,key\n0,b\n1,{}\n"),
        ("t.csv", ",id\nb,0\n{},1\n"),
        ("t.csv", "{},dog\nb,video\nc,cat\n"),
        ("t.json", '["b", "{}"]'),
        ("t.json", '[{{"key": "{}"}}]'),
        ("t.jsonl", '{{"id": "{}", "words": [{{"word": "a"}}, {{"word": "b"}}]}}'),
        ("t.jsonl", '{{"id": 7}}\n{{"id": 8, "media": {{"clips": ["{}"]}}}}\n'),
        ("t.jsonl", '{{"b": {{"n": 1}}}}\n{{"{}": {{"n": 2}}}}\n'),
        ("t.txt", "b\tc\nd\t{}\n"),
        ("t.txt", "b,cat\n{},dog\n"),
        ("t.tsv", "name\tcaption\n{}\ta dog, a cat, and a cow\nb\tone, two, three, four\n"),
        ("t.tsv", 'id\tcaption\na\t"one\n{}\ttwo\nb\tthree"\n'),
    ],
)
@pytest.mark.parametrize(
    "cell",
    [
        "007",
        "https://example.org/get?n=2&clip=007#top",
        f"https://www.youtube.com/watch?v={UPLOAD}&t=30s",
        f"youtu.be/{UPLOAD}?t=30",
        f"youtube.com/watch?v={UPLOAD} playing guitar",
        "frames/Yt_0.0_3.0/1.jpg",
        f"https://example.org/out?to=https%3A%2F%2Fyoutu.be%2F{UPLOAD}",
        f"frames/{UPLOAD}_000030/1.jpg",
        f"Y{UPLOAD}_30.000_40.000.wav",
    ],
)
def test_an_id_is_found_in_any_cell(small, tmp_path, name, text, cell):
    (train := tmp_path / name).write_text(text.format(cell))
    assert reasonav.leakage(small, train, tmp_path / f"clean_{name}", content=False, workers=0).matched == 1
    assert cell not in (tmp_path / f"clean_{name}").read_text()


def test_named_columns_are_the_only_ones_searched_and_the_report_says_which(small, tmp_path, cli):
    (train := tmp_path / "t.csv").write_text(f"id,label,caption\nb,007,the other one\nc,8,x{UPLOAD}\n")
    command = ("leakage", small, train, "--no-content", "--strict")
    (status, out, _), (narrow_status, narrow, _) = cli(*command), cli(*command, "--column", "ID")
    assert status == 1 and "Searched the columns id, label, caption." in out and "1 of 2 rows" in out
    assert narrow_status == 0 and "Searched the columns id." in narrow


@pytest.mark.parametrize("line", ["v{:010d},a dog barks twice\n", '{{"id": "v{:010d}", "text": "a dog"}}\n'])
def test_memory_does_not_grow_with_the_list(small, tmp_path, line):
    def peak(rows):
        train = tmp_path / ("t.jsonl" if "id" in line else "t.csv")
        train.write_text("".join(map(line.format, range(rows))))
        tracemalloc.start()
        reasonav.leakage(small, train, train.with_stem("clean"), content=False, workers=0)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(8000) - peak(1000) < 100 * 7000  # a row that was held would take about 1,000 bytes


def test_a_file_that_leakage_did_not_write_is_not_replaced(small, tmp_path):
    for name in ("t.txt", "clean.txt"):
        (tmp_path / name).write_text("mine\n")
    with pytest.raises(reasonav.InputError, match=r"already has clean\.txt"):
        reasonav.leakage(small, tmp_path / "t.txt", tmp_path / "clean.txt", content=False)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ('{"train": ["007.mp4"], "test": ["b.mp4"]}', [], "no list of rows"),
        ('{"source": "web", "clips": [{"id": "007"}, {"id": "b"}]}', [], "no list of rows"),
        ('[{"key": "007"}]', ["--column", "kye"], "did you mean 'key'"),
        ('["007"]', ["-o", "t.json"], "TRAIN itself"),
        ('["007"]', ["-o", "c.csv"], "same suffix"),
    ],
)
def test_what_cannot_be_checked_is_not_called_clean(
    small, tmp_path, cli, monkeypatch, text, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.json").write_text(text)
    status, _, errors = cli("leakage", small, "t.json", "-o", "c.json", *arguments)
    assert status == 2 and message in errors
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_a_bench_that_cannot_be_read_stops_the_search(small, tmp_path):
    (shutil.copytree(small, tmp_path / "bench") / "videos/other.mp4").unlink()
    with pytest.raises(reasonav.InputError, match=r"other\.mp4: no such file"):
        reasonav.leakage(tmp_path / "bench", workers=0)


def thumbs(pictures):
    return picture.thumbnails(pictures[..., 1])


def test_silence_and_steady_tones_match_nothing_and_a_still_only_itself():
    tone = np.float32(0.3 * np.sin(np.arange(24000) * 0.35))
    stills = [thumbs(footage(1, 0)[[frame] * 73]) for frame in (0, 40)]
    stills[1][:, 10:20, 25:35] = 0
    index = Index.of([Fingerprint.of(stills[0], tone), Fingerprint.of(stills[0] * 0, tone * 0)])
    hits = [
        *index.heard(tone * 0),
        *index.heard(tone[333:] / 2),
        *index.seen(stills[1]),
        *index.seen(stills[0] * 0),
    ]
    assert not [hit for hit in hits if hit.overlap.score >= THRESHOLDS[hit.medium]]
    assert [hit.sample for hit in index.seen(stills[0]) if hit.overlap.score > 0.9] == [0]


def test_a_copy_is_found_among_many_takes_with_few_comparisons(monkeypatch):
    index = Index.of([Fingerprint.of(thumbs(footage(1, take, 48)), noise(take, 2)) for take in range(100)])
    compare, compared = picture.compare, []
    monkeypatch.setattr(picture, "compare", lambda *pair: compared.append(1) or compare(*pair))
    hits = list(index.seen(thumbs(footage(1, 77, 48)[5:, 3:-3, 4:-4])))
    assert [hit.sample for hit in hits if hit.overlap.score >= THRESHOLDS["picture"]] == [77]
    assert len(compared) <= 24


@given(st.lists(st.integers(0, 9), max_size=30), st.lists(st.integers(0, 12), max_size=5))
def test_postings_give_every_place_of_a_key(stored, asked):
    which, values, _ = Postings.of([np.uint32(stored)], [np.arange(len(stored))]).find(np.uint32(asked))
    wanted = [(i, place) for i, key in enumerate(asked) for place, other in enumerate(stored) if other == key]
    assert sorted(zip(which, values, strict=True)) == wanted


@given(st.integers(0, 700))
def test_blocks_hold_every_short_stretch(frames):
    blocks = [(start, start + len(part) // 320) for start, part in sound.blocks(np.zeros(frames * 320))]
    assert all(any(a <= n and min(n + 50, frames) <= b for a, b in blocks) for n in range(frames))


@pytest.mark.slow
def test_real_speakers_match_only_themselves(real_bench, shared):
    """`007` and `overlap_a` are two takes of one man."""
    names = ["007", "overlap_a", "overlap_b", "rain_a", "legacy_swap"]
    index = Index.of(
        [fingerprint((real_bench / f"videos/{n}.mp4", real_bench / f"audios/{n}.wav")) for n in names]
    )
    for name, take in zip(names, ("swwp2s", "pwij3p", "sbia1a", "sbwe5n", "bbaf2n"), strict=True):
        hits = index.compared(shared / f"media/video/grid_{take}.mpg")
        seen = {
            names[h.sample] for h in hits if h.medium == "picture" and h.overlap.score >= THRESHOLDS[h.medium]
        }
        assert seen == {name}


def test_an_empty_training_list_does_not_pass_for_clean(demo, tmp_path):
    (tmp_path / "train.txt").touch()
    with pytest.raises(reasonav.InputError, match="has no rows"):
        reasonav.leakage(demo / "bench", tmp_path / "train.txt")
