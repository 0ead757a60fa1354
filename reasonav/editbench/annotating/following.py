"""Following a clip's instances: SAM2 tracks each, and a search once a second checks it and finds new ones."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.editbench.annotating.detecting import SAME_BOX, Finder, FrameDetections
from reasonav.editbench.evidence.bodies import box_gap, mask_box
from reasonav.editbench.evidence.identities import Followed, Identities, Sighting, decode_mask, encode_mask
from reasonav.media.timeline import FPS, Window
from reasonav.media.video import Image
from reasonav.models.detector import Box, Detection, box_area, box_iou, common_area
from reasonav.models.sam2 import Masks, Sam2, Tracker

Mask = NDArray[np.bool_]

# Each further instance takes about a quarter as long as the first.
MOST_INSTANCES = 12
_SEARCH_FRAMES = FPS - 2
# A newcomer is followed back this far, to where it came in.
_LOOK_BACK_FRAMES = 2 * FPS


@dataclass
class TrackedInstance:
    """`masks` are run lengths by frame. `checks` say whether each search saw its label where its mask was."""

    labels: list[str]
    masks: dict[int, str] = field(default_factory=dict)
    checks: list[bool] = field(default_factory=lambda: [True])
    ended: bool = False

    def put(self, index: int, mask: Mask) -> None:
        if counts := encode_mask(mask):
            self.masks[index] = counts


class Follower:
    """After `follow`, `instances` are those with masks, and `crowded` says whether any were left out."""

    def __init__(self, finder: Finder, sam: Sam2, stride: int) -> None:
        self._finder = finder
        self._sam = sam
        self._stride = stride
        self._recent: deque[Image] = deque(maxlen=_LOOK_BACK_FRAMES)
        self._seen: list[tuple[int, Detection]] = []
        self._earlier: list[Sighting] = []
        self._index = 0
        self.crowded = False
        self.instances: list[TrackedInstance] = []

    def follow(self, frames: Iterable[Image]) -> Identities:
        frames = iter(frames)
        self._recent.append(first := next(frames))
        self._shape = first.shape[:2]
        self._tracker = Tracker(self._sam, first)
        searched = 0
        self._search()
        while batch := list(islice(frames, self._stride)):
            self._recent.extend(batch)
            self._advance(batch)
            if self._index - searched >= _SEARCH_FRAMES:
                self._search()
                searched = self._index
        if self._index - searched > FPS // 3:
            self._search()
        self.instances = [one for one in self.instances if one.masks]
        return self._identities()

    def _mask(self, one: TrackedInstance, index: int) -> Mask:
        return decode_mask(one.masks.get(index), *self._shape)

    def _live(self) -> dict[int, TrackedInstance]:
        return {number: one for number, one in enumerate(self.instances) if not one.ended}

    def _end(self, number: int) -> None:
        self.instances[number].ended = True
        self._tracker.end(number)

    def _advance(self, batch: Sequence[Image]) -> None:
        found = self._tracker.advance(batch)
        start = self._index + 1
        self._index += len(batch)
        before = {number: self._mask(one, max(one.masks)) for number, one in self._live().items()}
        jumped = [number for number in before if _has_jumped(number, before, found[-1])]
        for number in jumped:
            self._end(number)
        for index, masks in enumerate(found, start):
            live = self._live()
            for number, one in live.items():
                one.put(index, _without_strays(masks[number], masks[[n for n in live if n != number]]))
        for number in jumped:  # it may still be in view for a while, without a mask
            self._add_sighting(
                self.instances[number].labels[0], before[number], Window(start, self._index + 1)
            )
        for number, one in self._live().items():
            if self._index - max(one.masks) > FPS:
                self._end(number)

    def _search(self) -> None:
        detections = FrameDetections(self._finder, self._recent[-1])
        for number, one in self._live().items():
            if (mask := self._mask(one, self._index)).any():
                one.checks.append(detections.shows(one.labels[0], mask_box(mask)))
                if not any(one.checks[-3:]):
                    self._end(number)
        for found in detections.candidates:
            alike = (
                self._mask(one, self._index) for one in self._live().values() if found.label in one.labels
            )
            if not any(_is_boxed_by(mask, found.box) for mask in alike) and detections.confirms(found):
                self._add(found)
        self._seen += ((self._index, found) for found in (*detections.candidates, *detections.others()))

    def _add(self, found: Detection) -> None:
        if len(self._live()) >= MOST_INSTANCES:
            self.crowded = True
            return
        masks = self._tracker.add([found.box])
        others = list(self._live().values())
        mask = _without_strays(masks[-1], masks[:-1])
        twins = [
            one for one in others if _is_twin(mask, self._mask(one, self._index), found.label in one.labels)
        ]
        self.instances.append(new := TrackedInstance([found.label]))
        if twins or not mask.any():
            self._end(len(self.instances) - 1)
            for one in twins[:1]:
                one.labels += {found.label} - set(one.labels)
            return
        new.put(self._index, mask)
        self._follow_back(new, found.box)

    def _follow_back(self, new: TrackedInstance, box: Box) -> None:
        if not self._index:
            return
        earlier = islice(self._sam.track(reversed(self._recent), [box], self._stride), 1, None)
        index = self._index
        last = self._mask(new, self._index)
        for index, (mask,) in zip(range(self._index - 1, -1, -1), earlier, strict=False):
            others = (
                self._mask(one, index) for one in self.instances if one is not new and index in one.masks
            )
            if not mask.any() or _is_far(mask, last) or any(_share_on(mask, other) > 0.5 for other in others):
                return
            new.put(index, last := mask)
        if index:
            self._add_sighting(new.labels[0], last, Window(0, index))

    def _add_sighting(self, label: str, mask: Mask, frames: Window) -> None:
        self._earlier.append(Sighting(label, 0.5, self._normalised(mask_box(mask)), frames))

    def _normalised(self, box: Box) -> Box:
        left, top, right, bottom = np.divide(box, self._shape[::-1] * 2).round(4).tolist()
        return left, top, right, bottom

    def _sightings(self) -> Iterator[Sighting]:
        """What a search saw and no mask explains may be there from the search before until the one after."""
        for index, found in self._seen:
            masks = [(one, self._mask(one, index)) for one in self.instances if index in one.masks]
            if not any(_explains(mask, found.box, found.label in one.labels) for one, mask in masks):
                frames = Window(index - FPS, index + FPS) & Window(0, self._index + 1)
                yield Sighting(found.label, round(found.score, 2), self._normalised(found.box), frames)

    def _identities(self) -> Identities:
        followed = (
            Followed(
                one.labels[0],
                round(float(np.mean(one.checks)), 2),
                tuple(map(one.masks.get, range(self._index + 1))),
            )
            for one in self.instances
        )
        height, width = self._shape
        sightings = (*self._sightings(), *self._earlier)
        return Identities(width=width, height=height, instances=tuple(followed), sightings=sightings)


def _share_on(mask: Mask, other: Mask) -> float:
    return int(np.count_nonzero(mask & other)) / (int(np.count_nonzero(mask)) or 1)


def _is_twin(mask: Mask, other: Mask, same_label: bool) -> bool:
    """A part of a person is no second person, but a person's `shirt` is an instance of its own."""
    shares = _share_on(mask, other), _share_on(other, mask)
    return max(shares) > 0.6 if same_label else min(shares) > 0.6


def _is_boxed_by(mask: Mask, box: Box) -> bool:
    """Whether the box is one around this instance, however loose. SAM2 would take that for the background."""
    left, top, right, bottom = map(round, box)
    inside = mask[top:bottom, left:right]
    return box_iou(mask_box(mask), box) >= SAME_BOX or (
        inside.mean() > 0.3 and inside.sum() > 0.9 * mask.sum()
    )


def _explains(mask: Mask, box: Box, same_label: bool) -> bool:
    """Whether the box shows this instance or, if it has the same label, a part of it."""
    left, top, right, bottom = map(round, box)
    own = mask_box(mask)
    within = common_area(own, box) > 0.8 * box_area(box) and mask[top:bottom, left:right].mean() > 0.3
    return box_iou(own, box) >= SAME_BOX or (same_label and (bool(within) or _is_boxed_by(mask, box)))


def _is_far(mask: Mask, before: Mask) -> bool:
    """Whether more than its own size, and a good part of the frame, lies between where it was and is."""
    earlier = mask_box(before)
    return box_gap(mask_box(mask), earlier) > max(math.sqrt(box_area(earlier)), 0.15 * mask.shape[1])


def _has_jumped(number: int, before: dict[int, Mask], now: Masks) -> bool:
    """To somewhere far off, or onto an instance that has kept its own place better."""
    if not (mask := now[number]).any():
        return False
    stayed = {n: _share_on(now[n], before[n]) for n in before}
    return _is_far(mask, before[number]) or any(
        _share_on(mask, now[other]) > 0.5 > _share_on(before[number], before[other])
        and stayed[other] > stayed[number]
        for other in before
    )


def _without_strays(mask: Mask, others: Masks) -> Mask:
    """Without specks, and without lesser pieces that lie on another instance."""
    count, pieces = cv2.connectedComponents(mask.astype(np.uint8))
    if count <= 2:
        return mask
    sizes, shared = (
        np.bincount(pieces[among], minlength=count) for among in (mask, mask & others.any(axis=0))
    )
    return ((sizes == sizes.max()) | ((sizes > 0.01 * sizes.max()) & (2 * shared < sizes)))[pieces]
