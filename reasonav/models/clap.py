"""Sounds and texts as embeddings in one space, by a model of the CLAP family."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.loading import Pretrained, loader, unit

_load = loader("ClapModel", "ClapProcessor", "matching sounds with texts")


@dataclass(frozen=True)
class Clap(Pretrained):
    """The default was trained on general sounds, music and speech, all of which instructions name."""

    name: str = "laion/larger_clap_general"

    def sound(self, samples: Samples) -> NDArray[np.float32]:
        """One unit vector. A long sound is heard in parts, as the processor would crop it at random."""
        model, processor = _load(self.name, self.device)
        extractor = processor.feature_extractor
        resampled = scipy.signal.resample_poly(samples, extractor.sampling_rate, SAMPLE_RATE)
        parts = np.array_split(resampled, ceil(len(resampled) / extractor.nb_max_samples))
        features = extractor(parts, sampling_rate=extractor.sampling_rate, return_tensors="pt")
        features = features.to(device=model.device, dtype=model.dtype)
        return unit(model.get_audio_features(**features).pooler_output.mean(dim=0))

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        model, processor = _load(self.name, self.device)
        tokens = processor.tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        return unit(model.get_text_features(**tokens.to(model.device)).pooler_output)

    def knows(self, name: str) -> bool:
        """It takes any text."""
        return True

    def log_probabilities(self, sounds: Sequence[Samples], names: Sequence[str]) -> NDArray[np.float32]:
        """Indexed `[sound, name]`, among these names and at the temperature that it was trained to."""
        scale = float(_load(self.name, self.device)[0].logit_scale_a.exp())
        texts = self.texts([f"the sound of {name}" for name in names])
        return scipy.special.log_softmax(scale * np.array(list(map(self.sound, sounds))) @ texts.T, axis=1)
