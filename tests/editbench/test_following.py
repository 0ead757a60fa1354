"""What is followed, and what is only sighted, when the networks err in the ways that real ones do."""

import numpy as np
import pytest

from reasonav.editbench.annotating.detecting import Finder
from reasonav.editbench.annotating.following import Follower
from reasonav.editbench.evidence.bodies import mask_box
from reasonav.models import sam2
from reasonav.models.detector import CommonDetector, Detection, Detector
from reasonav.models.siglip import Siglip
from tests.support.networks import Session, coloured, stand_in


def frames(count=50, green_until=50):
    for index in range(count):
        image = np.full((128, 256, 3), 90, np.uint8)
        image[20:110, 20:100] = (250, 0, 0)
        if index < green_until:
            image[40:90, 190:240] = (0, 250, 0)
        yield image


def both(image, score=0.99):
    masks = (coloured(image, channel) for channel in (0, 1))
    return [Detection("person", score, mask_box(mask)) for mask in masks if mask.any()]


@pytest.fixture
def follow(monkeypatch):
    """Red and green are both people. `common` and `check` are what each detector sees in a frame."""
    stand_in(monkeypatch)

    def run(pictures, common=both, check=both, labels=("person",)):
        monkeypatch.setattr(CommonDetector, "detect", lambda _, image, threshold: common(image))
        monkeypatch.setattr(Detector, "boxes", lambda _, image, *__: check(image))
        finder = Finder(labels, Detector(), CommonDetector(), Siglip(), 0.1)
        return Follower(finder, sam2.Sam2(), 8).follow(pictures)

    return run


@pytest.mark.parametrize(
    "models",
    [
        {"check": lambda image: both(image)[:1]},
        {"common": lambda image: [both(image)[0], both(image, 0.6)[1]]},
        {"common": lambda image: [both(image)[0], Detection("person", 0.99, (200, 50, 208, 66))]},
    ],
    ids=["only one model sees it", "a model is unsure", "a speck"],
)
def test_what_is_doubtful_is_sighted_and_not_followed(follow, models):
    known = follow(frames(), **models)
    assert len(known.instances) == 1
    assert {(seen.label, seen.box[0] > 0.7) for seen in known.sightings} == {("person", True)}


def test_a_part_of_an_instance_is_no_second_one(follow):
    def with_a_torso(image):
        return [*both(image), Detection("person", 0.95, (25, 30, 95, 60))]

    known = follow(frames(), with_a_torso, with_a_torso)
    assert (len(known.instances), known.sightings) == (2, ())


def test_a_mask_that_jumps_to_another_instance_ends(follow, monkeypatch):
    class Jumping(Session):
        def find(self, number):
            return super().find(number if coloured(self.frame, 1).any() else 0)

    monkeypatch.setattr(sam2, "_Session", Jumping)
    red, green = follow(frames(green_until=20)).instances
    assert all(red.masks) and all(green.masks[:17]) and not any(green.masks[20:])


def test_an_instance_that_no_search_sees_any_more_loses_confidence(follow):
    searches = []

    def only_at_first(image):
        searches.append(image)
        return both(image)[: 2 if image is searches[0] else 1]

    red, green = follow(frames(100, 100), only_at_first, only_at_first).instances
    assert red.score == 1 and green.score < 0.5 and not green.masks[-1]


def test_another_label_is_checked_against_what_it_is_mistaken_for(follow, monkeypatch):
    def rabbits(image):
        return [Detection("rabbit", 0.3, found.box) for found in both(image)]

    monkeypatch.setattr(Siglip, "images", lambda _, images: np.array([images[0].mean(axis=(0, 1))]))
    monkeypatch.setattr(
        Siglip, "chances", lambda _, colours, things: np.eye(len(things))[colours.argmax(axis=1)]
    )
    known = follow(frames(), lambda _: [], rabbits, ("rabbit",))
    assert [known.mask(0, 0)[60, 50]] == [True] * len(known.instances) and known.sightings
