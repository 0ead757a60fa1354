"""The review page in a browser, served and as a file."""

import json
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

import reasonav
from reasonav.editbench.annotation import read_annotation
from reasonav.editbench.bench.layout import read_annotations
from reasonav.media.encode import from_mask, from_rgb, write_video
from reasonav.media.timeline import Window
from tests.support.browser import fits_width, shown_frames, visiting
from tests.support.paths import demo_rows, write_lines
from tests.support.serving import plain_server

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

ODD_ID = "é #1 & 50%'$&"
MARKUP = '</textarea></script><b id="bold">Paint {{ it }}'


def press(page, *keys):
    page.wait_for_selector("#name small", state="attached")
    for key in keys:
        page.keyboard.press(key)


def saved(page, count):
    expect(page.locator("#saved")).to_contain_text(f"{count} decision{'s' * (count != 1)} saved")


def exported(page, path):
    with page.expect_download() as download:
        page.click("#export")
    download.value.save_as(path)
    return json.loads(path.read_text(encoding="utf-8"))["decisions"]


def apply(page):
    page.click("#open-changes")
    with page.expect_navigation():
        page.click("#apply")


def find(page, text):
    press(page, "/")
    page.fill("[type=search]", text)
    press(page, "Escape")


def test_a_bench_is_reviewed_by_keyboard_and_the_decisions_are_applied(demo, tmp_path):
    pair, words, small = demo_rows(demo, "W1", "T1", "W3")
    rows = [pair | {"id": ODD_ID, "instruction": MARKUP}, words, small]
    bench = tmp_path / "bench"
    reasonav.build(write_lines(tmp_path / "corpus.jsonl", rows), bench, workers=0)
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        expect(page.locator("textarea")).to_have_value(MARKUP)
        assert "token" not in page.url and shown_frames(page) == [0]
        press(page, "t", "Space")
        page.wait_for_function("form.player.frame >= 30")
        heard = page.evaluate(
            "[...form.player.clips.values()].map(c => [c.media.played.length, c.media.muted])"
        )
        assert heard == [[1, True], [1, True], [1, False]]

        box = page.locator(".lanes").bounding_box()
        for frame, button in ((20.5, page.mouse.down), (39.5, page.mouse.up)):
            page.mouse.move(box["x"] + box["width"] * frame / 65, box["y"] + 10)
            button()
        press(page, "ArrowRight", "]", "j", "x", "n", "b", "Escape", "j", "a")
        expect(page.locator("#progress")).to_contain_text(
            "3 of 3 reviewed: 1 accepted, 1 corrected, 1 rejected"
        )
        page.select_option("[name=state]", "rejected")
        expect(page.locator("#rows li")).to_contain_text(["synthetic_W3"])
        expect(page.locator("#count")).to_have_text("1 to 1 of 1")
        page.click("#open-changes")
        expect(page.locator("#planned li")).to_have_text(["window: 0:65 → 20:41", "remove it from the bench"])
        press(page, "Escape")
        apply(page)
        assert [(a.id, a.edit_window) for a in read_annotations(bench)][1] == (ODD_ID, Window(20, 41))

        saved(page, 0)
        expect(page.locator("#verdict")).to_have_text("Applied: rejected: b")
        assert shown_frames(page) == [0] and not page.locator("#bold").count()
        page.get_by_role("button", name="Take back").click()
        apply(page)
        expect(page.locator("#progress")).to_contain_text("2 of 3 reviewed")
    assert len(read_annotations(bench)) == 3 and reasonav.validate(bench, deep=True, workers=0) == []


def test_decisions_are_there_on_another_port_and_in_a_second_tab(bench):
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        press(page, "a", "x")
        saved(page, 2)
    with reasonav.review(bench, samples=1, port=0) as server, visiting(server.url) as page:
        expect(page.locator("#name")).to_contain_text("synthetic_W3")  # the first that is unseen
        (second := page.context.new_page()).goto(page.url)
        saved(second, 2)
        # The first tab learns nothing of the second's decision before it makes its own.
        page.route("**/api/load", lambda route: route.abort())
        press(second, "x")
        saved(second, 3)
        press(page, "a")
        expect(second.locator("#state")).to_have_text("conflict")
        second.locator("#conflict li", has_text="accept").get_by_role("button").click()
        saved(second, 3)
    assert reasonav.rederive(bench, decisions=bench / "review.json").accepted == (
        "synthetic_W1",
        "synthetic_W3",
    )


def test_without_the_token_or_the_server_the_page_says_so_and_can_export(bench, tmp_path):
    with reasonav.review(bench, port=0) as server, visiting(server.url.partition("#")[0]) as page:
        expect(page.locator("#advice")).to_contain_text("Open the whole address")
        page.goto(server.url)
        saved(page, 0)
        press(page, "x")
        saved(page, 1)
        server.shutdown()
        press(page, "Escape", "j", "x")
        expect(page.locator("#unsaved")).to_contain_text("does not answer")
        assert len(exported(page, tmp_path / "export.json")) == 2


def test_a_refused_window_shows_at_once_and_the_wording_stays(demo, bench):
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        find(page, "tic_c3")
        page.fill("textarea", "Make it meow.")
        page.fill("[name=start]", "0")
        page.fill("[name=end]", "0")
        expect(page.locator("#invalid")).to_contain_text("within 0:65")
        page.fill("[name=end]", "2")
        for applied in (False, True):
            if applied:
                apply(page)
            expect(page.locator("#verdict .alarm")).to_contain_text("Refused: window 0:2")
            expect(page.locator("#state")).to_have_text("refused")
        page.get_by_role("button", name="Accept").click()
        expect(page.locator("#state")).to_have_text("corrected")
    now, built = (next(a for a in read_annotations(b) if "C3" in a.id) for b in (bench, demo / "bench"))
    assert (now.instruction, now.edit_window) == ("Make it meow.", built.edit_window)


def test_another_instance_becomes_the_target(demo, bench):
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        press(page, "2")
        expect(page.locator("#verdict li").first).to_contain_text("on the right")
        find(page, "synthetic_L3")
        page.locator("fieldset:not(:has([name=target]:checked)) [name=struck]").first.check()
        expect(page.locator("#verdict")).to_contain_text("instances: 2 → 1")
        apply(page)
    samples = {a.id: a for a in read_annotations(bench)}
    assert [instance.is_target for instance in samples["synthetic_W1"].instances] == [False, True]
    assert len(samples["synthetic_L3"].instances) == 1


def test_as_a_file_it_exports_all_and_merges_anothers(bench, tmp_path):
    theirs = [
        {"id": "synthetic_W1", "action": "reject", "reviewer": MARKUP, "time": "1"},
        {"id": "synthetic_W2", "action": "accept", "time": "1"},
        {"id": "synthetic_L11", "action": "correct", "instruction": "One."},
        {"id": "synthetic_L11", "action": "correct", "window": {"start_frame": 1, "end_frame": 9}},
        {"id": "elsewhere", "action": "reject"},
    ]
    files = [write_lines(tmp_path / "theirs.json", [{"decisions": theirs}])]
    files.append(write_lines(tmp_path / "faulty.json", [{"decisions": [theirs[0] | {"window": [1, 2]}]}]))
    with visiting((bench / "review.html").as_uri()) as page:
        press(page, *"a" * 20)
        saved(page, 20)
        (second := page.context.new_page()).goto(page.url)
        find(second, "SYNTHÉTIC_W1")
        second.set_input_files("#files", files)
        expect(second.locator("#imported")).to_have_text(
            "theirs.json: new decisions on 2 samples, with 1 conflict. Left out 1 decision on samples "
            "that this bench lacks, or that have changed. "
            "faulty.json was not imported: decision 1 has no valid window."
        )
        expect(second.locator("#conflict")).to_contain_text(MARKUP)
        saved(page, 22)
        assert len(exported(second, tmp_path / "merged.json")) == 22
        done = reasonav.rederive(bench, decisions=tmp_path / "merged.json", workers=0)
        assert (len(done.accepted), done.changed) == (19, ("synthetic_L11",)) and len(
            done.changes["synthetic_L11"]
        ) == 2
        assert [(why.id, why.code) for why in done.unapplied] == [("synthetic_W1", "conflict")]

        # What is withdrawn stays withdrawn, though the browser never saw it applied.
        withdrawal = {"decisions": [{"id": "synthetic_L11", "action": "withdraw"}]}
        reasonav.rederive(bench, decisions=write_lines(tmp_path / "back.json", [withdrawal]), workers=0)
        page.reload()
        saved(page, 2)
        find(page, "l11")
        expect(page.locator("#state")).to_have_text("unseen")


def test_keys_act_only_on_a_sample_in_view_and_typing_can_be_had_back(bench):
    with visiting((bench / "review.html").as_uri(), (390, 500)) as page:
        press(page, "Escape")
        page.locator("#evidence").scroll_into_view_if_needed()
        press(page, "x")
        expect(page.locator("#name")).to_be_in_viewport()
        page.click("#make-up summary")
        assert fits_width(page)
        page.evaluate("scrollTo(0, 0)")
        press(page, "x")
        expect(page.locator("#sample")).to_be_in_viewport()
        saved(page, 0)

        built = page.input_value("textarea")
        press(page, "e", "ControlOrMeta+a")
        page.keyboard.type("Mix up the words.")
        press(page, "Escape", "x", "x")
        expect(page.locator("#state")).to_have_text("corrected")
        press(page, "j", "u", "u", "u")
        expect(page.locator("textarea")).to_have_value(built)
        press(page, "r")
        expect(page.locator("textarea")).to_have_value("Mix up the words.")


def test_no_ordinary_slip_loses_a_decision_or_saves_half_of_one(bench):
    reasonav.rederive(bench, id="synthetic_W2", instruction="Wrong wording.", workers=0)
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        press(page, "a", "k", "x", "x")
        page.locator("[name=end]").select_text()
        page.keyboard.type("100")
        page.fill("textarea", "Tu")
        press(page, "Backspace", "Backspace", "Escape")
        expect(page.locator("#state")).to_have_text("accepted")

        press(page, "j")
        page.get_by_role("button", name="Restore as built").click()
        expect(page.locator("textarea")).not_to_have_value("Wrong wording.")
        press(page, "Escape", "]", "a", "a")
        saved(page, 3)
        (second := page.context.new_page()).goto(server.url.partition("#")[0] + "#sample=synthetic_W3")
        press(second, "x")
        expect(page.locator("#progress")).to_contain_text("1 rejected")
        press(page, "u")
        expect(page.locator("#invalid")).to_contain_text("another tab")

        reasonav.rederive(bench, id="synthetic_H1", instruction="Meanwhile.", workers=0)
        page.click("#open-changes")
        expect(page.locator("#applying")).to_contain_text("reload")
    pending = json.loads((bench / "review.json").read_text())["decisions"]
    assert {d["id"][-2:]: d["action"] for d in pending} == {"W1": "accept", "W2": "withdraw", "W3": "reject"}


def test_a_decision_outlasts_its_sample_and_a_trial_on_a_copy(bench, tmp_path):
    with visiting((bench / "review.html").as_uri()) as page:
        press(page, "a", "a")
        exported(page, tmp_path / "export.json")
        reasonav.rederive(
            copy := shutil.copytree(bench, tmp_path / "copy"), decisions=tmp_path / "export.json"
        )
        page.goto((copy / "review.html").as_uri())
        saved(page, 0)
        page_file = bench / "review.html"
        page_file.write_bytes(
            page_file.read_bytes().replace(b"synthetic_W2", b"other").replace(b"worker", b"chef")
        )
        page.goto(page_file.as_uri() + "#sample=synthetic_W1")
        expect(page.locator("#verdict")).to_contain_text("has changed or gone")
        press(page, "a", "k")
        expect(page.locator("#state")).to_have_text("accepted")
        assert len(exported(page, tmp_path / "export.json")) == 2


# For each layer of the first screen, the frame that its moving bar shows.
BARS = """() => [...document.querySelector(".screen").children].map((canvas) => {
  const row = canvas.getContext("2d").getImageData(0, canvas.height / 2, canvas.width, 1).data;
  return Math.round((row.findIndex((level, at) => at % 4 === 0 && level > 128) / 4 / canvas.width) * 80);
})"""


def test_the_outline_stays_on_the_target_and_a_seek_is_exact_without_byte_ranges(bench):
    bars = np.zeros((65, 192, 320), np.uint8)
    for frame in range(65):
        bars[frame, :, 4 * frame : 4 * frame + 8] = 255
    write_video(bench / "masks/synthetic_W1.mp4", map(from_mask, bars))
    write_video(bench / "videos/synthetic_W1.mp4", map(from_rgb, bars[..., None].repeat(3, axis=3)))
    with plain_server(bench) as url, visiting(f"{url}/review.html") as page:
        shown_frames(page)
        press(page, *["ArrowRight"] * 37)
        expect(page.locator(".screen")).to_have_attribute("data-frame", "37")
        assert page.evaluate(BARS) == [37, 37]
        seen = page.evaluate(
            f"""() => new Promise((done) => {{
              const seen = [], look = () => {{
                seen.push(({BARS})());
                const mask = form.player.clips.get("masks/synthetic_W1.mp4");
                if (seen.length === 5) mask.media.currentTime += 0.2;  // as if the other had stalled
                form.player.playing ? requestAnimationFrame(look) : done(seen);
              }};
              form.player.play(0);
              look();
            }})"""
        )
    assert len({clip for clip, _ in seen}) > 5 and max(abs(clip - mask) for clip, mask in seen) <= 1


def test_the_page_works_as_a_file(demo, tmp_path):
    with visiting((shutil.copytree(demo / "bench", tmp_path / "a #bench") / "review.html").as_uri()) as page:
        find(page, "synthetic_l11")
        assert shown_frames(page) == [6] and not page.inner_text(".faults")


def pending(bench):
    return json.loads((bench / "review.json").read_text("utf-8"))["decisions"]


def test_a_window_is_typed_end_after_end_and_its_note_outlasts_a_nudge(bench):
    start, end = read_annotation(bench / "annotations/synthetic_C3.json").edit_window.bounds
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        find(page, "tic_c3")
        page.fill("[name=start]", str(end + 1))
        press(page, "Tab", *str(end + 5))
        page.fill("[name=note]", "late")
        saved(page, 1)
        page.fill("[name=start]", str(start))
        expect(page.locator("[name=end]")).to_have_value(str(end + 5))
        page.fill("[name=end]", str(end))
        saved(page, 0)
        page.fill("[name=end]", str(end - 1))
        saved(page, 1)
        assert [(one["window"]["end_frame"], one["note"]) for one in pending(bench)] == [(end - 1, "late")]


def test_the_mouse_decides_once(bench):
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        press(page)
        page.dblclick("[name=accept]")
        page.click("[name=reject]")
        press(page, "Space")
        page.wait_for_function("form.player.frame > 0")
        saved(page, 2)
    assert [one["action"] for one in pending(bench)] == ["accept", "reject"]


def test_accept_settles_a_conflict_and_an_applied_rejection_is_one(bench, tmp_path):
    def file(name, *decisions):
        made = [{"reviewer": name, "time": "2030-01-01T00:00:00Z", **one} for one in decisions]
        return write_lines(tmp_path / f"{name}.json", [{"decisions": made}])

    gone = write_lines(tmp_path / "d.json", [{"decisions": [{"id": "synthetic_W2", "action": "reject"}]}])
    reasonav.rederive(bench, decisions=gone, workers=0)
    first = file("first", {"id": "synthetic_W1", "action": "reject"})
    second = file("second", *({"id": f"synthetic_{code}", "action": "accept"} for code in ("W1", "W2")))
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        saved(page, 0)
        page.set_input_files("#files", [first, second])
        expect(page.locator("#progress")).to_contain_text("2 conflict")
        press(page, "a")
        expect(page.locator("#progress")).to_contain_text("1 accepted")
        expect(page.locator("#progress")).to_contain_text("1 conflict")


def test_a_tab_that_was_left_open_saves_nothing_in_another_bench(bench, tmp_path):
    other = shutil.copytree(bench, tmp_path / "other")
    with reasonav.review(bench, port=0) as server, visiting(server.url) as page:
        saved(page, 0)
        server.shutdown()
        with reasonav.review(other, port=server.server_address[1]) as later:
            (second := page.context.new_page()).goto(later.url)
            saved(second, 0)
            press(page, "x")
            expect(page.locator("#unsaved")).to_contain_text("another bench")
    assert not (other / "review.json").exists()
