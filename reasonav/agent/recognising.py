"""Models that say what a thing is. None of them makes an edit, so they can check one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol, runtime_checkable

import cv2
import numpy as np

from reasonav.core.errors import MissingExtra
from reasonav.core.text import read_toml
from reasonav.editbench.annotating.speaking import (
    find_speakers,
    has_two_voices,
)
from reasonav.language.lexicon import PEOPLE, bare, is_a, stems
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLES_PER_FRAME, runs
from reasonav.media.video import Image
from reasonav.metrics import content_match
from reasonav.metrics.lip_sync import LEAST_FACE, Mouth, loudness
from reasonav.metrics.scales import Floats
from reasonav.models.clap import Clap
from reasonav.models.detector import Box, Detector
from reasonav.models.siglip import Siglip
from reasonav.models.vad import Vad
from reasonav.scoring.models import ScoringModels
from reasonav.scoring.moments import DECOYS

_RIVALS = read_toml(Path(__file__).with_name("rivals.toml"))
_SIDE = 224


@dataclass(frozen=True)
class Speaking:
    """The face that moves with the voice, or else the `doubt`."""

    face: Box | None = None
    doubt: str | None = None


@runtime_checkable
class Recogniser(Protocol):
    """A lead is by how much a name suits better than any of a list of everyday rivals, as a cosine."""

    def picture_leads(self, images: Sequence[Image], name: str) -> list[float]: ...

    def picture_match(self, before: Sequence[Image], after: Sequence[Image], text: str, gone: bool) -> float:
        """The scorer's `content_match`."""

    def sound_lead(self, samples: Samples, name: str) -> float | None:
        """None without a model that knows sounds by name."""

    def speaker(self, frames: Sequence[Image], voice: Samples) -> Speaking:
        """`frames` are at 25 a second."""


@dataclass(frozen=True)
class LocalRecogniser:
    picture: Siglip
    sound: Clap
    faces: Detector
    cache: Path

    def _embedder(self, role: str, model: Siglip | Clap) -> ScoringModels:
        return ScoringModels({role: model.name}, {role: model.revision}, cache=self.cache / "embeddings")

    def _images(self, images: Sequence[Image]) -> Floats:
        squares = np.array(
            [cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for image in images]
        )
        return self._embedder("picture", self.picture).once("picture", self.picture.images, squares)

    def _texts(self, *texts: str) -> Floats:
        return self._embedder("picture", self.picture).once("picture", self.picture.texts, texts)

    def picture_leads(self, images: Sequence[Image], name: str) -> list[float]:
        seen = self._images(images)
        every = [rival for group in _RIVALS["seen"].values() for rival in group]
        cosines = seen @ self._texts(*map(_photo, every)).T
        own = seen @ self._texts(*dict.fromkeys(map(_photo, (name, bare(name))))).T
        return (own.max(axis=1) - cosines[:, np.isin(every, _rivals_of(name))].max(axis=1)).tolist()

    def picture_match(self, before: Sequence[Image], after: Sequence[Image], text: str, gone: bool) -> float:
        wanted, decoys = self._texts(text)[0], self._texts(*DECOYS)
        return content_match(self._images(before), self._images(after), wanted, gone=gone, decoys=decoys)

    def sound_lead(self, samples: Samples, name: str) -> float | None:
        if not _loads(self.sound):
            return None
        names = [name, *(rival for rival in _RIVALS["heard"] if not stems(rival) & stems(name))]
        embedder = self._embedder("sound", self.sound)
        texts = embedder.once("sound", self.sound.texts, [f"the sound of {one}" for one in names])
        own, *others = texts @ embedder.once("sound", self.sound.sound, samples)
        return float(own - max(others))

    def speaker(self, frames: Sequence[Image], voice: Samples) -> Speaking:
        speech = Vad().speech(voice)
        if not speech.any():
            return Speaking(doubt="nobody speaks")
        utterances = runs(speech[SAMPLES_PER_FRAME // 2 :: SAMPLES_PER_FRAME][: len(frames)], bridge=5)
        if has_two_voices(voice, utterances):
            return Speaking(doubt="two voices take turns")
        boxes = [box for box in self.faces.faces(frames[0]).tolist() if box[3] - box[1] >= LEAST_FACE]
        if not boxes:
            return Speaking(doubt="no face is large enough to tell who speaks")
        grays = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
        mouths = {
            number: np.array([0, *map(Mouth(box).opening, grays, grays[1:])])
            for number, box in enumerate(boxes)
        }
        chosen = find_speakers(mouths, loudness(voice)[: len(frames)], utterances)
        return Speaking(boxes[chosen.found[0].number] if len(chosen.found) == 1 else None, chosen.doubt)


@cache
def _loads(model: Clap) -> bool:
    try:
        return bool(model.fetch())
    except MissingExtra:
        return False


def _photo(name: str) -> str:
    return f"this is a photo of a {name}."


def _rivals_of(name: str) -> list[str]:
    """Not those that the name may be another word for: its own words, its kind, or who wears it."""
    groups, words = dict(_RIVALS["seen"]), stems(name)
    for kind in [kind for kind in groups if stems(kind) & words]:
        del groups[kind]
    if is_a(name, PEOPLE) or is_a(name, frozenset(_RIVALS["worn"])):
        other = [rival for rival, nouns in _RIVALS["unlike"].items() if is_a(name, frozenset(nouns))]
        groups |= {"person": other, "clothes": []} if is_a(name, PEOPLE) else {"person": [], "clothes": []}
    return [rival for group in groups.values() for rival in group if not stems(rival) & words]
