"""Embeddings of texts, kept on disk. The same few hundred phrases are asked for in every run."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reasonav.core.cache import Cache
from reasonav.core.hashing import digest
from reasonav.models.weights import revision

Embeddings = NDArray[np.float32]


def kept_embeddings(model: str, texts: Sequence[str], embed: Callable[[list[str]], Embeddings]) -> Embeddings:
    """A row for each text. `embed` is given only those that the model has never seen on this machine."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    cache = Cache(Path(HF_ASSETS_CACHE, "reasonav", "texts", revision(model)), bytes)
    found = {text: cache.get(digest(text)) for text in texts}
    missing = [text for text, row in found.items() if row is None]
    for text, row in zip(missing, embed(missing) if missing else (), strict=True):
        found[text] = content = row.astype(np.float32).tobytes()
        with suppress(OSError):  # a cache of models may be read-only
            cache.put(digest(text), content)
    return np.array([np.frombuffer(found[text] or b"", np.float32) for text in texts])
