"""Whisper: whether there is speech, what is said, and when."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.core.errors import MissingExtra
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.loading import Pretrained, loader
from reasonav.models.vad import Vad

_MAX_SAMPLES = 30 * SAMPLE_RATE  # what Whisper takes at once
_SHORTEST = 2 * SAMPLE_RATE
_STEP = 320  # samples to each of the encoder's positions
_TOKENS_A_SECOND = 12
_LEAD_STEPS = 3  # the decoder turns to a word this much before it is said
_LOOP_COMPRESSION = 2.4
_SOUND_LAYERS = 2

# Not in bfloat16: a small change may turn one word into another, and so a score into its opposite.
_load = loader("WhisperForConditionalGeneration", "WhisperProcessor", "Whisper")


@dataclass(frozen=True)
class TimedWord:
    word: str
    start: float
    end: float


@dataclass(frozen=True)
class Whisper(Pretrained):
    """Samples are 16 kHz mono, of any length. Without a `language`, Whisper guesses it."""

    name: str = "openai/whisper-base"
    language: str | None = "en"

    def no_speech(self, samples: Samples) -> float:
        """The posterior of the no-speech token; of a long sound, the least of its passages'."""
        model, _ = _load(self.name, self.device)
        # Tokenizers name this token differently, and give end-of-text for a name they lack.
        token = model.generation_config.no_timestamps_token_id - 1
        return min(float(self._first_logits(samples[part]).softmax(-1)[token]) for part in passages(samples))

    def spoken_language(self, samples: Samples) -> tuple[str, float]:
        """The likeliest language of the first passage, such as `de`, and its probability."""
        model, _ = _load(self.name, self.device)
        if not model.generation_config.is_multilingual:
            return "en", 1.0
        names, tokens = zip(*model.generation_config.lang_to_id.items(), strict=True)
        chances = self._first_logits(samples[next(passages(samples))])[list(tokens)].softmax(-1)
        return names[int(chances.argmax())].strip("<|>"), float(chances.max())

    @property
    def width(self) -> int:
        return int(_load(self.name, self.device)[0].config.d_model)

    def sound_features(self, samples: Samples) -> NDArray[np.float32]:
        """`width` numbers for every 20 ms of whole seconds, which tell kinds of sound apart.

        Later layers keep less of what is not speech, and a longer context mixes one sound with the next.
        """
        model, processor = _load(self.name, self.device)
        from torch.nn.functional import gelu

        encoder = model.get_encoder()
        seconds = np.pad(samples, (0, -len(samples) % SAMPLE_RATE))
        (mel,) = processor(
            seconds, sampling_rate=SAMPLE_RATE, padding="do_not_pad", truncation=False, return_tensors="pt"
        ).input_features
        chunks = mel.to(model.device).unflatten(1, (len(seconds) // SAMPLE_RATE, -1)).transpose(0, 1)
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(chunks)))).mT
        hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
        for layer in encoder.layers[:_SOUND_LAYERS]:
            hidden = output[0] if isinstance(output := layer(hidden, None), tuple) else output
        return hidden.flatten(0, 1).cpu().numpy()

    def _first_logits(self, samples: Samples) -> Any:
        model, _ = _load(self.name, self.device)
        import torch

        start = torch.tensor([[model.config.decoder_start_token_id]], device=model.device)
        return model(encoder_outputs=self._encode(samples), decoder_input_ids=start).logits[0, 0]

    def transcribe(self, samples: Samples, language: str | None = None) -> str:
        """What Whisper hears. It may hear words where nobody speaks: ask `Vad` first."""
        _, processor = _load(self.name, self.device)
        whisper = replace(self, language=language or self.language)
        readings = (reading for part in passages(samples) for reading in whisper._read(samples, part))
        texts = (processor.decode(tokens, skip_special_tokens=True) for _, _, tokens in readings)
        return " ".join(" ".join(texts).split())

    def time_words(self, samples: Samples) -> list[TimedWord]:
        """The words in order, timed in seconds, and only where `Vad` hears speech."""
        speech = Vad().speech(samples)
        words = list[TimedWord]()
        for passage in passages(samples):
            for part, encoded, tokens in self._read(samples, passage) if speech[passage].any() else ():
                voiced = np.flatnonzero(speech[part][_STEP // 2 :: _STEP])
                words += self._align(encoded, tokens, voiced, part.start / SAMPLE_RATE)
        return words

    def align(self, samples: Samples, cues: Sequence[tuple[str, slice]]) -> list[TimedWord]:
        """Time the words of texts that are known to be said in these parts, of at most 30 s each."""
        _, processor = _load(self.name, self.device)
        tokenizer = processor.tokenizer
        speech = Vad().speech(samples)
        words = list[TimedWord]()
        language = self.spoken_language(samples)[0]
        prompt = ["<|startoftranscript|>", f"<|{language}|>", "<|transcribe|>", "<|notimestamps|>"]
        for text, part in cues:
            voiced = np.flatnonzero(speech[part][_STEP // 2 :: _STEP])
            if voiced.size and len(samples[part]) <= _MAX_SAMPLES:
                tokens = tokenizer.convert_tokens_to_ids(prompt) + tokenizer.encode(
                    f" {text}", add_special_tokens=False
                )
                words += self._align(self._encode(samples[part]), tokens, voiced, part.start / SAMPLE_RATE)
        return words

    def _read(self, samples: Samples, part: slice) -> Iterator[tuple[slice, Any, list[int]]]:
        """The part's encoding and tokens. If Whisper loops, its halves'; a short half that loops is dropped.

        Forbidding repeats instead only makes the loop vary its punctuation.
        """
        encoded = self._encode(samples[part])
        length = part.stop - part.start
        if (tokens := self._decode(encoded, length)) is not None:
            yield part, encoded, tokens
        elif length > _SHORTEST:
            middle = _quietest(samples, part.start + length // 4, part.stop - length // 4)
            yield from self._read(samples, slice(part.start, middle))
            yield from self._read(samples, slice(middle, part.stop))

    def _encode(self, samples: Samples) -> Any:
        return _encoded(self.name, self.device, samples.astype(np.float32).tobytes())

    def _decode(self, encoded: Any, length: int) -> list[int] | None:
        """The prompt and the text; None if the text repeats itself, or is more than anyone could say."""
        model, processor = _load(self.name, self.device)
        options: dict[str, Any] = {"max_new_tokens": 16 + length * _TOKENS_A_SECOND // SAMPLE_RATE}
        if model.generation_config.is_multilingual:
            options |= {"language": self.language, "task": "transcribe"}
        output = model.generate(encoder_outputs=encoded, return_dict_in_generate=True, **options)
        *tokens, last = output.sequences[0].tolist()
        text = processor.decode(tokens, skip_special_tokens=True)
        return tokens if last == processor.tokenizer.eos_token_id and not repetitive(text) else None

    def _align(
        self, encoded: Any, tokens: list[int], voiced: NDArray[np.intp], offset: float
    ) -> Iterator[TimedWord]:
        """Share the voiced steps among the tokens, by where the decoder attends as it predicts each.

        The word times of transformers give the pauses to the words beside them.
        """
        _, processor = _load(self.name, self.device)
        text = [token for token in tokens if token < processor.tokenizer.eos_token_id]
        if not 0 < len(text) <= len(voiced):
            return
        attention = self._attention(encoded, tokens)[:, -len(text) - 1 :, voiced]
        attention /= attention.sum(-1, keepdims=True) + 1e-12
        attention = (attention - attention.mean(1, keepdims=True)) / (attention.std(1, keepdims=True) + 1e-12)
        likeness = scipy.ndimage.median_filter(attention, (1, 1, 7)).mean(0)[:-1]
        pieces = processor.tokenizer.convert_ids_to_tokens(text)
        # Punctuation is not spoken, so it gets no time. Ġ is the tokenizer's space.
        spoken = [index for index, piece in enumerate(pieces) if any(map(str.isalnum, piece.lstrip("Ġ")))]
        if not spoken:
            return
        owner = np.array(spoken)[monotonic_path(likeness[spoken])]
        owner = owner[np.searchsorted(voiced, _within_run(voiced, _LEAD_STEPS))]
        firsts = [index for index, piece in enumerate(pieces) if not index or piece.startswith("Ġ")]
        for first, last in zip(firsts, [*firsts[1:], len(text)], strict=True):
            steps = voiced[(owner >= first) & (owner < last)]
            if steps.size:
                # A word does not straddle a pause: it keeps its longest stretch.
                steps = max(np.split(steps, np.flatnonzero(np.diff(steps) > 1) + 1), key=len)
                start, end = (offset + int(step) * _STEP / SAMPLE_RATE for step in (steps[0], steps[-1] + 1))
                yield TimedWord(processor.decode(text[first:last]).strip(), round(start, 3), round(end, 3))

    def _attention(self, encoded: Any, tokens: list[int]) -> NDArray[np.float32]:
        """The cross-attention of the heads that follow time, as (heads, tokens, steps)."""
        model, _ = _load(self.name, self.device)
        import torch

        heads = getattr(model.generation_config, "alignment_heads", None)
        if not heads:
            raise MissingExtra(f"{self.name}: names no alignment heads to time words with", "missing_model")
        ids = torch.tensor([tokens], device=model.device)
        # Only the slower, plain attention gives out its weights.
        quick = model.config._attn_implementation
        model.set_attn_implementation("eager")
        try:
            output = model(encoder_outputs=encoded, decoder_input_ids=ids, output_attentions=True)
        finally:
            model.set_attn_implementation(quick)
        return torch.stack([output.cross_attentions[layer][0, head] for layer, head in heads]).cpu().numpy()


@lru_cache(4)
def _encoded(name: str, device: str, sound: bytes) -> Any:
    """A sound's language and its words are read from one encoding."""
    model, processor = _load(name, device)
    features = processor(np.frombuffer(sound, np.float32), sampling_rate=SAMPLE_RATE, return_tensors="pt")
    return model.get_encoder()(features.input_features.to(model.device))


def _within_run(steps: NDArray[np.intp], earlier: int) -> NDArray[np.intp]:
    """For each step, the one so much earlier, or else the first of its unbroken run."""
    firsts = np.maximum.accumulate(np.where(np.diff(steps, prepend=-2) > 1, steps, 0))
    return np.maximum(steps - earlier, firsts)


def passages(samples: Samples) -> Iterator[slice]:
    """Parts of at most 30 s, each cut at the quietest moment of its last 10 s."""
    start = 0
    while len(samples) - start > _MAX_SAMPLES:
        end = _quietest(samples, start + _MAX_SAMPLES * 2 // 3, start + _MAX_SAMPLES)
        yield slice(start, end)
        start = end
    yield slice(start, len(samples))


def _quietest(samples: Samples, start: int, end: int) -> int:
    return start + int(scipy.ndimage.uniform_filter1d(samples[start:end] ** 2, SAMPLE_RATE // 10).argmin())


def repetitive(text: str) -> bool:
    """Whether the text compresses better than speech does."""
    return len(text.encode()) > _LOOP_COMPRESSION * len(zlib.compress(text.encode()))


def monotonic_path(likeness: NDArray[np.float32]) -> NDArray[np.intp]:
    """The row of each column, on the best path that visits every row in order."""
    rows, columns = likeness.shape
    best = np.full((columns, rows + 1), -np.inf)
    best[0, 1] = likeness[0, 0]
    for column in range(1, columns):
        best[column, 1:] = likeness[:, column] + np.maximum(best[column - 1, 1:], best[column - 1, :-1])
    path = np.full(columns, rows - 1, np.intp)
    for column in range(columns - 2, -1, -1):
        row = path[column + 1]
        path[column] = row - 1 if best[column, row] > best[column, row + 1] else row
    return path
