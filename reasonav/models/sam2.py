"""Masks of the objects in boxes, in one picture or through many, by SAM2."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import InputError
from reasonav.media.video import Image
from reasonav.models.detector import Box
from reasonav.models.flow import SIDE, Keyframe, Logits, carry
from reasonav.models.loading import Pretrained, load, require_models
from reasonav.models.weights import folder_of, loading

Masks = NDArray[np.bool_]
"""One mask for each object, as (objects, height, width)."""

# Logits are cut off here, so that an absent object (-1024) does not outweigh a present one in a blend.
_SURE = 16.0
# If `fast`, it recalls an object's first frame and its last two, not its last six.
_FAST_MEMORIES = 3
# Where flow from before and flow from after agree on less of an object than this, the model is asked.
_AGREED = 0.8


@cache
def _load(name: str, device: str, size: int, fast: bool) -> tuple[Any, Any]:
    require_models("tracking objects", "torchvision", "PIL")
    from transformers import Sam2VideoConfig, Sam2VideoModel, Sam2VideoProcessor

    with loading(name):
        config = Sam2VideoConfig.from_pretrained(folder_of(name))
        processor = Sam2VideoProcessor.from_pretrained(folder_of(name))
    config.image_size = config.prompt_encoder_config.image_size = processor.target_size = size
    config.vision_config.backbone_feature_sizes = [[size // step] * 2 for step in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [size // 16] * 2
    model = load(Sam2VideoModel, name, device, halved="*" if fast else None, config=config)
    if fast:
        model.num_maskmem = _FAST_MEMORIES
    return model, processor


@dataclass(frozen=True)
class Sam2(Pretrained):
    """Pictures are RGB. The model sees them at `size` pixels square; it was trained at 1024."""

    name: str = "facebook/sam2.1-hiera-tiny"
    size: int = 512
    fast: bool = False

    def __post_init__(self) -> None:
        if self.size < 256 or self.size % 256:
            raise InputError(f"SAM2's working size must be a multiple of 256, not {self.size}")

    def track(self, frames: Iterable[Image], boxes: Sequence[Box], stride: int = 1) -> Iterator[Masks]:
        """The masks in every frame of the objects whose `boxes` are in the first, as `Tracker` finds them."""
        if stride < 1:
            raise InputError(f"the stride must be at least 1, not {stride}")
        frames = iter(frames)
        for first in islice(frames, 1):
            tracker = Tracker(self, first)
            yield tracker.add(boxes)
            while batch := list(islice(frames, stride)):
                yield from tracker.advance(batch)


class Tracker:
    """Follows objects from a first frame. They are numbered as they are added, and an ended one is empty."""

    def __init__(self, sam: Sam2, first: Image) -> None:
        self._session = _Session(sam)
        self._ended = set[int]()
        self._session.show(first)
        self._key = Keyframe(first, np.empty((0, *SIDE), np.float32))

    def add(self, boxes: Sequence[Box]) -> Masks:
        """Every object in the present frame, with these added."""
        if boxes:
            added = [self._session.add(box) for box in boxes]
            self._key = Keyframe(self._key.frame, np.stack([*self._key.logits, *added]))
        return _masks(self._key)

    def end(self, number: int) -> None:
        self._ended.add(number)
        self._key.logits[number] = -_SURE

    def advance(self, frames: Sequence[Image]) -> list[Masks]:
        """The masks in the next frames. The model sees the last, and any other in which flow is unsure."""
        before = self._key
        logits = np.full_like(self._key.logits, -_SURE)
        self._session.show(frames[-1])
        for number in sorted(set(range(len(logits))) - self._ended):
            logits[number] = self._session.find(number)
        self._key = Keyframe(frames[-1], logits)
        return [_masks(key) for key in (*self._between(before, frames[:-1], self._key, ask=True), self._key)]

    def _between(
        self, before: Keyframe, frames: Sequence[Image], after: Keyframe, ask: bool
    ) -> list[Keyframe]:
        if not frames:
            return []
        middle = len(frames) // 2
        logits, agreement = carry(before, frames[middle], after, (middle + 1) / (len(frames) + 1))
        if ask and (unsure := np.flatnonzero(agreement < _AGREED).tolist()):
            logits[unsure] = self._session.glance(frames[middle], unsure)
        key = Keyframe(frames[middle], logits)
        return [
            *self._between(before, frames[:middle], key, ask=False),
            key,
            *self._between(key, frames[middle + 1 :], after, ask=False),
        ]


class _Session:
    """SAM2's memory of each object. A picture is encoded once for all, and only if one is looked for."""

    def __init__(self, sam: Sam2) -> None:
        self._sam = sam
        self._step = -1
        self._states: list[Any] = []

    def show(self, frame: Image) -> None:
        self._step = self._step + 1
        self._frame = frame
        self._picture = _Picture(self._sam, frame)

    def add(self, box: Box) -> Logits:
        model, processor = self._picture.network
        state = processor.init_video_session(inference_device=model.device)
        processor.add_inputs_to_inference_session(
            state, self._step, [0], input_boxes=[[list(map(float, box))]], original_size=self._frame.shape[:2]
        )
        self._states.append(state)
        return self._picture.find(state, self._step)

    def find(self, number: int) -> Logits:
        """It forgets what the model no longer reads, so that it does not grow."""
        state = self._states[number]
        model, _ = self._picture.network
        _memories(state).pop(self._step - model.config.max_object_pointers_in_encoder, None)
        return self._picture.find(state, self._step)

    def glance(self, frame: Image, numbers: Collection[int]) -> list[Logits]:
        """These objects in an earlier frame, which is not remembered."""
        picture = _Picture(self._sam, frame)
        states = [self._states[number] for number in numbers]
        found = [picture.find(state, self._step + 1, run_mem_encoder=False) for state in states]
        for state in states:
            del _memories(state)[self._step + 1]
        return found


def _memories(state: Any) -> dict[int, Any]:
    return state.output_dict_per_obj[0]["non_cond_frame_outputs"]


class _Picture:
    """A frame and its encoding, which the objects' states share."""

    def __init__(self, sam: Sam2, frame: Image) -> None:
        self._sam = sam
        self._frame = frame
        self._pixels = self._encoding = None

    @property
    def network(self) -> tuple[Any, Any]:
        return _load(self._sam.name, self._sam.device, self._sam.size, self._sam.fast)

    def find(self, state: Any, step: int, **options: bool) -> Logits:
        model, processor = self.network
        if self._pixels is None:
            size = {"height": self._sam.size, "width": self._sam.size}
            self._pixels = processor.image_processor(
                self._frame, size=size, return_tensors="pt"
            ).pixel_values[0]
        else:
            state.cache.cache_vision_features(step, self._encoding)
        output = model(state, step, self._pixels, **options)
        self._encoding = state.cache.get_vision_features(step)
        state.processed_frames = None
        state.cache.clear_all()
        return cv2.resize(output.pred_masks[0, 0].clamp(-_SURE, _SURE).float().cpu().numpy(), SIDE)


def _masks(key: Keyframe) -> Masks:
    height, width = key.frame.shape[:2]
    masks = [cv2.resize(plane, (width, height)) > 0 for plane in key.logits]
    return np.array(masks, bool).reshape(-1, height, width)
