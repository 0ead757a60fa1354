"""The scorer and its models, as the agent checks with them. None of them makes an edit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol, runtime_checkable

import cv2
import numpy as np

from reasonav.core.errors import MissingExtra
from reasonav.core.text import read_toml
from reasonav.editbench.annotating.appearance import QUESTIONS, on_square
from reasonav.editbench.annotating.speaking import find_speakers, has_two_voices
from reasonav.language.lexicon import PEOPLE, bare, is_a, stems
from reasonav.language.near_misses import OTHER_SOUNDS
from reasonav.media.audio import Samples
from reasonav.media.timeline import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME, runs
from reasonav.media.video import Image
from reasonav.metrics.lip_sync import LEAST_FACE, Mouth, loudness
from reasonav.metrics.which_sound import at_usual_level
from reasonav.models.detector import Box
from reasonav.models.vad import Vad
from reasonav.scoring.changes import changes_of, steadiness_of
from reasonav.scoring.edit import Comparison
from reasonav.scoring.models import WHISPER, ScoringModels, find_models
from reasonav.scoring.output import Output
from reasonav.scoring.task import ScoringTask

_RIVALS = read_toml(Path(__file__).with_name("rivals.toml"))
# Below this log probability a sound is not heard, however little else is.
_FAINT = -3.0
HEARD = -0.55
"""The least lead at which a sound is the one that is named."""


@dataclass(frozen=True)
class Speaking:
    """The face that moves with the voice, or else the `doubt`."""

    face: Box | None = None
    doubt: str | None = None


@runtime_checkable
class Checker(Protocol):
    """A lead is by how much a name suits better than the best of many everyday rivals."""

    def score(self, task: ScoringTask, output: Output) -> Mapping[str, float]:
        """The scorer's metrics."""

    def picture_leads(self, images: Sequence[Image], name: str) -> list[float]:
        """As cosines."""

    def colours(self, image: Image, noun: str) -> list[str]:
        """The two that people would most likely say the thing in this picture has."""

    def sound_leads(self, sounds: Sequence[Samples], name: str) -> list[float] | None:
        """In nats. None if no model knows a sound of this name."""

    def speaker(self, frames: Sequence[Image], voice: Samples) -> Speaking:
        """`frames` are at 25 a second."""


def scored(task: ScoringTask, output: Output, models: ScoringModels) -> Mapping[str, float]:
    compared = Comparison(task, output, models)
    changes = changes_of(compared.task, output)
    return compared.measured(changes, steadiness_of(compared.task, output, changes["video"])).metrics


@dataclass(frozen=True)
class LocalChecker:
    """`spec` is as `--models` takes it. Each model is downloaded when a check first needs it."""

    spec: str
    device: str
    cache: Path

    def _models(self, *roles: str) -> ScoringModels:
        return find_models(self.spec, WHISPER, self.device, self.cache / "embeddings", roles)

    def _with_sound(self) -> ScoringModels | None:
        try:
            models = self._models("sound")
        except MissingExtra:
            return None
        return models if "sound" in models.names else None

    def score(self, task: ScoringTask, output: Output) -> Mapping[str, float]:
        return scored(task, output, self._models())

    def picture_leads(self, images: Sequence[Image], name: str) -> list[float]:
        models = self._models("picture")

        def texts(names: Sequence[str]) -> np.ndarray:
            return models.picture.texts(list(map(_photo, names)))

        seen = models.once("picture", models.picture.images, np.array(list(map(on_square, images))))
        every = [rival for group in _RIVALS["seen"].values() for rival in group]
        own = seen @ texts(list({name: 0, bare(name): 0})).T
        rivals = seen @ texts(every).T
        return (own.max(axis=1) - rivals[:, np.isin(every, _rivals_of(name))].max(axis=1)).tolist()

    def colours(self, image: Image, noun: str) -> list[str]:
        model = self._models("picture").picture
        colours = QUESTIONS["colours"]
        cosines = model.texts([_photo(f"{colour} {noun}") for colour in colours]) @ model.images([image])[0]
        return [colours[index] for index in np.argsort(-cosines)[:2]]

    def sound_leads(self, sounds: Sequence[Samples], name: str) -> list[float] | None:
        if not ((models := self._with_sound()) and models.sound.knows(name)):
            return None
        names = [name, *(other for other in OTHER_SOUNDS if not stems(other) & stems(name))]
        leads = []
        for sound in map(at_usual_level, sounds):
            starts = range(0, max(len(sound) - SAMPLE_RATE // 2, 1), SAMPLE_RATE // 2)
            seconds = [sound[start : start + SAMPLE_RATE] for start in starts]
            own, *others = models.sound.log_probabilities(seconds, names).max(axis=0)
            leads.append(float(own - max(*others, _FAINT)))
        return leads

    def speaker(self, frames: Sequence[Image], voice: Samples) -> Speaking:
        speech = Vad().speech(voice)[SAMPLES_PER_FRAME // 2 :: SAMPLES_PER_FRAME][: len(frames)]
        if not (utterances := runs(speech, bridge=FPS // 5)):
            return Speaking(doubt="nobody speaks")
        if "face" not in (models := self._models("face")).names:
            return Speaking(doubt=f"no face is looked for, as {models.missing['face']}")
        boxes = [box for box in models.face.faces(frames[0]).tolist() if box[3] - box[1] >= LEAST_FACE]
        grays = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames[: len(speech)]]
        mouths = {n: np.array([0, *map(Mouth(box).opening, grays, grays[1:])]) for n, box in enumerate(boxes)}
        level = loudness(voice)[: len(grays)]
        speakers = find_speakers(
            mouths,
            np.pad(level, (0, len(grays) - len(level)), "edge"),
            utterances,
            partial(has_two_voices, voice),
        )
        if speakers.doubt or len(speakers.found) > 1:
            return Speaking(doubt=speakers.doubt or "several people speak in turn")
        return Speaking(boxes[speakers.found[0].number])


def _photo(name: str) -> str:
    return f"this is a photo of a {name}."


def _rivals_of(name: str) -> list[str]:
    """Not those that the name may be another word for: its own words, its kind, or who wears it."""
    groups = dict(_RIVALS["seen"])
    words = stems(name)
    for kind in [kind for kind in groups if stems(kind) & words]:
        del groups[kind]
    if is_a(name, PEOPLE) or is_a(name, frozenset(_RIVALS["worn"])):
        other = [rival for rival, nouns in _RIVALS["unlike"].items() if is_a(name, frozenset(nouns))]
        groups |= {"person": other, "clothes": []} if is_a(name, PEOPLE) else {"person": [], "clothes": []}
    return [rival for group in groups.values() for rival in group if not stems(rival) & words]
