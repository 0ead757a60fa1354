"""A sound tagger such as YAMNet, which is asked for a sound by its name.

A name stands for the labels that mean most nearly the same, to a model of sentences.
"""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.core.errors import MissingModel
from reasonav.media.audio import Samples
from reasonav.models.loading import Pretrained, loader, require_models, unit
from reasonav.models.phrases import kept_embeddings
from reasonav.models.weights import PINNED_FILES, pinned_file, weight_bytes

SUFFIX = ".tflite"
SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Of the cosines of a name and a label: the least for one that it knows, and the softmax's temperature.
_KNOWN, _TEMPERATURE = 0.5, 0.05
# The tagger tells nothing by a probability below this.
_LEAST = 1e-4
_load_sentences = loader("AutoModel", "AutoTokenizer", "matching a tagger's labels with texts")


class _Network:
    """Its file is also a zip that holds its labels."""

    def __init__(self, file: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter, OpResolverType

        with zipfile.ZipFile(file) as archive:
            self.labels = tuple(archive.read(archive.namelist()[0]).decode().splitlines())
        # The default delegate announces itself on the terminal.
        self._model = Interpreter(
            str(file),
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
            experimental_preserve_all_tensors=True,
        )
        self._model.allocate_tensors()
        (self._input,) = self._model.get_input_details()
        self.length = int(self._input["shape"][-1])
        # The output rounds whatever is less likely than 1 in 256 to nothing, so the logits are read.
        tensors = self._model.get_tensor_details()
        at = next(n for n, one in enumerate(tensors) if tuple(one["shape"]) == (1, len(self.labels)))
        self.logits = tensors[at]
        # The last layer's input is the last tensor before it that has one row, as no weights have.
        self.embedding = next(
            one for one in tensors[at - 1 :: -1] if len(one["shape"]) > 1 and one["shape"][0] == 1
        )

    def read(self, sound: Samples, tensor: Any, steps: int) -> NDArray[np.float64]:
        """The tensor for each window. They start this many `steps` to a window."""
        padded = np.pad(sound.astype(np.float32), (0, max(self.length - len(sound), 0)))
        rows = []
        scale, zero = tensor["quantization"]
        for window in np.lib.stride_tricks.sliding_window_view(padded, self.length)[:: self.length // steps]:
            self._model.set_tensor(self._input["index"], window.reshape(self._input["shape"]))
            self._model.invoke()
            rows.append(self._model.get_tensor(tensor["index"]).ravel().astype(float))
        return (np.array(rows) - zero) * (scale or 1)


@cache
def _load(file: Path) -> _Network:
    require_models("tagging sounds", "ai_edge_litert")
    try:
        return _Network(file)
    except (OSError, ValueError, IndexError, StopIteration, zipfile.BadZipFile) as error:
        raise MissingModel(f"{file}: the model cannot be loaded as a tagger with labels: {error}") from error


@dataclass(frozen=True)
class Tagger(Pretrained):
    """`name` is the path of its file. The default is downloaded if there is no such file."""

    name: str = "yamnet.tflite"

    @property
    def _is_pinned(self) -> bool:
        return self.name in PINNED_FILES and not Path(self.name).exists()

    @property
    def _file(self) -> Path:
        return pinned_file(self.name) if self._is_pinned else Path(self.name)

    @property
    def revision(self) -> str:
        if self._is_pinned:
            return PINNED_FILES[self.name][1]
        _load(self._file)
        return super().revision

    def fetch(self) -> int:
        _load(file := self._file)
        return file.stat().st_size + weight_bytes(SENTENCE_MODEL)

    def knows(self, name: str) -> bool:
        return bool(self._cosines([name]).max() >= _KNOWN)

    def log_probabilities(self, sounds: Sequence[Samples], names: Sequence[str]) -> NDArray[Any]:
        """Indexed `[sound, name]`. A label's probability is its mean over windows a quarter apart."""
        network = _load(self._file)
        heard = [scipy.special.expit(network.read(sound, network.logits, 4)).mean(axis=0) for sound in sounds]
        weights = scipy.special.softmax(self._cosines(names) / _TEMPERATURE, axis=1)
        return np.log(np.add(heard, _LEAST)) @ weights.T

    @property
    def width(self) -> int:
        return len(_load(self._file).labels)

    def logits(self, sound: Samples) -> NDArray[np.float64]:
        """Indexed `[window, label]`, for windows that overlap by half."""
        network = _load(self._file)
        return network.read(sound, network.logits, 2)

    def features(self, sound: Samples) -> NDArray[np.float64]:
        """What its last layer is given, for windows that overlap by half."""
        network = _load(self._file)
        return network.read(sound, network.embedding, 2)

    def _cosines(self, names: Sequence[str]) -> NDArray[np.float32]:
        """Indexed `[name, label]`. A caller's names after the first seldom change."""
        parts = (_sentences(tuple(part), self.device) for part in (names[:1], names[1:]) if part)
        return np.vstack(list(parts)) @ _sentences(_load(self._file).labels, self.device).T


@lru_cache(64)
def _sentences(texts: tuple[str, ...], device: str) -> NDArray[np.float32]:
    return kept_embeddings(SENTENCE_MODEL, texts, partial(_embed_sentences, device))


def _embed_sentences(device: str, texts: list[str]) -> NDArray[np.float32]:
    model, tokenizer = _load_sentences(SENTENCE_MODEL, device)
    tokens = tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(model.device)
    return unit((model(**tokens).last_hidden_state * tokens.attention_mask[..., None]).sum(dim=1))
