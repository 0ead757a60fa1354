import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from reasonav.editbench.evidence.bodies import find_bodies
from reasonav.editbench.evidence.instances import Instances
from reasonav.editbench.evidence.scene import Scene, Unfit
from reasonav.editbench.evidence.stems import Stem, Stems
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.inputs.recipe import Settings
from reasonav.editbench.tracks import TRACKS
from reasonav.media.timeline import Window

FRAMES = 65


def masks(boxes_at):
    """`boxes_at(t)` gives `(left, top, width, height)` boxes on a 320x192 frame."""
    frames = [np.zeros((192, 320), np.uint8) for _ in range(FRAMES)]
    for t, frame in enumerate(frames):
        for box in boxes_at(t):
            cv2.rectangle(frame, box, 255, -1)
    return frames


def instances(frames):
    return Instances(list(find_bodies(frames)))


def stem(*windows, level=0.1):
    samples = np.zeros(FRAMES * 640, np.float32)
    for window in windows:
        samples[Window(*window).samples] = level
    return Stem.measure(samples, -50)


def propose(track, boxes_at, stems=None, point=None, **columns):
    scene = Scene(
        row=CorpusRow("x", "x.mp4", label="dog", **columns),
        settings=Settings(),
        span=Window(0, FRAMES),
        mix=np.ones(FRAMES * 640, np.float32),
        stems=stems,
        instances=instances(masks(boxes_at)),
        point=point,
        words=(),
    )
    return next(t for name, t in TRACKS.items() if name.startswith(f"{track}_")).propose(scene)


@pytest.mark.parametrize(
    ("boxes_at", "count"),
    [
        (lambda t: [(50, 20, 60, 120), (116, 60, 12, 12), (40, 145, 8, 8)], 1),  # loose pieces, always
        (
            lambda t: [(50, 20, 60, 55), (50, 85, 60, 55)] if t % 3 == 0 else [(50, 20, 60, 120)],
            1,
        ),  # cut in two
        (lambda t: [(50, 20, 60, 120), *[(250, 20, 30, 30)] * (t % 9 == 0)], 1),  # a flicker far off
        (lambda t: [(50, 20, 60, 120), (300, 5, 2, 2)], 1),  # a speck
        (lambda t: [(20 + 4 * t, 50, 20, 20)] * (not 25 < t < 40), 1),  # hidden for a while
        (lambda t: [(10 + 30 * (t % 10), 50, 8, 8)], 1),  # too fast to overlap itself
        (lambda t: [(20, 20, 90, 160), (280, 60, 8, 16)], 2),  # one near and one far
        (lambda t: [(50, 20, 60, 120), (110 if 30 < t < 36 else 125, 20, 60, 120)], 2),  # touching briefly
        (lambda t: [(50, 20, 60, 120), *[(200, 20, 60, 120)] * (t > 40)], 2),  # one comes in late
        (lambda t: [], 0),
    ],
)
def test_instances_are_counted_through_time(boxes_at, count):
    assert len(instances(masks(boxes_at))) == count


def crossing(t):
    return [(10 + 4 * t, 40, 30, 90), (270 - 4 * t, 50, 30, 90)]


def test_instances_keep_their_identity_when_they_cross():
    found = instances(masks(crossing))
    assert len(found) == 2
    assert found.centre[0, 0, 0] < 0.2 and found.centre[0, -1, 0] > 0.8
    assert not found.apart[:, 32].any()


@given(st.lists(st.tuples(*[st.integers(0, 150)] * 2, *[st.integers(-3, 3)] * 2), min_size=1, max_size=4))
@example([(0, 0, 0, 0), (0, 0, 3, 0)])  # some pixels are as near to one as to the other
@settings(max_examples=25)
def test_no_pixel_belongs_to_two_instances_or_lies_off_the_mask(movers):
    frames = masks(lambda t: [(x + dx * t // 2, y + dy * t // 4, 40, 40) for x, y, dx, dy in movers])
    found = instances(frames)
    for t in range(0, FRAMES, 8):
        owners = sum((found.pixels([n], t, frames[t]) > 0 for n in range(len(found))), np.zeros((192, 320)))
        assert (owners <= (frames[t] > 0)).all()


def test_a_position_is_named_only_while_it_is_clearly_true():
    proposal = propose("W1", crossing, point=(0.08, 0.4))
    xs = np.array([[box[0] for box in crossing(t)] for t in range(FRAMES)])[proposal.window.frames]
    lead = (xs[:, 1] - xs[:, 0]) * (1 if "on the left" in proposal.instruction else -1)
    assert proposal.targets == (0,) and lead.min() >= 32 and proposal.window.length >= 25


def test_of_equals_side_by_side_none_is_called_larger_and_unequals_are_no_pair():
    with pytest.raises(Unfit, match="differ too much"):
        propose("W1", lambda t: [(20, 20, 90, 160), (200, 20, 50, 160)])
    assert "larger" not in propose("W2", lambda t: [(20, 20, 60, 160), (200, 20, 50, 160)]).instruction


def test_a_sound_needs_to_know_its_instance():
    with pytest.raises(Unfit, match="target_point"):
        propose("W1", crossing, Stems(stem((0, 65)), stem()))


def test_a_window_starts_where_the_target_shows():
    assert propose("W3", lambda t: [(50, 50, 12, 12)] * (t >= 20 or t < 12)).window == Window(20, 65)
    barks = Stems(stem((5, 10), (25, 30), (50, 55)), stem())
    proposal = propose("C3", lambda t: [(50, 50, 60, 60)] * (20 <= t < 40), barks, target_kind="sound")
    assert proposal.window == Window(25, 30) and "second" in proposal.instruction


def test_an_addition_is_placed_where_nothing_ever_comes():
    assert propose("C4", lambda t: [(20 + 2 * t, 50, 40, 90)]).instruction.endswith(
        "right side of the frame."
    )
    with pytest.raises(Unfit, match="stays free"):
        propose("C4", lambda t: [(20 + 4 * t, 50, 40, 90)])


def test_overlap_level_and_events():
    stems = Stems(stem((10, 30), (33, 43), (55, 60)), stem((0, 20), level=0.05))
    assert stems.target.events(gap=7) == [Window(10, 43), Window(55, 60)]
    assert stems.overlap(Window(0, 65)) == pytest.approx(10 / 35)
    assert stems.level_ratio(Window(10, 20)) == pytest.approx(6.02, abs=0.01)


@pytest.mark.parametrize(
    ("track", "residual", "kind", "cause"),
    [
        ("H1", stem((0, 14)), "voice", "overlap too little"),
        ("H1", stem((0, 65)), "sound", "needs residual_kind voice"),
        ("H2", stem((0, 65), level=0.04), "sound", "not within 6 dB"),
        ("H2", stem((0, 65)), "voice", "needs residual_kind sound"),
        ("H3", stem(), "sound", "residual is silent"),
    ],
)
def test_a_sound_track_says_what_is_lacking(track, residual, kind, cause):
    with pytest.raises(Unfit, match=cause):
        stems = Stems(stem((10, 40)), residual)
        propose(track, lambda t: [(50, 50, 60, 60)], stems, target_kind="voice", residual_kind=kind)
