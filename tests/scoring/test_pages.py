"""The results' pages: written, served by `view`, and for blind rating."""

import csv
import json
import shutil
import subprocess

import av
import numpy as np
import pytest
from playwright.sync_api import expect

import reasonav
from reasonav.core.files import walk
from reasonav.media.excerpts import read_frames
from reasonav.media.images import read_image
from reasonav.media.probe import codecs
from reasonav.media.video import decoded, luma
from reasonav.report.results import read_results
from tests.support.browser import fits_width, shown_frames, visiting
from tests.support.paths import tree
from tests.support.serving import ask, fetch, page_data

expect.set_options(timeout=30_000)
UNPLAYABLE = {
    "W1": ("prores", ".mov", "yuv422p10le"),
    "W2": ("mpeg4", ".mp4", "yuv420p"),
    "W3": ("mjpeg", ".avi", "yuvj420p"),
}
HOSTILE = '=<b id="bold">a'


@pytest.fixture
def odd(scored, oracle, tmp_path):
    """The results of outputs that no browser plays."""
    for code, (codec, suffix, pixels) in UNPLAYABLE.items():
        frames = list(read_frames(path := oracle / f"videos/synthetic_{code}.mp4"))
        path.unlink()
        with av.open(path.with_suffix(suffix), "w") as container:
            stream = container.add_stream(codec, rate=25, width=320, height=192, pix_fmt=pixels)
            for frame in (*map(av.VideoFrame.from_ndarray, frames), None):
                container.mux(stream.encode(frame))
    scored(*UNPLAYABLE, "T1", method=HOSTILE)
    return tmp_path / "results"


def shown(demo, method, code):
    return next(
        s for s in read_results(demo / "results" / method).samples if s.id == f"synthetic_{code}"
    ).details


@pytest.mark.parametrize(
    ("method", "code", "cause"),
    [
        ("oracle", "W1", "Nothing cost it much."),
        ("copy", "R1", "the target changed too little in the picture"),
        ("copy", "T1", "the target's sound changed too little"),
        ("wrong-region", "R1", "the picture changed outside the true region"),
        ("wrong-source", "H3", "a sound changed that was to stay"),
        ("whole-clip", "T1", "the sound changed outside the window"),
    ],
)
def test_one_sentence_names_the_fault_that_a_reference_method_has(demo, method, code, cause):
    assert cause in shown(demo, method, code)["cause"]


def test_the_pictures_show_where_and_when_it_changed(demo):
    truth = np.array(
        [luma(frame)[2::4, 2::4] > 127 for frame in decoded(demo / "bench/masks/synthetic_W1.mp4")]
    )
    for method, least, most in (("oracle", 0.7, 1), ("wrong-region", 0, 0.05)):
        sheet = read_image(
            demo / "results" / method / shown(demo, method, "W1")["playback"]["files"]["change"]
        )
        changed = sheet.reshape(truth.shape) > 0
        assert least <= (changed & truth).sum() / (changed | truth).sum() <= most
    playback = shown(demo, "oracle", "T1")["playback"]
    (start, end), loud = (
        playback["window"],
        [at for at, digit in enumerate(playback["changed"]["sound"]) if digit > "4"],
    )
    assert start - 1 <= loud[0] <= start + 1 and end - 2 <= loud[-1] <= end
    spectrum = read_image(demo / "results/oracle" / playback["files"]["spectrum"])
    assert spectrum.shape[1] == playback["frames"]


def test_previews_are_made_when_asked_for_and_go_with_their_outputs(odd, scored, oracle, demo, tmp_path, cli):
    clips, before = [s.details["playback"]["files"]["video"] for s in read_results(odd).samples], tree(odd)
    assert [clip.split("/")[0] for clip in clips] == ["previews"] * 3 + ["media"] and not (
        odd / "previews"
    ).exists()
    with reasonav.view(odd, port=0) as server:
        for clip in clips:
            (tmp_path / "got.mp4").write_bytes(fetch(server.url, f"/{clip}")[2])
            assert codecs(tmp_path / "got.mp4").video == ("h264 yuv420p 25 fps",)
        assert fetch(server.url, f"/previews/{'0' * 16}.avi.mp4")[0] == 404
    assert tree(odd) == before
    assert cli("view", odd, "--save-previews")[:2] == (0, "Saved 3 previews.\n")
    assert all((odd / clip).is_file() for clip in clips) and reasonav.save_previews(odd).saved == 0
    shutil.copy(demo / "bench/videos/synthetic_W1.mp4", oracle / "videos")
    scored(*UNPLAYABLE)
    assert [(odd / clip).exists() for clip in clips] == [False, True, True, False]
    scored(*UNPLAYABLE, clips=False)
    assert not (odd / "media").exists() and not (odd / "previews").exists()


def test_an_output_that_is_written_over_later_stays_as_it_was_scored(scored, oracle, tmp_path):
    clip = scored("W1")["W1"].details["playback"]["files"]["video"]
    before = (tmp_path / "results" / clip).read_bytes()
    (oracle / "videos/synthetic_W1.mp4").write_bytes(b"the next run's")
    assert (tmp_path / "results" / clip).read_bytes() == before


def test_results_that_name_a_file_outside_them_are_refused(scored, oracle, tmp_path):
    clip = scored("W1")["W1"].details["playback"]["files"]["video"]
    path = tmp_path / "results/samples.jsonl"
    path.write_text(path.read_text().replace(clip, "../beside.txt"))
    with pytest.raises(reasonav.InputError, match=r"samples\.jsonl"):
        reasonav.view(tmp_path / "results", port=0)


def test_nothing_that_is_written_shows_a_path(scored, oracle, bench, tmp_path):
    (bench / "videos/synthetic_W1.mp4").write_bytes(b"")
    (oracle / "videos/synthetic_W2.mp4").write_bytes(b"")
    scored("W1", "W2", "W3", bench=bench)
    runs = [shutil.copytree(tmp_path / "results", tmp_path / run / "results") for run in ("early", "late")]
    board = reasonav.compare(runs, tmp_path / "board")
    assert [standing.method for standing in board.standings] == ["method (early)", "method (late)"]
    for folder in (tmp_path / "results", tmp_path / "board"):
        assert [path for path in walk(folder) if tmp_path.name.encode() in (folder / path).read_bytes()] == []


def test_blind_ratings_are_what_agreement_reads(demo, tmp_path):
    folders, table = (
        [demo / "results" / name for name in ("oracle", "copy", "wreck")],
        tmp_path / "ratings.csv",
    )
    quality = {
        sample.details["playback"]["files"]["video"]: rating
        for folder, rating in zip(folders, (5, 2, 1), strict=True)
        for sample in read_results(folder).samples
    }
    orders = []
    for rater, given in (("=first", folders), ("second", folders), ("=first", folders[::-1])):
        with reasonav.view(given, ratings=table, rater=rater, port=0) as server:
            text = fetch(server.url, "/rate.html")[2].decode()
            assert not any(name in text for name in ("oracle", "wreck", "edit_score"))
            assert {fetch(server.url, path)[0] for path in ("/samples.jsonl", "/report.html")} == {404}
            samples, order = (page_data(text)[name] for name in ("samples", "order"))
            orders.append([[quality[output["video"]] for output in sample["outputs"]] for sample in samples])
            for sample, ratings in enumerate(orders[-1][:4]):
                for output, rating in enumerate(ratings):
                    assert (
                        ask(
                            server.url,
                            "rate",
                            {"order": order, "sample": sample, "output": output, "rating": rating},
                        )[0]
                        == 200
                    )
            for fault in ({"sample": -1}, {"rating": 6}, {"order": "another page's"}):
                given = {"order": order, "sample": 0, "output": 0, "rating": 1} | fault
                assert ask(server.url, "rate", given)[0] == 400
    assert [output["rating"] for output in samples[0]["outputs"]] == orders[0][0]
    assert orders[0] == orders[2] != orders[1] and len(set(map(tuple, orders[0]))) > 3
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert len(rows) == 24 and {(row["method"], row["rating"]) for row in rows} == {
        ("oracle", "5"),
        ("copy", "2"),
        ("wreck", "1"),
    }
    assert reasonav.agreement(folders, table).spearman.mean > 0.7


@pytest.mark.parametrize("text", ["name,mark\na,1\n", "method,id,rating,rater,comment\na,b,1,c,mine\n"])
def test_someones_own_table_is_not_written_to(demo, tmp_path, text):
    (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(reasonav.InputError, match=r"mine\.csv"):
        reasonav.view(demo / "results/copy", ratings=tmp_path / "mine.csv", port=0)


@pytest.mark.slow
def test_the_latex_compiles_whatever_a_method_is_called(demo, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex")
    names = ("[a]*\\input{x} ~^_&%$#<|>", 'Über-é "中文" -- 😀')
    for name, method in zip(names, ("oracle", "copy"), strict=True):
        path = shutil.copytree(demo / "results" / method, tmp_path / method) / "summary.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"method": name}))
    reasonav.compare([tmp_path / "oracle", tmp_path / "copy"], tmp_path / "board")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{board/leaderboard}\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"],
        cwd=tmp_path,
        input="",
        text=True,
        capture_output=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_a_zipped_leaderboard_leads_from_a_cell_to_samples_that_play_in_step(demo, tmp_path):
    shutil.unpack_archive(
        shutil.make_archive(tmp_path / "zipped", "zip", demo / "leaderboard"), tmp_path / "a #copy"
    )
    with visiting((tmp_path / "a #copy/leaderboard.html").as_uri()) as page:
        row = page.locator("#ranking tr", has_text="wrong-time")
        row.locator("a").nth(2).click()
        expect(page.locator("#rows li")).to_have_count(26)
        leads = [float(text) for text in page.locator("#rows .number").all_inner_texts()]
        assert leads == sorted(leads) and np.mean(leads) == pytest.approx(
            float(row.locator("a").nth(2).inner_text()), abs=0.001
        )

        page.locator("#by-category tr", has_text="where").locator("a").nth(3).click()
        expect(page.locator("#rows li")).to_have_count(3)
        expect(page.locator(".cause").first).to_contain_text("wrong-region · What cost the most")
        assert shown_frames(page) == [0] * 6
        page.keyboard.press("Space")
        page.wait_for_function("explorer.player.frame >= 20")
        page.keyboard.press("Space")
        page.wait_for_function(
            "explorer.player.screens.every(s => s.element.dataset.frame == explorer.player.frame)"
        )
        assert not page.inner_text(".faults") and page.evaluate(
            "explorer.player.heard.media.webkitAudioDecodedByteCount"
        )

        page.select_option("[name='by.category']", "")
        page.select_option("[name=metric]", "preservation")
        page.select_option("[name=order]", "best")
        page.fill("[name=most]", "0.9")
        page.reload()
        values = [float(text) for text in page.locator("#rows .number").all_inner_texts()]
        assert 0 < len(values) < 26 and values == sorted(values, reverse=True) and values[0] <= 0.9
        page.set_viewport_size({"width": 390, "height": 800})
        assert fits_width(page)


@pytest.mark.slow
def test_every_output_plays(odd):
    def all_play(page):
        for _ in range(4):
            page.keyboard.press("Escape")
            assert len(shown_frames(page)) == 4 and not page.inner_text(".faults")
            page.keyboard.press("j")

    with reasonav.view(odd, port=0) as server, visiting(server.url) as page:
        all_play(page)
        assert HOSTILE in page.inner_text("#beside, .cause >> nth=-1") and not page.locator("#bold").count()
        page.goto((odd / "report.html").as_uri() + "#sample=synthetic_W1")
        expect(page.locator(".faults")).to_contain_text("--save-previews")
        reasonav.save_previews(odd, workers=0)
        page.goto("about:blank")
        page.goto((odd / "report.html").as_uri())
        all_play(page)


@pytest.mark.slow
def test_outputs_are_rated_blind_by_keyboard(odd, demo, tmp_path):
    table, folders = tmp_path / "ratings.csv", [odd, demo / "results/copy"]
    with reasonav.view(folders, ratings=table, port=0) as server, visiting(server.url, (390, 800)) as page:
        page.fill("[type=search]", "c_w1")
        for key in ("Escape", "n", "p", "4", "n", "p", "4", "1", "p", "0", "4"):
            page.keyboard.press(key)
        page.evaluate("saving")
        expect(page.locator("#progress")).to_have_text("2 of 30 outputs rated.")
        page.reload()
        expect(page.locator("[aria-pressed=true]")).to_have_text(["4", "4"])
        assert len(shown_frames(page)) == 3 and fits_width(page)
    rows = [row[:4] for row in csv.reader(table.read_text().splitlines()[1:])]
    assert sorted(rows) == [['\'=<b id="bold">a', "synthetic_W1", "4", ""], ["copy", "synthetic_W1", "4", ""]]


@pytest.mark.slow
def test_the_marked_output_is_heard_and_in_view_and_a_failed_save_is_not_forgotten(demo, tmp_path):
    folders, table = sorted(demo.glob("results/*")), tmp_path / "ratings.csv"
    with reasonav.view(folders, ratings=table, port=0) as server, visiting(server.url, (800, 600)) as page:
        page.locator(".output .screen").nth(1).click()
        assert page.evaluate("player.sounds[1].choice.checked && !player.sounds[1].clip.media.muted")
        page.keyboard.press("p")
        page.evaluate("() => { const real = ask; ask = () => { ask = real; throw new Error('no room'); }; }")
        for _ in range(9):
            expect(page.locator(".output.turn")).to_be_in_viewport(ratio=0.9)
            page.keyboard.press("3")
        page.keyboard.press("5")
        page.evaluate("saving")
        expect(page.locator("[aria-pressed=true]")).to_have_text(["3"] * 8)
        expect(page.locator("#unsaved")).to_contain_text("The rating for A of")


def test_a_replaced_output_is_unrated(demo, tmp_path, scored, oracle):
    table, results = tmp_path / "ratings.csv", tmp_path / "results"

    def rated(rate=False):
        scored("W1", "W2", "W3", "H1")
        with reasonav.view(results, ratings=table, port=0) as server:
            data = page_data(fetch(server.url, "/rate.html")[2].decode())
            for place in range(4 * rate):
                ask(
                    server.url,
                    "rate",
                    {"order": data["order"], "sample": place, "output": 0, "rating": 1 + place},
                )
        return {sample["id"] for sample in data["samples"] if sample["outputs"][0]["rating"]}

    rated(True)
    shutil.copy(demo / "predictions/wreck/videos/synthetic_W1.mp4", oracle / "videos")
    assert rated() == {"synthetic_W2", "synthetic_W3", "synthetic_H1"}
    found = reasonav.agreement([results], table)
    assert found.outputs == 3 and "replaced" in found.notes[0]
