"""What the encoder's three parts are given of a recording: cues to where, when and what."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from reasonav.core.cache import Cache
from reasonav.core.hashing import digest
from reasonav.echoscout.sound.locating import Hearing
from reasonav.echoscout.sound.recording import QUIETEST_PERCENT
from reasonav.echoscout.train.features import BANDS, FRAMES_PER_STEP, Features, binaural_features, onset_bands
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLES_PER_FRAME, Window
from reasonav.metrics.which_sound import at_usual_level
from reasonav.models.tagger import SUFFIX, Tagger
from reasonav.models.weights import short_name
from reasonav.models.whisper import Whisper
from reasonav.scoring.models import parse_spec

Planes = NDArray[np.float32]

# How each plane of the cues to a place changes when left and right are swapped.
_MIRRORED = np.repeat([-1, 1, -1, -1, 1, -1, 1, 1, 1], BANDS)
_NOISE_MARGIN = 2
_WHISPER_STEPS, _WHISPER_GAIN = 4, 4


@dataclass(frozen=True)
class Cues:
    """Version 1 takes out no noise and knows no onsets. A `sound_model` gives the timbre."""

    version: int = 2
    sound_model: str | None = None

    @property
    def widths(self) -> list[int]:
        timbre = sound_model(self.sound_model).width if self.sound_model else 2 * BANDS
        return [3 * BANDS if self.version == 1 else len(_MIRRORED), 2, timbre]

    def __call__(self, samples: Samples) -> Features:
        """(n, 2) samples as (steps, the sum of `widths`)."""
        left, right, cosine, sine = binaural_features(samples).astype(np.float32).swapaxes(0, 1)
        level = (left + right) / 2
        place = [_centred(left - right), cosine, sine]
        if self.version > 1:
            level, place = _above_noise(left, right, cosine, sine, onset_bands(samples))
        loudness = np.log10((10**level).sum(axis=1, keepdims=True))
        loudness -= loudness.max()
        envelope = [np.maximum(1 + loudness / 4, 0), expit(4 * (loudness + 2.5))]
        timbre = [_centred(level), np.abs(_centred(np.diff(level, axis=0, prepend=level[:1])))]
        if self.sound_model:
            timbre = [_embedded(sound_model(self.sound_model), samples)[: len(level)]]
        return np.concatenate([*place, *envelope, *timbre], axis=1).astype(np.float16)


def mirrored(features: Features) -> Features:
    """The cues of the same recording with left and right swapped."""
    swapped = features.copy()
    np.negative(swapped[:, : len(_MIRRORED)], swapped[:, : len(_MIRRORED)], where=_MIRRORED < 0)
    return swapped


def _above_noise(
    left: Planes, right: Planes, cosine: Planes, sine: Planes, onsets: Planes
) -> tuple[Planes, list[Planes]]:
    """The level and the cues to a direction, less the steady background.

    The cues are the ears' differences in level and phase, the same at onsets, and the spectrum, whose shape
    tells front from back and up from down.
    """
    both = 10 ** ((left + right) / 2)
    spectra = np.stack([10**left, 10**right, cosine * both, sine * both])
    pauses = both.sum(axis=1) <= np.percentile(both.sum(axis=1), 2 * QUIETEST_PERCENT)
    noise = np.median(spectra[:, pauses], axis=1, keepdims=True)
    floor = np.sqrt(noise[0] * noise[1])
    powers = np.maximum(spectra[:2] - noise[:2], 0) + noise[:2] / 2
    size = np.sqrt(powers.prod(axis=0))
    trust = size / (size + floor)
    at_onsets = onsets[:2] + 4 * np.median(onsets[:2, pauses].sum(axis=0), axis=0) + 1e-6
    level = np.log10(both + floor)
    place = [
        _centred(np.log10(powers[0] / powers[1])) * trust,
        *((spectra[2:] - noise[2:]) / size * trust).clip(-1, 1),
        _centred(np.log10(at_onsets[0] / at_onsets[1])),
        *onsets[2:] / np.sqrt(at_onsets.prod(axis=0)),
        _centred(level).clip(-3, 3) / 2,
        np.tanh(level - np.log10(2 * floor)),
        np.tanh(np.diff(level, axis=0, prepend=level[:1])),
    ]
    clear = np.maximum(1 - _NOISE_MARGIN * floor / both, 0)
    return np.log10(1 + both * clear**2), place


def sound_model(name: str) -> Tagger | Whisper:
    """A tagger's file, such as the scorer's `yamnet.tflite`, or else a Whisper."""
    if name == Tagger.name:  # REASONAV_MODELS may say where it lies
        own = (parse_spec("auto") or {}).get("sound", name)
        name = own if own.endswith(SUFFIX) else name
    return Tagger(name) if name.endswith(SUFFIX) else Whisper(name)


def _embedded(model: Tagger | Whisper, samples: Samples) -> NDArray[np.float16]:
    """Kept on disk, as every run on a root needs the same."""
    from huggingface_hub import cached_assets_path

    def compute() -> bytes:
        if isinstance(model, Tagger):
            return _labels(model, samples.mean(axis=1)).astype(np.float16).tobytes()
        fine = model.sound_features(samples.mean(axis=1) * _WHISPER_GAIN)
        steps = fine[: len(fine) // _WHISPER_STEPS * _WHISPER_STEPS].reshape(-1, _WHISPER_STEPS, model.width)
        return uniform_filter1d(steps.mean(axis=1), 3, axis=0).astype(np.float16).tobytes()

    key = digest(short_name(model.name), model.revision, hashlib.sha256(samples.tobytes()).hexdigest())
    kept = Cache(cached_assets_path("reasonav", "echoscout", "timbres-1"), bytes).fetch(key, compute)
    return np.frombuffer(kept, np.float16).reshape(-1, model.width)


def _labels(model: Tagger, mono: Samples) -> Planes:
    """Its logit for every label, of the sound that each step lies in."""
    steps = np.zeros((len(mono) // SAMPLES_PER_FRAME // FRAMES_PER_STEP, model.width), np.float32)
    sounds = Hearing(np.column_stack([mono, mono])).sounds() if mono.any() else []
    for sound in reversed(sounds):
        part = at_usual_level(mono[Window(max(sound.onset - 1, 0), sound.offset + 6).samples])
        steps[: sound.offset // FRAMES_PER_STEP + 2] = model.logits(part).mean(axis=0)
    return steps


def _centred(bands: Planes) -> Planes:
    return bands - bands.mean(axis=-1, keepdims=True)
