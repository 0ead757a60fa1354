"""When the letters of known English words are said, by wav2vec 2.0's forced alignment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.loading import Pretrained, loader
from reasonav.models.whisper import monotonic_path

_STEP_SECONDS = 0.02
# A letter is given one step. Beside a pause, its word sounds for this many seconds before and after it.
_ONSET, _DECAY = 0.12, 0.2

_load = loader("Wav2Vec2ForCTC", "Wav2Vec2Processor", "timing words", halved="wav2vec2.encoder.layers.*")


@dataclass(frozen=True)
class Aligner(Pretrained):
    name: str = "facebook/wav2vec2-base-960h"

    def times(self, samples: Samples, words: Sequence[str]) -> list[tuple[float, float]] | None:
        """Each word's start and end in seconds, or None if the sound is too short for their letters.

        The words are all that is said, with numbers spelled out.
        """
        model, processor = _load(self.name, self.device)
        tokenizer = processor.tokenizer
        inputs = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
        chances = model(inputs.to(model.device)).logits[0].log_softmax(-1).cpu().numpy()
        spellings = [word.upper().replace(" ", tokenizer.word_delimiter_token) for word in words]
        letters = tokenizer.convert_tokens_to_ids(list(tokenizer.word_delimiter_token.join(spellings)))
        if len(letters) > len(chances):
            return None
        peaks = letter_steps(chances[:, letters].T, chances[:, tokenizer.pad_token_id]) * _STEP_SECONDS
        lengths = np.array([len(spelling) for spelling in spellings])
        ends = np.cumsum(lengths + 1) - 2
        first = peaks[ends - lengths + 1]
        last = peaks[ends]
        between = [0, *(last[:-1] + first[1:]) / 2, len(samples) / SAMPLE_RATE]
        starts = np.maximum(first - _ONSET, between[:-1]).round(3)
        stops = np.minimum(last + _DECAY, between[1:]).round(3)
        return list(zip(starts.tolist(), stops.tolist(), strict=True))


def letter_steps(letters: NDArray[np.float32], blank: NDArray[np.float32]) -> NDArray[np.intp]:
    """The step of each letter, from its log probability at every step and that of no letter."""
    owners = monotonic_path(np.maximum(letters, blank))
    is_own = owners == np.arange(len(letters))[:, None]
    return np.where(is_own, letters, -np.inf).argmax(axis=1)
