"""Meta's Audiobox Aesthetics: how people would rate any sound, from 1 to 10."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from reasonav.core.errors import require_extra
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.loading import Pretrained, torch_device
from reasonav.models.weights import folder_of, loading

_WINDOW = 10 * SAMPLE_RATE


@cache
def _load(name: str, device: str) -> tuple[Any, str]:
    require_extra("models", "rating sound", "torch", "audiobox_aesthetics")
    # The package's own predictor needs torchaudio, and chooses its device itself.
    from audiobox_aesthetics.model.aes import AesMultiOutput

    device = torch_device(device)
    with loading(name), warnings.catch_warnings(action="ignore", category=FutureWarning):
        return AesMultiOutput.from_pretrained(folder_of(name), strict=True).to(device).eval(), device


@dataclass(frozen=True)
class Audiobox(Pretrained):
    name: str = "facebook/audiobox-aesthetics"

    def rate(self, samples: Samples) -> dict[str, float]:
        """Production quality `PQ` and complexity `PC`, content usefulness `CU` and enjoyment `CE`."""
        model, device = _load(self.name, self.device)
        import torch

        parts = [samples[start : start + _WINDOW] for start in range(0, len(samples), _WINDOW)]
        rated = []
        for part in parts:
            wav = torch.from_numpy(np.pad(part, (0, _WINDOW - len(part)))).to(device)[None, None]
            mask = torch.arange(_WINDOW, device=device)[None, None] < len(part)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # about its mask's type
                rated.append(model({"wav": wav, "mask": mask}))
        lengths = list(map(len, parts))
        return {
            axis: float(np.average([r[axis].item() for r in rated], weights=lengths) * to["std"] + to["mean"])
            for axis, to in model.target_transform.items()
        }
