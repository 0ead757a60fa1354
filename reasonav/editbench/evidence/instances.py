"""The instances of a mask over a span: where each is in every frame, and its pixels."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import cv2
import numpy as np
from msgspec import UNSET
from numpy.typing import NDArray

from reasonav.editbench.evidence.bodies import Bodies
from reasonav.editbench.evidence.identities import Followed, Identities
from reasonav.editbench.evidence.tracking import as_tracked, follow, whole
from reasonav.media.timeline import Window
from reasonav.media.video import Image

# Less than this share of its usual area is a sliver, in which an instance cannot be made out.
_SLIVER = 0.15
_NEAR_POINT = 0.1
_PLAIN = 0.5
# A thing fills about this much of its box. With less than this share of another's area, it is background.
_FILLED, _BYSTANDER = 0.6, 0.15


class Instances:
    """Arrays are indexed `[instance, frame]`. Places are in 0..1 of the frame's width and height."""

    def __init__(
        self,
        frames: Sequence[Bodies],
        identities: Identities | None = None,
        only: Sequence[int] | None = None,
    ) -> None:
        trails = as_tracked(frames) if identities else dict(enumerate(follow(frames)))
        self.numbers = list(trails) if only is None else [list(trails)[index] for index in only]
        """The tracker's number for each instance, where there are `identities`."""
        self._frames = frames
        self._identities = identities
        self._trails = [trails[n] for n in self.numbers]
        self.identified = identities is not None
        self.score = [identities.instances[n].score if identities else 1.0 for n in self.numbers]
        self.followed = [identities.instances[n] for n in self.numbers] if identities else []
        self.recognisable = [1.0 if one.recognisable is UNSET else one.recognisable for one in self.followed]
        self.recognisable = self.recognisable or [1.0] * len(self.numbers)
        height, width = frames[0].labels.shape
        self.aspect = width / height
        shape = (len(self._trails), len(frames))
        self.area = np.zeros(shape)
        self.centre = np.zeros((*shape, 2))
        self.box = np.zeros((*shape, 4))
        self.apart = np.zeros(shape, bool)
        """Where the instance is in view and touches no other."""
        owners = Counter((t, index) for trail in self._trails for t in trail for index in trail[t])
        for number, trail in enumerate(self._trails):
            for t in trail:
                body = whole(trail, t, frames)
                self.area[number, t] = body.area / (width * height)
                self.centre[number, t] = (body.x + 0.5) / width, (body.y + 0.5) / height
                self.box[number, t] = np.divide(body.box, (width, height, width, height))
                self.apart[number, t] = all(owners[t, index] == 1 for index in trail[t])
        self.usual_area = np.array([np.median(area[area > 0]) for area in self.area])
        self.shows = self.area > _SLIVER * self.usual_area[:, None]
        self.apart &= self.shows
        boxes = np.zeros((max(len(frame.unfollowed) for frame in frames), len(frames), 4))
        for t, frame in enumerate(frames):
            boxes[: len(frame.unfollowed), t] = np.reshape(frame.unfollowed, (-1, 4))
        self.unfollowed_centre = (boxes[..., :2] + boxes[..., 2:]) / 2
        self.unfollowed = _FILLED * np.prod(boxes[..., 2:] - boxes[..., :2], axis=2)
        """The likely area of each sighting of the instances' kind that has no mask; 0 where there is none."""

    def __len__(self) -> int:
        return len(self._trails)

    def only(self, numbers: Sequence[int]) -> "Instances":
        """As if the others had never been found."""
        return Instances(self._frames, self._identities, numbers)

    def unfollowed_area(self, window: Window) -> float:
        return float(self.unfollowed[:, window.frames].max(initial=0))

    def is_cut_off(self, number: int) -> bool:
        """Whether it mostly reaches a side of the frame, so that little of it may show."""
        left, _, right, _ = self.box[number, self.shows[number]].T
        return bool(np.mean((left <= 0.005) | (right >= 0.995)) > 0.5)

    def counted(self, number: int, share: float = _BYSTANDER) -> NDArray[np.bool_]:
        """The frames in which nothing without a mask could be counted with this instance, or taken for it."""
        return self.unfollowed.max(axis=0, initial=0) <= share * self.area[number]

    def is_bystander(self, other: int, number: int) -> NDArray[np.bool_]:
        """The frames in which `other` is too small beside this instance to be taken for it."""
        return self.area[other] <= _BYSTANDER * self.area[number]

    def landmarks(self) -> Iterator[tuple[Followed, NDArray[np.float64]]]:
        """Each instance of another label that is the only one of it, with its centres; NaN where unseen."""
        if not (known := self._identities):
            return
        labels = Counter(one.label for one in known.instances) + Counter(one.label for one in known.sightings)
        for number, one in enumerate(known.instances):
            if number not in self.numbers and labels[one.label] == 1 and (one.recognisable or 0) >= _PLAIN:
                boxes = np.array([frame.outside.get(number, (np.nan,) * 4) for frame in self._frames])
                yield one, (boxes[:, :2] + boxes[:, 2:]) / 2

    def at(self, x: float, y: float) -> list[int]:
        """The instances that are ever at this point, earliest first; else one that comes near it."""
        point = np.array([x, y])
        outside = np.maximum(np.maximum(self.box[..., :2] - point, point - self.box[..., 2:]), 0)
        distance = np.where(self.apart, np.linalg.norm(outside, axis=2), np.inf)
        height, width = self._frames[0].labels.shape
        cell = int(np.clip(y * height, 0, height - 1)), int(np.clip(x * width, 0, width - 1))
        hits = [
            number
            for t, number in np.argwhere(distance.T == 0).tolist()
            if int(self._frames[t].labels[cell]) - 1 in self._trails[number][t]
        ]
        if hits or not len(self) or distance.min() > _NEAR_POINT:
            return list(dict.fromkeys(hits))
        return [int(distance.min(axis=1).argmin())]

    def occupied(self) -> NDArray[np.bool_]:
        """The cells that the mask, or anything else that is known of, ever covers."""
        return np.any(
            [frame.labels if frame.taken is None else frame.taken for frame in self._frames], axis=0
        )

    def pixels(self, numbers: Collection[int], t: int, mask: Image) -> Image:
        """That part of the frame's `mask` which belongs to these instances."""
        labels = self._frames[t].labels
        own = {index for number in numbers for index in self._trails[number].get(t, ())}
        rivals = [
            n for n, trail in enumerate(self._trails) if n not in numbers and own & set(trail.get(t, ()))
        ]
        if len(own) == len(self._frames[t].bodies) and not rivals and (own or not self.identified):
            return mask
        table = np.zeros(256, np.uint8)
        table[[index + 1 for index in own]] = 255
        cells = cv2.LUT(labels, table)
        if rivals:  # where instances touch, each pixel goes to the one whose path passes nearest
            cells[np.isin(self._nearest(sorted([*numbers, *rivals]), t), rivals)] = 0
        return mask & cv2.resize(cells, mask.shape[::-1], interpolation=cv2.INTER_NEAREST)

    def _nearest(self, numbers: Sequence[int], t: int) -> NDArray[np.intp]:
        """For each cell, which of these instances; of equals, the first."""
        height, width = self._frames[t].labels.shape
        rows, columns = np.mgrid[:height, :width]
        distances = []
        for number in numbers:
            known = np.flatnonzero(self.apart[number] if self.apart[number].any() else self.shows[number])
            x, y = (np.interp(t, known, self.centre[number, known, axis]) for axis in (0, 1))
            distances.append(np.hypot(columns - x * width, rows - y * height))
        return np.take(numbers, np.argmin(distances, axis=0))
