"""What lies behind an object: taken from pictures in which it has moved away, else painted in."""

from itertools import accumulate

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from reasonav.agent.tools.pictures import bounds, gray
from reasonav.media.video import Image

_DONORS, _HELD_FRAMES = 24, 25
_PAINTED_SIDE = 160
# Other pictures are used if they show this share of what is behind an object. Less would only give seams.
_SHOWN = 0.5
# How many other pictures are asked what a place looks like, and the gray levels by which they may differ.
_WITNESSES, _UNLIKE = 7, 10
_SAME_COLOUR, _IN_FRONT = 35, 0.4


def widened(mask: Image, shape: tuple[int, ...], reach: float) -> Image:
    """A small mask at the picture's size, grown by `reach` of its long side."""
    radius = round(reach * max(mask.shape))
    grown = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))
    return cv2.compare(cv2.resize(grown, shape[1::-1], interpolation=cv2.INTER_LINEAR), 127, cv2.CMP_GT)


def softened(mask: Image, frame: Image) -> Image:
    """A small mask as the picture's alpha."""
    return cv2.GaussianBlur(widened(mask, frame.shape, 0), (0, 0), max(frame.shape) / 1000)


def blend(under: Image, over: Image, alpha: Image) -> Image:
    weight = alpha.astype(np.float32) / 255
    return cv2.blendLinear(np.ascontiguousarray(over), np.ascontiguousarray(under), weight, 1 - weight)


def _swept(masks: Image) -> list[Image]:
    """Each mask grown by how fast its outline moves: a quick thing is blurred, and its limbs are lost."""
    steps = np.abs(np.diff([bounds(mask) for mask in masks], axis=0, prepend=[bounds(masks[0])]))
    seen = np.array([mask.any() for mask in masks])
    speeds = uniform_filter1d(steps.max(axis=1) * (seen & np.roll(seen, 1)) / max(masks.shape[1:]), 5)
    near = (masks[max(index - 1, 0) : index + 2].max(axis=0) for index in range(len(masks)))
    return [widened(m, m.shape, np.clip(1.2 * speed, 0, 0.04)) for m, speed in zip(near, speeds, strict=True)]


class Background:
    """The clip without the object. The camera is taken to turn and zoom, but not to travel far.

    Pictures are asked for in order. What had to be painted in is carried on to the next, so it holds still.
    """

    def __init__(self, frames: Image, masks: Image, reach: float) -> None:
        self._frames = frames
        self._masks = _swept(masks)
        self._reach = reach
        self._holes = [widened(mask, mask.shape, 1.5 * reach) for mask in self._masks]
        self._shrink = np.diag([*np.divide(masks.shape[:0:-1], frames.shape[2:0:-1]), 1])
        self._grays = [gray(frame, masks.shape[1:]) for frame in frames]
        moves = (self._camera(index, index - 1) for index in range(1, len(frames)))
        self._to_first = list(accumulate(moves, np.matmul, initial=np.eye(3)))
        self._filled: dict[int, Image] = {}
        self._is_fixed = self._stays_in_place()
        if not self._is_fixed:
            self._masks = [mask | self._moves_with_it(index) for index, mask in enumerate(self._masks)]
            self._holes = [widened(mask, mask.shape, 1.5 * reach) for mask in self._masks]
        self.invented = 0.0
        """The largest share of a picture that had to be painted in."""

    def _stays_in_place(self) -> bool:
        """Whether the object keeps its place. If so, other pictures hardly ever show what is behind it."""
        largest = int(np.count_nonzero(self._holes, axis=(1, 2)).argmax())
        hole = self._holes[largest]
        shown = [
            _fetch(~self._holes[donor], self._between(largest, donor), hole.shape) == 255
            for donor in self._donors(largest)
        ]
        return bool((np.sum(shown, axis=0)[hole > 0] >= 2).mean() < _SHOWN)

    def _moves_with_it(self, index: int) -> Image:
        """Its shadow and what it carries: small things beside it that most other pictures do not show."""
        own, mask = self._grays[index], self._masks[index]
        if not mask.any():
            return mask
        seen, unlike = np.zeros((2, *own.shape), int)
        for donor in self._donors(index)[:_WITNESSES]:
            move = self._between(index, donor)
            is_clear = _fetch(~self._holes[donor], move, own.shape) == 255
            other = _fetch(self._grays[donor], move, own.shape)
            square = np.ones((5, 5), np.uint8)
            beyond = np.maximum(
                cv2.subtract(own, cv2.dilate(other, square)), cv2.subtract(cv2.erode(other, square), own)
            )
            seen += is_clear
            unlike += is_clear & (beyond > _UNLIKE)
        moving = ((unlike >= 2) & (unlike > 0.7 * seen) & (mask == 0)) * np.uint8(255)
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(widened(moving, own.shape, 0.008))
        beside = np.unique(pieces[widened(mask, own.shape, 0.04) > 0])
        carried = [
            piece for piece in beside if piece and stats[piece, cv2.CC_STAT_AREA] < np.count_nonzero(mask)
        ]
        return np.isin(pieces, carried) * np.uint8(255)

    def _between(self, index: int, other: int) -> NDArray[np.float64]:
        """The map from one small picture to another, however far apart."""
        return np.linalg.inv(self._to_first[other]) @ self._to_first[index]

    def _camera(self, source: int, target: int) -> NDArray[np.float64]:
        """The map from one small picture's background to another's."""
        one, other = self._grays[source], self._grays[target]
        points = cv2.goodFeaturesToTrack(one, 200, 0.01, 8, mask=~self._holes[source])
        if points is not None and len(points) >= 12:
            moved, found, _ = cv2.calcOpticalFlowPyrLK(one, other, points, None)
            if (found := found[:, 0] > 0).sum() >= 12:
                move, _ = cv2.estimateAffinePartial2D(points[found], moved[found], ransacReprojThreshold=0.7)
                if move is not None:
                    return np.vstack([move, [0, 0, 1]])
        return np.eye(3)

    def __getitem__(self, index: int) -> Image:
        frame = np.array(self._frames[index])
        if not self._masks[index].any():
            return frame
        soft = max(round(self._reach * max(frame.shape) / 4), 1)
        hole = widened(self._masks[index], frame.shape, self._reach)
        left, top, right, bottom = np.maximum(bounds(hole) + np.array([-4, -4, 4, 4]) * soft, 0)
        area = np.s_[top:bottom, left:right]
        alpha = cv2.blur(cv2.dilate(hole[area], np.ones((2 * soft + 1,) * 2)), (2 * soft + 1,) * 2)
        patch = frame[area].copy()
        missing = alpha > 0
        rim = ~missing
        corner = np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
        shown = (
            []
            if self._is_fixed
            else [(donor, self._frames[donor], ~self._holes[donor]) for donor in self._donors(index)]
        )
        earlier = [(donor, image, np.full_like(self._holes[0], 255)) for donor, image in self._filled.items()]
        for donor, image, usable_there in shown + earlier:
            small = self._between(index, donor) @ self._shrink @ corner
            clear = _fetch(usable_there, small, missing.shape) == 255
            if (usable := clear & missing).any():
                view = _fetch(image, np.linalg.inv(self._shrink) @ small, missing.shape)
                if (shared := clear & rim).any():  # the exposure may have changed
                    view = cv2.add(
                        view,
                        (*np.median(frame[area][shared][::5] - view[shared][::5].astype(float), axis=0), 0),
                    )
                cv2.copyTo(view, usable.astype(np.uint8), patch)
                missing &= ~usable
            if not missing.any():
                break
        is_painted = missing.any()
        if is_painted:
            self.invented = max(self.invented, np.count_nonzero(missing) / frame[..., 0].size)
            patch = _painted(patch, missing)
        frame[area] = blend(frame[area], patch, alpha)
        if is_painted or index - max(self._filled, default=-_HELD_FRAMES) >= _HELD_FRAMES:
            self._filled = {index: frame.copy()}
        return frame

    def _donors(self, index: int) -> list[int]:
        """Pictures that show the most of the hole first, so that it has few seams; then the nearest."""
        step = max(len(self._frames) // _DONORS, 1)
        hole = self._holes[index]
        area = cv2.countNonZero(hole)

        def cost(donor: int) -> float:
            covered = cv2.countNonZero(hole & self._holes[donor]) / area
            return covered + 0.05 * abs(donor - index) / len(self._frames)

        return sorted(range(0, len(self._frames), step), key=cost)


def _fetch(image: Image, to_source: NDArray[np.float64], shape: tuple[int, ...]) -> Image:
    return cv2.warpAffine(image, to_source[:2], shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def _painted(patch: Image, missing: NDArray[np.bool_]) -> Image:
    """Diffusion gives only a blur, so it is done at a small size.

    Where most of the rim has one colour, the rest of it is things in front, which are not spread inwards.
    """
    scale = min(_PAINTED_SIDE / max(missing.shape), 1.0)
    small, hole = (
        cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for image in (patch, missing.astype(np.uint8) * 255)
    )
    rim = (cv2.dilate(hole, np.ones((7, 7), np.uint8)) > 0) & (hole == 0)
    if rim.any():
        unlike = np.abs(small - np.median(small[rim], axis=0)).max(axis=2) > _SAME_COLOUR
        hole = hole | unlike * np.uint8(255) if unlike[rim].mean() < _IN_FRONT else hole
    filled = cv2.inpaint(small, hole, 3, cv2.INPAINT_TELEA)
    depth = np.minimum(cv2.distanceTransform(hole, cv2.DIST_L2, 3) / 6, 1) * 255
    filled = blend(filled, cv2.GaussianBlur(filled, (0, 0), 5), depth)
    return np.where(missing[..., None], cv2.resize(filled, missing.shape[::-1]), patch)
