"""The local models that the agent perceives and speaks with. What they find is cached by content."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from reasonav.agent.clip import Span
from reasonav.core.cache import Cache
from reasonav.core.fields import Text
from reasonav.core.hashing import code_digest, digest
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.media.video import Image
from reasonav.metrics.words import words as spelled
from reasonav.models.aligner import Aligner
from reasonav.models.detector import Box, Detection, Detector
from reasonav.models.loading import Packaged, Pretrained, available
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.sam2 import Sam2
from reasonav.models.tts import Tts
from reasonav.models.vad import CHUNK, Vad, speech_runs
from reasonav.models.whisper import TimedWord, Whisper, passages
from reasonav.scoring.models import DEFAULTS, model_for, parse_spec

_FAINTEST = 0.015
_UNSURE_LANGUAGE = 0.5


class Perception(Protocol):
    """Pictures are RGB, and sound is 16 kHz mono unless a rate is given."""

    def detect(self, image: Image, name: str) -> list[Detection]:
        """Even doubtful instances, the surest first."""

    def segment(self, images: Sequence[Image], box: Box, stride: int = 1) -> Image:
        """A mask of 0 or 255 in each picture, of the object whose box is in the first."""

    def speech(self, samples: Samples) -> list[Span]: ...

    def words(self, samples: Samples, careful: bool) -> list[TimedWord]: ...

    def speak(self, text: str, low: bool, rate: int) -> Samples: ...


@dataclass(frozen=True)
class AgentModels:
    """Hub names or folders. The `[models]` table of a tools file sets these."""

    detector: Text = "google/owlvit-base-patch32"
    """Finds objects by name."""
    segmenter: Text = "facebook/sam2.1-hiera-tiny"
    """Outlines and tracks them."""
    whisper: Text = "openai/whisper-base"
    """Transcribes speech."""
    careful_whisper: Text = "openai/whisper-small"
    """Transcribes where the first is not enough, and for subtitles."""
    aligner: Text = Aligner.name
    """Times each word."""
    low_voice: Text = "en_US-john-medium"
    """The Piper voice that says new words for a low-pitched speaker."""
    high_voice: Text = "en_US-ljspeech-medium"
    """And for a high-pitched one."""
    device: Text = "auto"
    """Where models run, such as `cpu` or `cuda:1`."""
    picture_checker: Text | None = None
    """The scorer's `picture` model."""
    sound_checker: Text | None = None
    """The scorer's `sound` model."""

    @property
    def checkers(self) -> str | None:
        """The scorer's models as `--models` takes them: those of `REASONAV_MODELS`, and the two above."""
        own = {"picture": self.picture_checker, "sound": self.sound_checker}
        chosen = {role: name for role, name in own.items() if name}
        if (usual := parse_spec("auto")) is None and not chosen:
            return None
        return ",".join(f"{role}={name}" for role, name in ((usual or {}) | chosen).items()) or "default"

    def all(self) -> list[Pretrained | Packaged]:
        listeners = Whisper(self.whisper), Whisper(self.careful_whisper), Aligner(self.aligner)
        names = DEFAULTS | (parse_spec(self.checkers) or {}) if self.checkers else {}
        checkers = [model_for(role, name, self.device) for role, name in names.items() if name != "none"]
        return [Detector(self.detector), Sam2(self.segmenter), *listeners, *checkers, Vad(), Rnnoise()]

    def revisions(self) -> list[str | None]:
        """Of those that can be had, so that work without one is done again with it."""
        return [model.revision for model in available(self.all())]


@dataclass(frozen=True)
class LocalPerception:
    models: AgentModels
    cache: Path

    def _cached(self, record: Any, compute: Callable[[], Any], model: Any, *given: object) -> Any:
        arrays = [
            (a.shape, hashlib.sha256(a.tobytes()).hexdigest()) if isinstance(a, np.ndarray) else a
            for a in given
        ]
        key = digest(code_digest("models"), type(model).__name__, model.name, model.revision, arrays)
        return Cache(self.cache / "found", record).fetch(key, compute)

    def detect(self, image: Image, name: str) -> list[Detection]:
        model = Detector(self.models.detector, self.models.device)
        return self._cached(
            list[Detection], lambda: model.detect(image, [name], _FAINTEST), model, image, name
        )

    def segment(self, images: Sequence[Image], box: Box, stride: int = 1) -> Image:
        model = Sam2(self.models.segmenter, self.models.device, fast=True)

        def packed() -> bytes:
            return zlib.compress(np.concatenate([*model.track(images, [box], stride)]).tobytes())

        masks = np.frombuffer(
            zlib.decompress(self._cached(bytes, packed, model, box, stride, *images)), np.uint8
        )
        return masks.reshape(len(images), *images[0].shape[:2]) * np.uint8(255)

    def speech(self, samples: Samples) -> list[Span]:
        model = Vad()
        likely = np.array(
            self._cached(list[float], lambda: model.probabilities(samples).tolist(), model, samples)
        )
        step = CHUNK / SAMPLE_RATE
        whole = Span(0, len(samples) / SAMPLE_RATE)
        return [Span(run.start_frame * step, run.end_frame * step) & whole for run in speech_runs(likely)]

    def words(self, samples: Samples, careful: bool) -> list[TimedWord]:
        model = Whisper(self.models.careful_whisper if careful else self.models.whisper, self.models.device)

        def timed() -> list[TimedWord]:
            # Told that it hears English, Whisper would translate. A few words may leave it unsure.
            language, chance = model.spoken_language(samples)
            if language != "en" and chance >= _UNSURE_LANGUAGE:
                return replace(model, language=language).time_words(samples)
            return _retimed(model.time_words(samples), samples, aligner)

        aligner = Aligner(self.models.aligner, self.models.device)
        return self._cached(list[TimedWord], timed, model, aligner.name, samples)

    def speak(self, text: str, low: bool, rate: int) -> Samples:
        return Tts(self.models.low_voice if low else self.models.high_voice).speak(text, rate)


def _retimed(words: list[TimedWord], samples: Samples, aligner: Aligner) -> list[TimedWord]:
    """Whisper's times may be a syllable off, which is too much to cut by."""
    timed = []
    for part in passages(samples):
        offset = part.start / SAMPLE_RATE
        own = [
            word for word in words if offset <= word.start < part.stop / SAMPLE_RATE and spelled(word.word)
        ]
        times = own and aligner.times(samples[part], [" ".join(spelled(word.word)) for word in own])
        for word, (start, end) in zip(own, times or [], strict=False):
            timed.append(TimedWord(word.word, offset + start, offset + end))
        timed += [] if times else own
    return timed
