"""Whose voice it is, as an embedding by Resemblyzer's speaker encoder."""

import io
import zipfile
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.loading import Packaged, unit
from reasonav.models.weights import pinned_file

# It was trained on 1.6 s of mel power in 40 bands, 25 ms wide and 10 ms apart, at -30 dB.
_FRAMES, _BANDS, _WIDTH, _HOP, _LEVEL = 160, 40, 400, 160, 10 ** (-30 / 20)
_UNITS, _LAYERS = 256, 3


@cache
def _load() -> tuple[Any, Any]:
    SpeakerEncoder.require()
    with zipfile.ZipFile(pinned_file(SpeakerEncoder.name)) as package:
        weights = io.BytesIO(package.read("resemblyzer/pretrained.pt"))
    import torch
    from transformers.audio_utils import mel_filter_bank

    layers = {
        "lstm": torch.nn.LSTM(_BANDS, _UNITS, _LAYERS, batch_first=True),
        "linear": torch.nn.Linear(_UNITS, _UNITS),
    }
    model = torch.nn.ModuleDict(layers)
    stored = torch.load(weights, "cpu", weights_only=True)["model_state"]
    model.load_state_dict({name: stored[name] for name in model.state_dict()})
    bands = mel_filter_bank(_WIDTH // 2 + 1, _BANDS, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney")
    return model.eval().requires_grad_(False), torch.from_numpy(bands).float()


class SpeakerEncoder(Packaged):
    """Its package is downloaded and not installed, as installing it takes a C compiler."""

    name = "resemblyzer"
    purpose = "comparing voices"
    modules = ("torch", "transformers", "pooch")

    @property
    def revision(self) -> str:
        return "0.1.4"

    def fetch(self) -> int:
        self.require()
        return pinned_file(self.name).stat().st_size

    def embed(self, speech: Samples) -> NDArray[np.float32]:
        """One unit vector, of speech without its pauses. Less than 1.6 s of it is repeated."""
        model, bands = _load()
        import torch

        speech = np.resize(speech * _LEVEL / max(speech.std(), 1e-6), max(len(speech), _FRAMES * _HOP))
        spectra = torch.stft(
            torch.from_numpy(speech).float(),
            _WIDTH,
            _HOP,
            window=torch.hann_window(_WIDTH),
            return_complex=True,
        )
        parts = (spectra.abs().square().T @ bands).unfold(0, _FRAMES, _FRAMES // 4).mT
        _, (hidden, _) = model["lstm"](parts)
        return unit(torch.nn.functional.normalize(model["linear"](hidden[-1]).relu()).mean(dim=0))
