"""No sequence of commands loses a user's work."""

import os
import re
import shutil
import stat
from functools import partial
from pathlib import Path

import pytest

import reasonav
from reasonav import echoscout
from reasonav.core.files import STATE, walk
from reasonav.core.text import read_json
from reasonav.echoscout.synthetic.tour import draw_sources
from tests.support.hub import loopback_hub
from tests.support.mixing import mixing_inputs
from tests.support.paths import demo_rows, edit_json, tree, write_lines
from tests.support.serving import ask, fetch, page_data

W1, T1, C3 = "synthetic_W1", "synthetic_T1", "synthetic_C3"


@pytest.fixture
def build(demo, tmp_path):
    def run(**changes):
        first, *others = demo_rows(demo, "W1", "T1", "C3")
        corpus = write_lines(tmp_path / "corpus.jsonl", [first | changes, *others])
        return reasonav.build(corpus, tmp_path / "bench", workers=0)

    run()
    return run


def decide(bench, name, action, **more):
    file = write_lines(
        bench.with_name("decided.json"), [{"decisions": [{"id": name, "action": action, **more}]}]
    )
    return reasonav.rederive(bench, decisions=file, workers=0)


def reviewed(bench):
    reasonav.shard(bench, bench.with_name("release"))
    return int(re.search(r"Reviewed: (\d+)", (bench.with_name("release") / "README.md").read_text())[1])


@pytest.mark.parametrize("with_record", [True, False])
@pytest.mark.parametrize("command", ["build", "rederive"])
def test_a_file_that_was_edited_by_hand_is_kept(build, tmp_path, caplog, command, with_record):
    bench = tmp_path / "bench"
    edit_json(bench / f"annotations/{W1}.json", label="my own word")
    if not with_record:
        shutil.rmtree(bench / STATE)
    build() if command == "build" else reasonav.rederive(bench, workers=0)
    (copy,) = (bench / "edited").rglob("*.*")
    assert read_json(copy)["label"] == "my own word" and str(copy) in caplog.text
    assert reasonav.validate(bench, workers=0) == []


def test_a_mask_that_was_redrawn_is_kept_without_the_record(build, tmp_path):
    bench = tmp_path / "bench"
    redrawn = Path(shutil.copy(bench / "masks/synthetic_C3.mp4", bench / f"masks/{W1}.mp4")).read_bytes()
    shutil.rmtree(bench / STATE)
    build()
    assert [path.read_bytes() for path in (bench / "edited").rglob("*.*")] == [redrawn]


@pytest.mark.parametrize("place", ["rejected", f"{STATE}/rejected"])
def test_a_rejected_sample_outlives_the_caches(build, tmp_path, place):
    bench = tmp_path / "bench"
    decide(bench, W1, "reject")
    (bench / "rejected").rename(bench / place)  # where version 0.2 kept it
    with reasonav.review(bench, port=0) as server:
        assert fetch(server.url, f"/{place}/videos/{W1}.mp4")[0] == 200
    (bench / "rejected").mkdir(exist_ok=True)
    decide(bench, T1, "accept")
    shutil.rmtree(bench / STATE)
    assert decide(bench, W1, "withdraw").changed == (W1,) and reasonav.validate(bench, workers=0) == []


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    "decision", [{"action": "accept"}, {"action": "correct", "instruction": "Paint it."}]
)
def test_a_review_lapses_with_the_footage_and_comes_back_with_it(build, demo, tmp_path, decision, version):
    bench = tmp_path / "bench"
    decide(bench, W1, **decision)
    stored = read_json(bench / "decisions.json")
    if version == 2:
        del stored["decisions"][0]["sample"]["fingerprint"]
        edit_json(bench / "decisions.json", **stored | {"format_version": 2})
    assert reviewed(bench) == 1
    other = demo_rows(demo, "W2")[0]["video"]
    assert build(video=other, target_audio=None, residual_audio=None).changed == (W1,)
    assert reviewed(bench) == 0 and not build(video=other, target_audio=None, residual_audio=None).changed
    assert reviewed(bench) == 0 and build().changed == (W1,) and reviewed(bench) == 1
    build(video=other, target_audio=None, residual_audio=None)
    again = reasonav.build(tmp_path / "corpus.jsonl", bench, decisions=tmp_path / "decided.json", workers=0)
    assert reviewed(bench) == 0 and [why.code for why in again.unapplied] == ["stale"]
    decide(bench, W1, "accept")
    assert reviewed(bench) == 1


@pytest.mark.parametrize("actions", [("correct", "accept"), ("withdraw", "accept"), ("correct", "correct")])
def test_giving_a_file_to_another_build_revives_no_review(build, demo, tmp_path, actions):
    windows = ({"start_frame": start, "end_frame": 40} for start in (20, 21))
    decisions = [
        {"id": W1, "action": a, "window": next(windows) if a == "correct" else None} for a in actions
    ]
    file = write_lines(tmp_path / "given.json", [{"decisions": decisions}])
    again = partial(reasonav.build, tmp_path / "corpus.jsonl", tmp_path / "bench", decisions=file, workers=0)
    again()
    assert reviewed(tmp_path / "bench") == 1
    build(video=demo_rows(demo, "W2")[0]["video"], target_audio=None, residual_audio=None)
    again()
    assert reviewed(tmp_path / "bench") == 0


def test_a_correction_does_not_vouch_for_footage_that_nobody_saw(build, tmp_path):
    seen = page_data((tmp_path / "bench/review.html").read_text("utf-8"))["samples"][0]["seen"]
    done = decide(
        tmp_path / "bench", W1, "correct", instruction="Wave.", sample=seen | {"fingerprint": "other"}
    )
    assert done.changed == (W1,) and reviewed(tmp_path / "bench") == 0


def test_a_refused_correction_in_the_log_is_no_review(build, tmp_path):
    decision = {"id": W1, "action": "correct", "window": {"start_frame": 20, "end_frame": 400}}
    write_lines(tmp_path / "bench/decisions.json", [{"decisions": [decision]}])
    assert len(build().unapplied) == 1 and reviewed(tmp_path / "bench") == 0


def test_an_acceptance_of_other_footage_is_not_applied(build, demo, tmp_path):
    seen = page_data((tmp_path / "bench/review.html").read_text("utf-8"))["samples"][0]["seen"]
    build(video=demo_rows(demo, "W2")[0]["video"], target_audio=None, residual_audio=None)
    assert [why.code for why in decide(tmp_path / "bench", W1, "accept", sample=seen).unapplied] == ["stale"]


def test_importing_again_leaves_a_rejected_sample_out(build, tmp_path):
    reasonav.shard(tmp_path / "bench", tmp_path / "release")
    again = partial(
        reasonav.import_published, tmp_path / "release", imported := tmp_path / "imported", workers=0
    )
    again()
    decide(imported, W1, "reject")
    assert [(why.id, why.code) for why in again().rejected] == [(W1, "reviewer")]
    assert walk(imported / "videos") == [f"{C3}.mp4", f"{T1}.mp4"]


def test_a_pull_keeps_the_users_decisions_or_is_refused(build, tmp_path):
    def publish(name):
        decide(tmp_path / "bench", name, "accept")
        reasonav.shard(tmp_path / "bench", tmp_path / "release")
        reasonav.push(tmp_path / "release", "me/bench")

    with loopback_hub(tmp_path / "hub"):
        publish(W1)
        pull = partial(reasonav.pull, "me/bench", pulled := tmp_path / "pulled", raw=True)
        pull()
        decide(pulled, T1, "accept", note="my own note")
        pull(), pull()
        publish(C3)
        with pytest.raises(
            reasonav.InputError, match=r"decisions\.json: has changed both here and on the Hub"
        ):
            pull()
        assert "my own note" in (pulled / "decisions.json").read_text()
        mine = (pulled / "decisions.json").rename(tmp_path / "mine.json")
        pull()
    reasonav.rederive(pulled, decisions=mine, workers=0)
    assert reviewed(pulled) == 3


@pytest.fixture
def mix(demo, tmp_path):
    mixing_inputs(demo / "corpus", tmp_path)
    return partial(reasonav.mix, tmp_path / "corpus.jsonl", sounds=tmp_path / "sounds", workers=0)


def test_mixtures_stay_while_a_recording_is_out_of_reach_and_without_the_record(mix, tmp_path):
    rows = mix(out := tmp_path / "mixed").rows
    before = tree(out / "mixed")
    (tmp_path / "sounds/rain.wav").rename(tmp_path / "away.wav")
    shutil.rmtree(out / STATE)
    again = mix(out)
    assert (again.rows, tree(out / "mixed")) == (rows, before) and "rain_0042" in again.notes[0]


@pytest.mark.parametrize("name", ["Index.CSV", "index.xlsx"])
def test_a_sound_index_is_found_however_it_is_saved(mix, tmp_path, name):
    import pandas

    table = pandas.read_json(tmp_path / "sounds/index.jsonl", lines=True)
    (table.to_excel if name.endswith("xlsx") else table.to_csv)(tmp_path / "sounds" / name, index=False)
    with pytest.raises(reasonav.InputError, match="has both"):
        mix(tmp_path / "mixed")
    (tmp_path / "sounds/index.jsonl").unlink()
    assert "CC0" in mix(tmp_path / "mixed").corpus.read_text()


def test_a_root_stays_while_a_sound_that_it_has_cannot_be_read(tmp_path):
    draw_sources(sources := tmp_path / "sources", 1, takes=1)
    build = partial(echoscout.build, sources / "objects.jsonl", tmp_path / "root", sounds=sources / "sounds")
    used = build(recordings=1, workers=0).sounds[0].file
    before = tree(tmp_path / "root")
    (sources / "sounds" / used).write_text("broken")
    with pytest.raises(reasonav.InputError, match="would lose it"):
        build(recordings=1, workers=0)
    assert tree(tmp_path / "root") == before


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_rating_joins_a_shared_table_and_leaves_the_rest_of_it(demo, tmp_path, link, encoding):
    start = "Our study\r\n\r\nRater;ID;Method;Rating\r\nBob;synthetic_W1;copy;1"
    (shared := tmp_path / "shared.csv").write_bytes(start.encode(encoding))
    shared.chmod(0o660)
    link(shared, tmp_path / "ratings.csv")
    with reasonav.view(
        demo / "results/copy", ratings=tmp_path / "ratings.csv", rater="Zoë", port=0
    ) as server:
        data = page_data(fetch(server.url, "/rate.html")[2].decode())
        for rating in (2, 4):
            given = {"order": data["order"], "sample": 0, "output": 0, "rating": rating}
            assert ask(server.url, "rate", given)[0] == 200
    before = re.escape(start.replace("Rating", "Rating;output"))
    after = rf"{before}\r\nZoë;{data['samples'][0]['id']};copy;4;x[0-9a-f]{{12}}\r\n"
    assert re.fullmatch(after, shared.read_bytes().decode(encoding))
    assert stat.S_IMODE(shared.stat().st_mode) == 0o660 and shared.samefile(tmp_path / "ratings.csv")
    assert all(lock.stat().st_mode & 0o666 == 0o666 for lock in tmp_path.glob(".*.lock"))


def test_a_benchs_folder_may_be_a_link_to_another_disk(build, tmp_path):
    (tmp_path / "bench/videos").rename(tmp_path / "disk")
    (tmp_path / "bench/videos").symlink_to(tmp_path / "disk")
    assert not build().changed and reasonav.validate(tmp_path / "bench", workers=0) == []
