"""What a sample may claim, given a tracker's instances. Things are still boxes in a 256x128 clip."""

import json
from dataclasses import dataclass, field

import numpy as np
import pytest

import reasonav
from reasonav.core.files import write_file
from reasonav.core.schemas import to_json
from reasonav.editbench.bench.layout import read_annotations
from reasonav.editbench.building import derivation
from reasonav.editbench.evidence.identities import Followed, Identities, Sighting, Trait, encode_mask
from reasonav.editbench.tracks import track_named
from reasonav.media.encode import from_mask, from_rgb, write_video
from reasonav.media.images import read_image
from reasonav.media.timeline import Window
from reasonav.models.detector import Detector
from tests.support.networks import VOICE
from tests.support.paths import tree, write_lines

FRAMES = 65


@dataclass
class Thing:
    left: int
    right: int
    label: str = "person"
    frames: range = range(FRAMES)
    top: int = 30
    score: float = 1.0
    described: dict = field(default_factory=dict)

    def mask(self, index):
        mask = np.zeros((128, 256), bool)
        mask[self.top : 110, self.left : self.right] = index in self.frames
        return mask


def sighting(left, right, label="person", top=30):
    return Sighting(label, 0.6, (left / 256, top / 128, right / 256, 110 / 128), Window(0, FRAMES))


@pytest.fixture
def build(tmp_path, monkeypatch):
    """The one sample of a pinned row, or why there is none. No second model checks it."""
    monkeypatch.setattr(derivation, "can_measure", lambda: False)
    monkeypatch.setattr("reasonav.editbench.building.build.can_measure", lambda: False)

    def run(track, things, sightings=(), **cells):
        noise = np.random.default_rng(0).integers(0, 255, (FRAMES, 128, 256, 3), np.uint8) // 8
        write_video(tmp_path / "clip.mp4", map(from_rgb, noise), VOICE)
        own = [[thing.mask(t) for thing in things if thing.label == "person"] for t in range(FRAMES)]
        write_video(
            tmp_path / "mask.mp4", (from_mask(np.any(masks, axis=0) * np.uint8(255)) for masks in own)
        )
        followed = [
            Followed(t.label, t.score, tuple(encode_mask(t.mask(n)) for n in range(FRAMES)), **t.described)
            for t in things
        ]
        known = Identities(width=256, height=128, instances=tuple(followed), sightings=tuple(sightings))
        write_file(tmp_path / "instances.json", to_json(known))
        row = {
            "id": "a",
            "video": "clip.mp4",
            "mask": "mask.mp4",
            "instances": "instances.json",
            "label": "man",
        }
        write_lines(tmp_path / "corpus.jsonl", [row | {"sub_track": track_named(track).name} | cells])
        try:
            reasonav.build(tmp_path, tmp_path / "bench", workers=0)
        except reasonav.ReasonAVError as error:
            return str(error)
        assert reasonav.validate(tmp_path / "bench", deep=True, workers=0) == []
        return read_annotations(tmp_path / "bench")[0]

    return run


def test_instances_that_touch_stay_apart(build, tmp_path):
    things = [Thing(40, 90), Thing(90, 140)]
    sample = build("W1", things, target_point=[0.45, 0.5])
    assert "the man on the right" in sample.instruction and sample.confidence > 0.9
    assert np.array_equal(read_image(tmp_path / "bench/reason_visual_mask/a.png") > 0, things[1].mask(0))
    before = tree(tmp_path / "bench")
    assert (
        reasonav.rederive(tmp_path / "bench", workers=0).changed == () and tree(tmp_path / "bench") == before
    )


def test_a_tie_is_no_second_person(build, tmp_path):
    man, tie = Thing(40, 120), Thing(70, 90, "tie", top=60)
    assert "needs 2 or more instances" in build("W2", [man, tie])
    assert len(build("W1", [man, tie, Thing(150, 230)], target_point=[0.2, 0.5]).instances) == 2
    assert np.array_equal(read_image(tmp_path / "bench/reason_visual_mask/a.png") > 0, man.mask(0))


def test_the_back_of_a_head_at_the_frames_side_is_no_target(build):
    found = build("W2", [Thing(0, 150), Thing(200, 256)]).instances
    assert [one.bbox[0] for one in found if one.is_target] == [0]


def test_a_pair_is_no_pair_beside_a_third_who_was_not_followed(build):
    pair = [Thing(10, 60), Thing(100, 150)]
    assert "a third instance may be in view" in build("W1", pair, [sighting(190, 240)])
    assert build("W1", pair, [sighting(190, 240, "dog")]).sub_track == "W1_same_class_pair"


def test_a_position_must_beat_those_without_a_mask(build):
    pair, far_off = [Thing(10, 60), Thing(100, 150)], sighting(230, 236, top=95)
    sample = build("W2", pair, [far_off])
    assert "right" not in sample.instruction
    assert "something of its kind may be in view without a mask" in {found.text for found in sample.evidence}


@pytest.mark.parametrize(
    "other", [{"things": [Thing(180, 240, "baby")]}, {"sightings": [sighting(180, 240, "dog")]}]
)
def test_a_free_place_is_free_of_every_label(build, other):
    things = [Thing(10, 60), Thing(100, 150), *other.get("things", [])]
    assert "no third of the frame stays free" in build("C4", things, other.get("sightings", ()))
    assert "on the right side" in build("C4", things[:2]).instruction


def test_a_speck_is_no_target(build):
    assert "no target that can be named" in build("W3", [Thing(100, 107, top=102)])
    small = build("W3", [Thing(100, 112, top=96, score=0.5)])
    assert [found.value for found in small.evidence if found.name == "doubt"] == [0.5, 0.81]
    assert small.confidence == 0.4


def test_the_instruction_says_when_also_after_a_correction(build, tmp_path):
    sample = build("W2", [Thing(10, 60), Thing(100, 150, frames=range(8, 52))])
    assert sample.edit_window == Window(10, 50) and sample.instruction.startswith("From 0.4 to 2 seconds, ")
    reasonav.rederive(tmp_path / "bench", id="a", window=(12, 40), workers=0)
    (corrected,) = read_annotations(tmp_path / "bench")
    assert corrected.instruction == sample.instruction.replace("0.4 to 2", "0.48 to 1.6")
    assert corrected.instruction_origin == "templated"


def test_instances_of_another_clip_are_refused(build, tmp_path):
    build("C4", [Thing(10, 60)])
    known = json.loads((tmp_path / "instances.json").read_text())
    known["instances"][0]["masks"].pop()
    (tmp_path / "instances.json").write_text(json.dumps(known))
    with pytest.raises(reasonav.ReasonAVError, match=r"instances\.json: each instance needs a mask"):
        reasonav.build(tmp_path, tmp_path / "other", workers=0)


def looks(green, **more):
    return {"recognisable": 1, "traits": (Trait("looks", "in the green sweater", green),)} | more


def speaks(*turns):
    return {"recognisable": 1, "sound": "speech", "turns": turns}


def crowd(*descriptions):
    return [Thing(10 + 80 * place, 60 + 80 * place, described=one) for place, one in enumerate(descriptions)]


def target_of(sample):
    return [one.is_target for one in sample.instances].index(True)


WORDS = [{"word": "lay", "start": 1.3, "end": 1.6}, {"word": "blue", "start": 1.6, "end": 2.1}]


def test_looks_name_the_target_only_if_they_suit_no_other(build):
    sample = build("C5", crowd(looks(0), looks(0.9), looks(0.1)), target_point=[0.45, 0.5])
    assert "the man in the green sweater" in sample.instruction and sample.referred_by == "looks"
    sample = build("C5", crowd(looks(0), looks(0.9), looks(0.5)), target_point=[0.45, 0.5])
    assert "the man in the middle" in sample.instruction and sample.referred_by == "position"


def test_w1_is_by_position_alone_and_w2_may_be_by_a_neighbour(build):
    pair = crowd(looks(0), looks(0.9))
    assert build("W1", pair).referred_by == "position"
    sample = build("W2", pair)
    assert (
        "the man to the left of the man in the green sweater" in sample.instruction and target_of(sample) == 0
    )
    dog = Thing(160, 200, "dog", described={"recognisable": 1})
    sample = build("W2", [*crowd(looks(0), looks(0)), dog])
    assert "the man nearest the dog" in sample.instruction and target_of(sample) == 1


def test_who_speaks_and_who_is_silent_name_a_target(build):
    sample = build("T1", crowd(speaks((0.1, 1.0)), speaks((1.3, 2.1))), target_point=[0.45, 0.5], words=WORDS)
    assert "whoever speaks second" in sample.instruction and (sample.referred_by, sample.timed_by) == (
        "sound",
        "words",
    )
    sample = build("C5", crowd(speaks((0.1, 1.0)), speaks((1.3, 2.1)), speaks()), target_point=[0.75, 0.5])
    assert "the one who is silent" in sample.instruction and target_of(sample) == 2
    unknown = crowd(speaks((0.1, 1.0)), {"recognisable": 1}, speaks())
    assert build("C5", unknown, target_point=[0.75, 0.5]).referred_by == "position"


def test_an_event_gives_the_window_in_place_of_seconds(build, tmp_path):
    dog = Thing(
        220,
        250,
        "dog",
        described={"recognisable": 0.3, "sound": "bark", "turns": ((0.2, 0.4), (1.0, 1.2), (2.5, 2.6))},
    )
    late = Thing(100, 150, frames=range(20, FRAMES), described=looks(0))
    sample = build("W2", [Thing(10, 60, described=looks(0)), late, dog])
    assert sample.instruction.startswith("After the second bark, ")
    assert (sample.edit_window, sample.timed_by) == (Window(30, FRAMES), "event")
    reasonav.rederive(tmp_path / "bench", id="a", window=(35, 60), workers=0)
    (moved,) = read_annotations(tmp_path / "bench")
    assert moved.instruction.startswith("From 1.4 to 2.4 seconds, ") and moved.timed_by == "seconds"


def test_a_blur_is_no_member_of_a_pair(build):
    assert "cannot be made out" in build("W1", crowd(looks(0), looks(0, recognisable=0.1)))


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ([WORDS[0], WORDS[1] | {"agreement": 0}], "do not agree"),
        ([WORDS[0], WORDS[1] | {"end": 2.6}], "cut by the clip"),
        ([WORDS[0] | {"word": "dumbass"}, WORDS[1]], "offensive"),
    ],
)
def test_a_doubtful_or_offensive_word_is_not_used(build, words, reason):
    assert reason in build("T1", crowd(speaks((1.3, 2.1))), target_point=[0.1, 0.5], words=words)


def test_a_second_model_must_pick_the_same_target_from_the_wording(build, monkeypatch, tmp_path):
    def sees(*lefts):
        boxes = [(left, 30, left + 50, 110) for left in lefts]
        monkeypatch.setattr(
            Detector, "scores", lambda _, __, labels: (boxes, np.full((len(boxes), len(labels)), 0.5))
        )

    monkeypatch.setattr(derivation, "can_measure", lambda: True)
    pair = crowd(looks(0), looks(0))
    sees(10, 90, 190)  # a third, whom the tracker missed
    assert "a second model" in build("W1", pair, target_point=[0.45, 0.5])
    sees(10, 90)
    sample = build("W1", pair, target_point=[0.45, 0.5])
    assert {found.name: found.value for found in sample.evidence}["second_model_agreement"] == 1
    sees()
    assert reasonav.rederive(tmp_path / "bench", workers=0).changed == ()
