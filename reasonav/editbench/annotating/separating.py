"""What gives a clip its stems: the separator of a voice that ships, or a plug-in."""

import inspect
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
import scipy

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.hashing import sha256_file
from reasonav.core.plugins import load_plugin
from reasonav.editbench.annotating.products import StageFiles
from reasonav.media.audio import Samples, decibels, write_wav
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.vad import Vad

__all__ = ["Separator"]

GROUP = "reasonav.separators"
# By how much the voice may be louder than the rest. In a clean clip, the pauses lie `_CLEAN_DB` below it.
_LEAST_DB, _MOST_DB, _MOST_DB_IF_CLEAN, _CLEAN_DB = -7, 12, 1, 18
_NEAR_SPEECH = 6400
_SPEECH_LEFT = 0.04


class Separator(Protocol):
    def __call__(self, mix: Samples, *, label: str, video: Path, mask: Path) -> Samples | None:
        """The sound of the `label` that `mask` shows in `video`, or None if it makes none.

        `mix` is the clip's sound at 16 kHz. The result has its length, and the level that it has in it.
        """


@cache
def _load(name: str) -> Separator:
    return load_plugin(name, GROUP, "separator")


@dataclass(frozen=True)
class Plugin:
    """A separator by name, so that each worker can load it."""

    name: str

    @property
    def revision(self) -> str:
        """Its `revision` attribute, or else a digest of its module's file."""
        separator = _load(self.name)
        if revision := getattr(separator, "revision", None):
            return str(revision)
        if file := getattr(inspect.getmodule(separator), "__file__", None):
            return sha256_file(Path(file))
        raise InputError(f"the separator {self.name!r} has no file; give it a `revision` attribute")

    def __call__(self, mix: Samples, *, label: str, video: Path, mask: Path) -> Samples | None:
        result = _load(self.name)(mix.copy(), label=label, video=video, mask=mask)
        if result is None:
            return None
        target = np.asarray(result, np.float32)
        if target.shape != mix.shape or not np.isfinite(target).all():
            raise ReasonAVError(
                f"the separator {self.name!r} must return {len(mix)} finite samples; "
                f"it gave an array of shape {target.shape}",
                "bad_stem",
            )
        return target


class VoiceSeparator(Rnnoise):
    def __call__(self, mix: Samples, **_: object) -> Samples | None:
        """The voice, unless the rest is too faint or too loud to part from it, or holds speech too.

        Speech in the rest is a second voice, or a part of the first that was missed.
        """
        voice = self.voice(mix)
        ratio = decibels(voice.var()) - decibels((mix - voice).var())
        speech_left = np.mean(Vad().probabilities(mix - voice) > 0.5)
        # RNNoise removes a little even from a clean voice, and that must not pass for a second source.
        speech = Vad().speech(mix)
        pauses = ~scipy.ndimage.maximum_filter1d(speech, _NEAR_SPEECH)
        is_clean = (
            speech.any()
            and pauses.any()
            and decibels(mix[speech].var()) - decibels(mix[pauses].var()) > _CLEAN_DB
        )
        most = _MOST_DB_IF_CLEAN if is_clean else _MOST_DB
        return voice if _LEAST_DB <= ratio <= most and speech_left <= _SPEECH_LEFT else None


def write_stems(target: Samples | None, mix: Samples, corpus: Path, prefix: str) -> StageFiles:
    """The target's stem and the residual's, or neither."""
    if target is None:
        return StageFiles(())
    files = (f"{prefix}.target.wav", f"{prefix}.residual.wav")
    for name, samples in zip(files, (target, mix - target), strict=True):
        write_wav(corpus / name, samples)
    return StageFiles(files)
