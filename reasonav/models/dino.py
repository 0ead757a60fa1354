"""What a picture shows, as DINOv2 embeddings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.media.video import Image
from reasonav.models.loading import Pretrained, loader, unit

# The cosines of `reasonav.metrics.scene_kept` were set for this model's patches.
PATCH_MODEL = "facebook/dinov2-small"
_PATCHES = 160

_load = loader(
    "AutoModel", "AutoImageProcessor", "embedding pictures", "torchvision", "PIL", halved="encoder.*"
)


@dataclass(frozen=True)
class Dino(Pretrained):
    name: str = "facebook/dinov2-base"

    def embed(self, images: Iterable[Image]) -> NDArray[np.float32]:
        """The `features` at unit length."""
        features = self.features(images)
        return features / np.linalg.norm(features, axis=1, keepdims=True)

    def features(self, images: Iterable[Image]) -> NDArray[np.float32]:
        """The class token of each RGB image."""
        model, processor = _load(self.name, self.device)
        inputs = (processor(images=image, return_tensors="pt").to(model.device) for image in images)
        return np.stack([model(**pixels).last_hidden_state[0, 0].cpu().numpy() for pixels in inputs])

    def patches(self, images: Sequence[Image]) -> NDArray[np.float32]:
        """About 160 unit vectors that cover each RGB image, indexed `[image, row, column, dimension]`."""
        model, processor = _load(self.name, self.device)
        height, width = images[0].shape[:2]
        rows, columns = (
            max(round((_PATCHES * a / b) ** 0.5), 2) for a, b in ((height, width), (width, height))
        )
        size = columns * model.config.patch_size, rows * model.config.patch_size
        sized = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
        pixels = processor(images=sized, do_resize=False, do_center_crop=False, return_tensors="pt")
        tokens = model(**pixels.to(model.device)).last_hidden_state[:, -rows * columns :]
        return unit(tokens).reshape(len(images), rows, columns, -1)
