"""Speech from text, by Piper."""

from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.core.errors import InputError, require_extra
from reasonav.media.audio import Samples
from reasonav.media.native import resampled
from reasonav.models.weights import PINNED, loading

_VOICES = "rhasspy/piper-voices"


@cache
def _load(name: str) -> Any:
    require_extra("tts", "speaking", "piper")
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    with loading(name):
        if name.endswith(".onnx") or Path(name).is_file():
            return PiperVoice.load(Path(name))
        if name.count("-") != 2:
            raise InputError(
                f"{name!r} is no Piper voice; give one such as en_US-john-medium, or an .onnx file"
            )
        locale, speaker, quality = name.split("-")
        stem = f"{locale.partition('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
        fetch = partial(hf_hub_download, _VOICES, revision=PINNED[_VOICES])
        return PiperVoice.load(fetch(stem), fetch(f"{stem}.json"))


@dataclass(frozen=True)
class Tts:
    """A voice of `rhasspy/piper-voices` by its name, or an `.onnx` file."""

    name: str = "en_US-ljspeech-medium"

    def speak(self, text: str, rate: int) -> Samples:
        """Mono samples, the same each time. Text with nothing to say gives none."""
        voice = _load(self.name)
        from piper import SynthesisConfig

        chunks = voice.synthesize(text, SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0))
        parts = [resampled(chunk.audio_float_array, chunk.sample_rate, rate) for chunk in chunks]
        return np.concatenate([np.zeros(0, np.float32), *parts])
