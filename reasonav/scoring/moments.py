"""What the models see in a few moments of a source and of its output."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from reasonav.media.excerpts import frames_at
from reasonav.media.timeline import Window, to_frame
from reasonav.media.video import Image
from reasonav.metrics.change import length_kept
from reasonav.metrics.constants import CONTENT
from reasonav.metrics.content import Stays, beats_near_misses, content_match, laid_over, patch_likeness
from reasonav.metrics.overlays import inset
from reasonav.metrics.registration import Indices, visible
from reasonav.metrics.scales import Flags, Floats
from reasonav.scoring.models import ScoringModels, rounded_as_cached
from reasonav.scoring.output import OutputPicture
from reasonav.scoring.task import Footage, ScoringTask

_MOMENTS, _SIDE = 4, 640
DECOYS = (
    "a flat patch of solid colour",
    "a silhouette filled with one flat colour",
    "random noise",
    "a pixelated, censored patch",
    "a blurry, low quality image",
    "a distorted image with artifacts",
)
_PLAIN = ("a photo", "a picture", "a scene from a film", "an illustration")
_CAPTIONS = ("a caption written over a photo", "a picture with words written on it")
_INSETS = ("a picture-in-picture inset", "a photo collage", "a sticker pasted on a photo")


class Moments:
    """A few moments of the source, and the same moments of the output laid over them."""

    def __init__(
        self, task: ScoringTask, footage: Footage, picture: OutputPicture, models: ScoringModels
    ) -> None:
        self.models = models
        self.goals = task.goals_of("video")
        registered = picture.registered
        self.speed = registered.speed
        reach = int(registered.frames.max()) + 1
        self.length_kept = length_kept(reach, task.frames)
        frames = _sampled_frames(task, footage, task.frames if self.length_kept == 1 else reach)
        retimed = any(goal.kind == "time" for goal in self.goals)
        nearest = np.abs((registered.shows if retimed else registered.frames) - frames[:, None]).argmin(
            axis=1
        )
        sources = list(frames_at(footage.info, footage.indices[frames], _SIDE))
        moving = any(goal.kind == "camera" for goal in self.goals)
        placement = registered.framing if moving else registered.placement
        like = sources[0][..., 0]
        box = visible(placement, like)
        self.source = np.array(sources)[:, *box]
        self.output = np.ascontiguousarray(picture.laid_over(nearest, sources[0], _SIDE, placement)[:, *box])
        self.masks: Flags | None = None
        if self.goals and footage.cover is not None and footage.cover.any():
            self.masks = np.array(
                [cv2.resize(cover, like.shape[::-1])[box] > 0 for cover in footage.cover[frames]]
            )

    @property
    def stays(self) -> Stays:
        if any(goal.kind in ("camera", "time") for goal in self.goals):
            return "contents"
        if self.masks is not None or not self.goals:
            return "all"
        if any(goal.kind == "background" for goal in self.goals):
            return "foreground"
        return "layout" if any(goal.is_of_all for goal in self.goals) else "most"

    @cached_property
    def patches(self) -> tuple[Floats, Floats]:
        embed = self.models.scene.patches
        return self.models.once("scene", embed, self.source), rounded_as_cached(embed(list(self.output)))

    @property
    def target_patches(self) -> Flags | None:
        """A patch's embedding takes in its neighbours, so those beside the target are left out too."""
        if self.masks is None:
            return None
        size = self.patches[0].shape[2:0:-1]
        covered = (
            cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA) for mask in self.masks
        )
        return np.array([cv2.dilate(cover, np.ones((3, 3), np.uint8)) > 0 for cover in covered])

    @cached_property
    def views(self) -> tuple[Floats, Floats]:
        """Embeddings of the target's surroundings or, without a mask, of all and of where most changed."""
        if self.masks is not None:
            crops = [[_crop_around(mask) for mask in self.masks]]
        else:
            crops = [[np.s_[:, :]] * len(self.source)]
            if self.stays == "most":
                crops.append([self._most_changed()] * len(self.source))
        embed = self.models.picture.images

        def cut(images: Image, boxes: list[tuple[slice, slice]]) -> Image:
            parts = (image[box] for image, box in zip(images, boxes, strict=True))
            return np.array([cv2.resize(part, (384, 384), interpolation=cv2.INTER_LINEAR) for part in parts])

        before = [self.models.once("picture", embed, cut(self.source, boxes)) for boxes in crops]
        after = [embed(list(cut(self.output, boxes))) for boxes in crops]
        return np.array(before), rounded_as_cached(after)

    def _most_changed(self) -> tuple[slice, slice]:
        """One of a fixed set of squares, so that methods share the source's embedding of it."""
        height, width = self.source.shape[1:3]
        unlike = cv2.resize(1 - patch_likeness(*self.patches).mean(axis=0), (width, height))
        side = round(CONTENT.square * min(height, width))
        tops, lefts = (
            np.linspace(0, size - side, 2 * size // side + 1).astype(int) for size in (height, width)
        )
        boxes = (np.s_[top : top + side, left : left + side] for top, left in product(tops, lefts))
        return max(boxes, key=lambda box: np.square(unlike[box]).sum())

    def _texts(self, *texts: str) -> Floats:
        return np.vstack([self.models.once("picture", self.models.picture.texts, [text]) for text in texts])

    def usually(self, measure: Callable[[Image, Image], float]) -> float:
        return float(np.median(list(map(measure, self.source, self.output))))

    def beats(self, text: str, misses: Sequence[str]) -> float:
        return beats_near_misses(*self.views, self._texts(text)[0], self._texts(*misses)) if misses else 1.0

    @cached_property
    def captioned(self) -> float:
        return laid_over(*self.views, self._texts(*_CAPTIONS), self._texts(*_PLAIN))

    @cached_property
    def pasted(self) -> float:
        return max(self.usually(inset), laid_over(*self.views, self._texts(*_INSETS), self._texts(*_PLAIN)))

    def like_text(self, text: str, gone: bool) -> float:
        return content_match(*self.views, self._texts(text)[0], gone=gone, decoys=self._texts(*DECOYS))

    def like_reference(self, image: Image) -> float:
        wanted = self.models.once("picture", self.models.picture.images, [_on_white(image)])[0]
        scale = CONTENT.reference_scale * max(
            1 - float((self.views[0] @ wanted).mean()), CONTENT.reference_distance
        )
        return content_match(*self.views, wanted, decoys=self._texts(*DECOYS), scale=scale)


def _sampled_frames(task: ScoringTask, footage: Footage, reach: int) -> Indices:
    """Evenly spread over the frames in which the edit should show, as far as the output reaches."""
    window = task.window
    for goal in () if task.partial else task.goals_of("video"):
        named = Window(to_frame(goal.start or 0), to_frame(goal.end) if goal.end else task.frames)
        window = window & named if (window & named).length else window
    frames = np.arange(task.frames)[window.frames if task.goals_of("video") else slice(None)]
    frames = frames[frames < reach] if frames[0] < reach else frames
    if footage.cover is not None and (sizes := footage.cover[frames].sum(axis=(1, 2))).any():
        frames = frames[sizes >= np.median(sizes[sizes > 0]) / 2]
    return np.unique(frames[((np.arange(_MOMENTS) + 0.5) * len(frames) / _MOMENTS).astype(int)])


def _crop_around(mask: Flags) -> tuple[slice, slice]:
    """The target's box, with enough around it to tell what it is."""
    left, top, width, height = (
        cv2.boundingRect(mask.view(np.uint8)) if mask.any() else (0, 0, *mask.shape[::-1])
    )
    least = max(width, height) / CONTENT.crop_aspect
    rows, columns = (
        slice(max(round(start + size / 2 - half), 0), round(start + size / 2 + half))
        for start, size in ((top, height), (left, width))
        for half in [max(CONTENT.crop_margin * max(size, least), 24)]
    )
    return rows, columns


def _on_white(image: Image) -> Image:
    """In RGB, on white."""
    if image.ndim == 2:
        return np.dstack([image] * 3)
    alpha = image[..., 3:] / 255 if image.shape[2] == 4 else 1
    return np.rint(image[..., :3] * alpha + 255 * (1 - alpha)).astype(np.uint8)
