"""Pictures and texts as embeddings in one space, by a model of the SigLIP family."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.media.video import Image
from reasonav.models.loading import Pretrained, loader, processor_of, unit
from reasonav.models.phrases import kept_embeddings

_TOKENS = 64  # it was trained on lower-case texts that were padded to this length
_SCALE = 112  # and learnt to multiply cosines by this

_NEEDS = "matching pictures with texts", "torchvision", "PIL"
_load = loader("AutoModel", "AutoImageProcessor", *_NEEDS, halved="vision_model.encoder.*")


@dataclass(frozen=True)
class Siglip(Pretrained):
    name: str = "google/siglip2-base-patch16-224"

    def images(self, images: Sequence[Image]) -> NDArray[np.float32]:
        """One unit vector for each RGB image."""
        model, processor = _load(self.name, self.device)
        pixels = processor(list(images), input_data_format="channels_last", return_tensors="pt")
        return unit(model.get_image_features(**pixels.to(model.device)).pooler_output)

    def chances(self, pictures: NDArray[np.float32], things: Sequence[str]) -> NDArray[np.float64]:
        """For each embedded picture, how likely each of these things is to be the one that it shows."""
        return scipy.special.softmax(_SCALE * pictures @ _photos(self, tuple(things)).T, axis=-1)

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return kept_embeddings(self.name, [text.lower() for text in texts], self._texts)

    def _texts(self, texts: list[str]) -> NDArray[np.float32]:
        model, _ = _load(self.name, self.device)
        options = {"padding": "max_length", "max_length": _TOKENS, "truncation": True, "return_tensors": "pt"}
        tokens = processor_of("AutoTokenizer", self.name)(texts, **options)
        return unit(model.get_text_features(**tokens.to(model.device)).pooler_output)


@cache
def _photos(model: Siglip, things: tuple[str, ...]) -> NDArray[np.float32]:
    return model.texts([f"this is a photo of {thing}." for thing in things])
