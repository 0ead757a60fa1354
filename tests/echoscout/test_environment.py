import json
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given
from hypothesis import strategies as st

from reasonav.core.errors import InputError
from reasonav.echoscout import NumericActions, Panorama
from reasonav.echoscout.geometry import FOCAL, Box, Pose, wrap180
from reasonav.echoscout.panorama import source_pixels
from reasonav.echoscout.protocol import Search, SearchAction, parse_response
from reasonav.media.images import write_image
from tests.support.paths import edit_json

poses = st.builds(Pose, st.integers(0, 359), st.integers(-90, 90))
tenths = st.integers(-1800, 1800).map(lambda n: n / 10)
boxes = st.builds(Box, st.tuples(tenths, tenths), st.tuples(st.integers(-90, 0), st.integers(0, 90)))


def say(action):
    return f"<answer>{action}</answer>"


def started(root, name="s-0-0"):
    env = gymnasium.make("reasonav/EchoScout-v0", root=root)
    return env, env.reset(options={"id": name})[0]


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_environments_run_side_by_side(scout, mode):
    options = {"root": scout / "root", "split": "train"}
    together = gymnasium.make_vec("reasonav/EchoScout-v0", 2, vectorization_mode=mode, **options)
    together.reset(seed=[3, 4])
    seen, *_ = together.step([say("rotate(90,0)")] * 2)
    together.close()
    alone = gymnasium.make("reasonav/EchoScout-v0", **options)
    alone.reset(seed=4)
    own, *_ = alone.step(say("rotate(90,0)"))
    assert seen["instruction"][1] == own["instruction"] and (seen["view"][1] == own["view"]).all()
    assert data_equivalence(seen["history"][1], own["history"])


@given(poses, st.integers(0, 639), st.integers(0, 359))
def test_a_pixel_lies_toward_where_it_was_drawn_from(pose, column, row):
    x, y = (place[row, column] + 0.5 for place in source_pixels(pose.yaw, pose.pitch, 3600, 1800))
    yaw, pitch = pose.toward(column + 0.5, row + 0.5)
    assert pitch == pytest.approx(90 - y / 10, abs=0.2)
    assert abs(wrap180(yaw - (x / 10 - 180))) * np.cos(np.radians(pitch)) < 0.2


def test_the_known_answers(shared):
    vectors = json.loads((shared / "vectors/search_geometry.json").read_text())
    for case in vectors["success"]:
        assert Box(case["yaw"], case["pitch"]).faced_by(Pose(*case["submit"])) == case["success"], case
    for case in vectors["projection"]["samples"]:
        x, y = source_pixels(*case["pose"], *vectors["projection"]["panorama"])
        column, row = case["pixel"]
        assert [x[row, column], y[row, column]] == pytest.approx(case["source_xy"], abs=0.01)


@pytest.mark.parametrize("pitch", [-90, -57, 0, 13, 89, 90])
def test_every_pixel_follows_the_formula(pitch):
    x, u, p = (np.arange(640) - 320) / FOCAL, -(np.arange(360)[:, None] - 180) / FOCAL, np.radians(pitch)
    forward, up = np.cos(p) - u * np.sin(p), np.sin(p) + u * np.cos(p)
    column, row = source_pixels(200, pitch, 360, 180)
    off_pole = np.hypot(x, forward) > 1e-3
    assert abs(wrap180(column - 180 - 200 - np.degrees(np.arctan2(x, forward))))[off_pole].max() < 2e-3
    assert abs(90 - row - np.degrees(np.arctan2(up, np.hypot(x, forward)))).max() < 1e-4


def test_a_view_joins_the_seam_and_not_the_poles(tmp_path):
    image = np.zeros((32, 64, 3), np.uint8)
    image[:16], image[16:] = (200, 0, 0), (0, 0, 200)
    image[:, 0, 1] = 100
    write_image(tmp_path / "p.png", image)
    panorama = Panorama(tmp_path / "p.png")
    assert not panorama.view(0, -90)[..., 0].any() and not panorama.view(0, 90)[..., 2].any()
    behind = panorama.view(180, 0)
    assert behind.shape == (360, 640, 3) and behind[0, 320].tolist() == [200, 100, 0]
    assert 0 < behind[0, 310, 1] == pytest.approx(behind[0, 330, 1], abs=1)


@given(poses, st.integers(2, 637), st.integers(2, 357))
def test_a_pose_shows_what_its_view_samples(pose, column, row):
    x, y = (float(grid[row, column]) for grid in source_pixels(pose.yaw, pose.pitch, 360, 180))
    assert pose.shows(x - 180, 90 - y) and not pose.shows(x, y - 90)


@given(boxes, st.integers(-90, 90))
def test_chance_counts_the_yaws_that_succeed(box, pitch):
    assert box.chance(pitch) == sum(box.faced_by(Pose(yaw, pitch)) for yaw in range(360)) / 360


def action_of(text):
    found = parse_response(text)
    return None if isinstance(found, str) else found


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("<think>a\nb</think>\n<answer> rotate( -30 , +5 ) </answer>", SearchAction("rotate", -30, 5)),
        ("Well. <answer>submit(360,0)</answer> Done.", SearchAction("submit", 360, 0)),
        (f"<think>{say('submit(0,0)')}?</think>{say('rotate(1,2)')}", SearchAction("rotate", 1, 2)),
        (f"<think>{say('submit(0,0)')}", None),
        (say("rotate(1,2)") + say("rotate(3,4)"), None),
        ("<answer>rotate(1,2)", None),
        ("rotate(1,2)", None),
        *((say(bad), None) for bad in ("rotate(1.5,2)", "rotate(1)", "turn(1,2)", "rotate(١,2)", "")),
    ],
)
def test_parsing(text, action):
    assert action_of(text) == action


def test_texts_that_would_stall_a_quadratic_parser():
    n = 10**6
    for text in ("<answer>" * n, "<think>" * n, say("rotate(" + " " * n), say(f"rotate({'9' * n},0)")):
        assert action_of(text) is None


@given(
    poses,
    st.lists(
        st.text("<answer>/rot(),1")
        | st.builds(SearchAction, st.just("rotate"), st.integers(), st.integers()).map(say)
    ),
)
def test_any_response_uses_one_decision_and_leaves_a_legal_pose(start, responses):
    search = Search(start)
    for response in responses:
        search = search.after(response)
    assert len(search.decisions) == len(responses)
    assert 0 <= search.pose.yaw < 360 and abs(search.pose.pitch) <= 90


def test_gymnasiums_checker(scout, lamp):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*different from the unwrapped")
        check_env(gymnasium.make("reasonav/EchoScout-v0", root=scout / "root").unwrapped)
        check_env(NumericActions(gymnasium.make("reasonav/EchoScout-v0", root=lamp)))


def test_an_episode_by_the_rules(lamp):
    env, first = started(lamp)
    assert first["history"] == () and not first["audio"].any()
    steps = [
        env.step(say(a)) for a in ("rotate(-270,200)", "submit(105,0)", "rotate(0,-90)", "submit(450,0)")
    ]
    assert [seen["pose"].tolist() for seen, *_ in steps] == [[90, 90], [90, 90], [90, 0], [90, 0]]
    assert [step[1:] for step in steps[1::2]] == [
        (0, False, False, {"valid": False}),
        (1, True, False, {"valid": True, "success": True}),
    ]
    history = steps[2][0]["history"]
    assert [earlier["action"] for earlier in history] == ["invalid", "rotate(0,-90)"]
    assert np.array_equal(history[1]["view"], Panorama(lamp / "panoramas/s.png").view(90, 90))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(say("rotate(0,0)"))
    with pytest.raises(InputError, match="no episode 'x'"):
        env.reset(options={"id": "x"})


@pytest.mark.parametrize(
    ("last", "ending"), [("submit(90,0)", (1, True, False)), ("rotate(0,0)", (0, False, True))]
)
def test_the_tenth_decision_is_the_last(lamp, last, ending):
    env, _ = started(lamp, "s-0-1")
    assert [env.step("?")[1:4] for _ in range(9)] == [(0, False, False)] * 9
    assert env.step(say(last))[1:4] == ending


def test_numeric_actions(lamp):
    env = NumericActions(started(lamp)[0])
    assert env.step(np.array([0, 100, -10]))[0]["pose"].tolist() == [100, -10]
    assert env.step([1, 77, 77])[1:3] == (1, True)


def test_turning_does_not_change_the_sound(scout):
    env = gymnasium.make("reasonav/EchoScout-v0", root=scout / "root", tasks=["sound_order"])
    audio = env.reset(seed=0)[0]["audio"]
    assert audio.any() and np.array_equal(audio, env.step(say("rotate(90,10)"))[0]["audio"])


def test_nothing_before_the_end_depends_on_the_answer(lamp):
    def seen():
        env = gymnasium.make("reasonav/EchoScout-v0", root=lamp)
        return [env.reset(seed=0), env.step(say("rotate(105,0)")), env.step(say("submit(1,1)"))]

    file = lamp / "episodes/test/hos.jsonl"
    file.write_text(file.read_text().split("\n")[0])
    before = seen()
    edit_json(file, target={"yaw": [280, 290], "pitch": [40, 50]}, asks="other", level="3")
    assert data_equivalence(before, seen(), exact=True)
