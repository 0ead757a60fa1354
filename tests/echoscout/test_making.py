import json
import shutil
from contextlib import suppress
from itertools import combinations

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reasonav
from reasonav import echoscout
from reasonav.core.errors import InputError, ReasonAVError
from reasonav.echoscout import read_episodes
from reasonav.echoscout.building.hstar import _read_items
from reasonav.echoscout.building.scenes import PanoramaScene, read_scenes
from reasonav.echoscout.building.splits import Shares, SplitItem, assign_splits
from reasonav.echoscout.episodes import SPLITS, TASKS, Event
from reasonav.echoscout.geometry import Box, Pose
from reasonav.echoscout.questions import clear_questions
from reasonav.echoscout.sound.head import read_sofa, spherical_head
from reasonav.media.audio import read_wav, write_wav
from reasonav.media.images import read_image, write_image
from tests.support.paths import tree, write_lines


@pytest.fixture
def sources(scout, tmp_path):
    return shutil.copytree(scout / "sources", tmp_path / "sources")


def rows_of(sources):
    return [json.loads(line) for line in (sources / "objects.jsonl").read_text().splitlines()]


def build(sources, rows=None, **options):
    table = sources / "objects.jsonl" if rows is None else write_lines(sources / "rows.jsonl", rows)
    report = echoscout.build(table, sources.parent / "out", **{"workers": 0, "recordings": 1, **options})
    return report, read_episodes(sources.parent / "out", "all")


def test_the_demo_has_every_task_in_isolated_splits(scout):
    episodes = read_episodes(scout / "root", "all")
    assert {(e.task, e.split) for e in episodes} == {(task, split) for task in TASKS for split in SPLITS}
    held = [{path for e in episodes if e.split == split for path in e.files} for split in SPLITS]
    assert not any(a & b for a, b in combinations(held, 2))


def test_the_answers_can_be_heard_in_the_stored_audio(scout):
    for episode in read_episodes(scout / "root", "all", TASKS[1:])[::4]:
        samples, rate = read_wav(scout / "root" / episode.audio)
        assert (rate, samples.shape) == (16000, (160000, 2))
        assert samples.std(axis=0) == pytest.approx(0.025, rel=0.01)
        frames = samples.reshape(250, -1).std(axis=1)
        loud = [np.flatnonzero(frames[e.start : e.end] > frames.max() / 20) + e.start for e in episode.events]
        index = [event.box for event in episode.events].index(episode.target)
        lengths, onsets = [len(frames) for frames in loud], [frames[0] for frames in loud]
        answers = {"longest": np.argmax(lengths), "shortest": np.argmin(lengths), "last": np.argmax(onsets)}
        answers |= dict(zip(("first", "second", "third"), np.argsort(onsets), strict=False))
        answers |= {event.label: number for number, event in enumerate(episode.events)}
        assert answers[episode.asks] == index


def test_a_close_or_disputable_duration_is_not_asked():
    def asked(*times):
        cue = {
            "sound": "",
            "source_id": "",
            "sound_start": 0,
            "start": 0,
            "end": 0,
            "level_db": 0,
            "box": None,
        }
        events = [Event(**cue, label=str(a), onset=a, offset=b, audible=n) for a, b, n in times]
        return {q.asks: q.answer.onset for q in clear_questions(events) if q.task == "sound_duration"}

    assert asked((0, 10, 10), (50, 80, 30)) == {"longest": 50, "shortest": 0}
    assert asked((0, 10, 10), (50, 80, 30), (100, 135, 35)) == {"shortest": 0}
    assert asked((0, 20, 20), (50, 110, 12)) == {}


def test_padding_is_not_sound_and_bad_files_are_named(sources):
    noise, folder = np.random.default_rng(0).normal(0, 0.1, 64000).astype(np.float32), sources / "mine"
    write_wav(folder / "Short_knock__a.wav", np.pad(noise[:3200], 32000))
    write_wav(folder / "rain/b.wav", noise)
    write_wav(folder / "rain/silent.wav", noise * 0)
    (folder / "rain/broken.wav").write_text("no")
    report, episodes = build(sources, sounds=folder, validation_share=0, test_share=1)
    assert [r.id for r in report.rejected] == ["rain/broken.wav", "rain/silent.wav"]
    assert str(sources) not in str(report)
    longest = [e for e in episodes if e.asks == "longest"]
    assert {v.label for e in longest for v in e.events if v.box == e.target} == {"rain"}
    assert {v.audible for e in longest for v in e.events if v.label == "short knock"} <= {5, 6}


def test_row_order_and_workers_do_not_change_a_root(scout, sources):
    build(sources, rows_of(sources)[::-1], sounds=sources / "sounds", recordings=2, workers=1)
    assert tree(sources.parent / "out") == tree(scout / "root")


def test_copies_of_a_panorama_share_a_split(sources):
    rows = rows_of(sources)
    write_image(sources / "copy.jpg", read_image(sources / rows[0]["panorama"]).repeat(2, 0).repeat(2, 1))
    rows += [rows[0] | {"panorama": "copy.jpg", "split": "validation"}]
    splits = {episode.scene: episode.split for episode in build(sources, rows)[1]}
    assert splits["synthetic_0"] == "validation" and set(splits.values()) == set(SPLITS)
    with pytest.raises(InputError, match="cannot be in different splits"):
        build(sources, [rows[0] | {"split": "test"}, rows[-1]])


def test_sounds_of_one_recording_share_a_split(sources):
    shutil.copy(sources / "sounds/hiss/0.wav", sources / "sounds/hiss/copy.wav")
    rows = [{"file": "hiss/0.wav", "split": "test"}, {"file": "hiss/copy.wav", "split": "train"}]
    write_lines(sources / "sounds/index.jsonl", [row | {"label": "hiss"} for row in rows])
    with pytest.raises(InputError, match=r"hiss/0\.wav in test and hiss/copy\.wav in train"):
        build(sources, sounds=sources / "sounds")


@given(st.lists(st.integers(0, 12), min_size=1, max_size=30), st.integers(0, 9))
def test_dealing_keeps_ties_and_fills_every_split(ties, seed):
    items = [SplitItem(str(number), (f"tie {tie}",)) for number, tie in enumerate(ties)]
    splits = assign_splits(items, Shares(), seed)
    assert splits == assign_splits(items[::-1], Shares(), seed)
    assert len({(item.ties, splits[item.name]) for item in items}) == len(set(ties))
    assert len(set(splits.values())) == min(len(set(ties)), 3)


def test_more_scenes_leave_the_others_in_their_splits():
    few, many = (assign_splits([SplitItem(str(n)) for n in range(count)], Shares(), 0) for count in (50, 500))
    assert few.items() <= many.items() and 70 < list(many.values()).count("test") < 130


def test_a_table_of_objects(sources, cli):
    (sources / "bad.jpg").write_text("no")
    (sources / "t.csv").write_text(
        "Panorama;Label;bbox;yaw;pitch\n"
        + "".join(
            f"panoramas/synthetic_0.jpg;{row}\n"
            for row in ("Lamp;1050 240 30 300;;", "cup;;1 2;1 2", "cup;;9 9;x", "pen;0 0 5000 9;;")
        )
        + "bad.jpg;hat;;1 2;1 2\n"
    )
    out = sources.parent / "out"
    status, text, _ = cli("echoscout", "build", sources / "t.csv", "-o", out, "--strict", "--workers", 1)
    assert (
        status == 1
        and "3 inputs could not be used" in text
        and "t.csv, line 4: pitch" in text
        and "more than one cup" in text
    )
    assert {(e.instruction, e.target) for e in read_episodes(out, "all")} == {
        ("Find the lamp and face it.", Box((170, -170), (-10, 10)))
    }


def test_a_rebuild_replaces_only_its_own_files(sources):
    out = sources.parent / "out"
    build(sources)
    (out / "panoramas/mine.txt").write_text("mine")
    build(sources, rows_of(sources)[:5])
    assert sorted(path.name for path in (out / "panoramas").iterdir()) == ["mine.txt", "synthetic_0.jpg"]
    before = tree(out)
    with pytest.raises(ReasonAVError, match="gave no episode"):
        build(sources, [rows_of(sources)[0] | {"panorama": "unmounted.jpg"}])
    with pytest.raises(InputError, match="has this scene and would lose it"):
        build(
            sources,
            [row | {"panorama": "away/synthetic_0.jpg"} for row in rows_of(sources)[:5]]
            + rows_of(sources)[5:],
        )
    assert tree(out) == before
    with pytest.raises(InputError, match="lies where this command writes"):
        echoscout.build(sources / "objects.jsonl", sources)


def lead_of_the_right_ear(head, yaw):
    left, right = abs(head.toward(yaw, 0)).argmax(axis=1)
    return int(left) - int(right)


def test_the_nearer_ear_hears_first(shared):
    kemar = read_sofa(shared / "media/hrtf/MIT_KEMAR_normal_pinna.sofa")
    for head in (kemar, spherical_head()):
        assert 9 <= lead_of_the_right_ear(head, 90) == -lead_of_the_right_ear(head, 270) <= 14
    assert kemar.toward(0, -80) is None


def test_a_sofa_file_with_cartesian_positions_and_delays(tmp_path):
    with h5py.File(tmp_path / "h.sofa", "w") as file:
        file["Data.IR"], file["Data.SamplingRate"] = np.eye(1, 32) * np.ones((2, 2, 1)), [48000]
        file["Data.Delay"], file["SourcePosition"] = [[0, 30], [30, 0]], [[0, 1, 0], [0, -1, 0]]
        file["SourcePosition"].attrs["Type"] = "cartesian"
    assert lead_of_the_right_ear(read_sofa(tmp_path / "h.sofa"), 90) == 10
    (tmp_path / "bad.sofa").write_text("no")
    with pytest.raises(InputError, match=r"bad\.sofa: not a SOFA file"):
        read_sofa(tmp_path / "bad.sofa")


def test_importing_hstar(hstar, tmp_path):
    item = {"task": "Find it", "yaw": [350, 10.5], "pitch": [-5, 5]}
    path_search, upside_down = {"task": "Go", "yaw": [0, 9]}, item | {"pitch": [5, -5]}
    hstar("007", [path_search, item | {"initial yaw": [-90, 45], "level": [0, 2]}, upside_down])
    hstar("a/1", [item | {"level": 1}])
    hstar("b/1", [item | {"initial yaw": 30}])
    (hstar("broken", []) / "broken/annotation.json").write_text("{")
    report = echoscout.import_hstar(tmp_path / "hstar", tmp_path / "out", workers=0)
    found = {e.id: (e.start, e.level) for e in read_episodes(tmp_path / "out")}
    assert found == {
        "007-1-0": (Pose(270, 0), "0"),
        "007-1-1": (Pose(45, 0), "2"),
        **{f"a_1-0-{n}": (Pose(90 * n, 0), "1") for n in range(4)},
        "b_1-0-0": (Pose(30, 0), None),
    }
    assert [r.id for r in report.rejected] == ["007-2", "broken"] and "left out 1 " in report.notes[0]
    assert reasonav.validate(tmp_path / "out", deep=True, workers=0) == []
    echoscout.import_hstar(tmp_path / "hstar", tmp_path / "out", split="auto", workers=0)
    assert {episode.split for episode in read_episodes(tmp_path / "out", "all")} == set(SPLITS)


def test_a_label_is_the_same_however_its_accents_are_stored(sources):
    first = rows_of(sources)[0]
    report, episodes = build(sources, [first | {"label": n} for n in ("caf\u00e9", "cafe\u0301", "lamp")])
    assert {e.asks for e in episodes} == {"lamp"} and "more than one caf\u00e9" in str(report.notes)


CELLS = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["", "a.png", "1 2", "[1,", "test"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("yaw"), inner),
    max_leaves=5,
)
COLUMNS = st.sampled_from(
    ["panorama", "label", "yaw", "pitch", "bbox", "split", "task", "initial yaw", "level"]
)


@given(st.dictionaries(COLUMNS, CELLS, max_size=2))
def test_any_cells_give_an_object_or_a_reason(tmp_path_factory, cells):
    row = {"panorama": "a.png", "label": "cup", "task": "Find it", "yaw": [1, 2], "pitch": [1, 2]} | cells
    file = write_lines(tmp_path_factory.getbasetemp() / "cells.json", [[row]])
    scenes, rejected = read_scenes(file, None)
    assert len(scenes) + len(rejected) == 1
    for scene in scenes:
        box = scene.objects[0].box(32, 16)
        assert isinstance(box, str) or box.fault is None
    with suppress(InputError):
        for item in _read_items(file, [])[0].values():
            assert not [f for e in item.episodes(PanoramaScene("s", file), 0, "test") for f in e.faults()]


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_panorama_or_a_head_that_is_cut_short_is_named(sources, share):
    file = sources / "panoramas/synthetic_0.jpg"
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])
    report, episodes = build(sources)
    assert [r.id for r in report.rejected] == [file.stem] and file.stem not in {e.scene for e in episodes}
    with pytest.raises(InputError, match="not a SOFA file"):
        build(sources, hrtf=file)
