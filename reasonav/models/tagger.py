"""A sound tagger such as YAMNet, as a model that puts sounds and texts in one space.

A sound is the mean of its labels' sentence embeddings, weighted by how surely each is heard.
"""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MissingModel
from reasonav.media.audio import Samples
from reasonav.models.loading import Pretrained, loader, require_models, unit
from reasonav.models.weights import weight_bytes

SUFFIX = ".tflite"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_load_sentences = loader("AutoModel", "AutoTokenizer", "matching a tagger's labels with texts")


@cache
def _load(name: str) -> tuple[Any, list[str]]:
    """The file is also a zip that holds its labels."""
    require_models("tagging sounds", "ai_edge_litert")
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    try:
        with zipfile.ZipFile(name) as archive:
            labels = archive.read(archive.namelist()[0]).decode().splitlines()
        # The default delegate announces itself on the terminal.
        model = Interpreter(
            name, experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        )
    except (OSError, ValueError, IndexError, zipfile.BadZipFile) as error:
        raise MissingModel(f"{name}: the model cannot be loaded as a tagger with labels: {error}") from error
    model.allocate_tensors()
    return model, labels


@dataclass(frozen=True)
class Tagger(Pretrained):
    """`name` is the path of its file."""

    @property
    def revision(self) -> str:
        _load(self.name)
        return super().revision

    def fetch(self) -> int:
        return Path(self.name).stat().st_size + weight_bytes(SENTENCE_MODEL)

    def probabilities(self, samples: Samples) -> NDArray[np.float32]:
        """Indexed `[window, label]`, for windows that overlap by half."""
        model, _ = _load(self.name)
        (given,), (found, *_) = model.get_input_details(), model.get_output_details()
        length = int(given["shape"][-1])
        padded, rows = np.pad(samples.astype(np.float32), (0, length)), []
        for start in range(0, max(len(samples) - length // 2, 1), length // 2):
            model.set_tensor(given["index"], padded[start : start + length].reshape(given["shape"]))
            model.invoke()
            rows.append(model.get_tensor(found["index"]).ravel())
        return np.array(rows)

    def sound(self, samples: Samples) -> NDArray[np.float32]:
        mean = self.probabilities(samples).max(axis=0) @ _labels(self)
        return np.asarray(mean / max(np.linalg.norm(mean), 1e-12), np.float32)

    def texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        model, tokenizer = _load_sentences(SENTENCE_MODEL, self.device)
        named = [text.removeprefix("the sound of ") for text in texts]
        tokens = tokenizer(named, padding=True, truncation=True, return_tensors="pt").to(model.device)
        return unit((model(**tokens).last_hidden_state * tokens.attention_mask[..., None]).sum(dim=1))


@cache
def _labels(tagger: Tagger) -> NDArray[np.float32]:
    """Without what all of them share, which would tell no sound from another."""
    labels = tagger.texts(_load(tagger.name)[1])
    return labels - labels.mean(axis=0)
