"""New words from language models, which suit any English sentence where the lexicon suits few."""

import os
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise

from reasonav.core.errors import InputError
from reasonav.editbench.evidence.words import Word, Writer, strip
from reasonav.editbench.tracks.english import is_coarse
from reasonav.editbench.tracks.rewording import FUNCTION_WORDS, is_speakable
from reasonav.models.chat import ChatError, Request, open_chat
from reasonav.models.chat.reading import final_answer
from reasonav.models.chat.spec import parse_spec
from reasonav.models.language import CausalModel, MaskedModel
from reasonav.models.loading import available
from reasonav.models.weights import short_name

# A sentence is read as quoted speech, so that the model expects it to be short and to end.
_QUOTE = 'She said, "'
# Mean surprisal, in nats for a token. Above it, as in another language, the models' ratings are unreliable.
_FOREIGN = 5.5
# A word that the rest of its sentence makes this likely is part of an idiom or a fixed phrase.
_FIXED = 0.6
# In nats. No ending starts at a word with less surprisal, as any other word there would sound forced.
_FORCED = 1.0
_LEAST_CHANCE, _CANDIDATES = 0.015, 5
# In nats: how much less likely than the original a sentence with a swapped word may be.
_SWAP_LOSS = 2.5
_SAMPLES = 24
_NUMBERS = re.compile(
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_PLAIN = re.compile(r"(?:(?:[a-z]+|I)(?:'[a-z]+)?,? )*(?:[a-z]+|I)(?:'[a-z]+)?")


def choose_writer(name: str | None, has_speech: bool) -> tuple[Writer | None, tuple[str, ...]]:
    """The writer, and a note if the default's models cannot be had. One that was named must work."""
    if name := name or os.environ.get("REASONAV_WRITER"):
        return open_writer(name), ()
    if not (has_speech and find_spec("torch") and find_spec("transformers")):
        return None, ()
    writer = LocalWriter()
    if len(available([writer.masked, writer.causal])) < 2:
        return None, (
            f"new words are the lexicon's, as {writer.masked.name} or {writer.causal.name} cannot be had",
        )
    return writer, ()


def open_writer(name: str) -> Writer | None:
    """None is the lexicon. Nothing is loaded or sent yet."""
    if name == "models":
        return LocalWriter()
    if name == "lexicon":
        return None
    if ":" not in name:
        raise InputError(f"the writer is lexicon, models, or a chat model such as openai:MODEL; not {name!r}")
    open_chat(name)  # a missing key or package is found out before any work
    return ChatWriter(name)


@dataclass(frozen=True)
class AnyWords:
    """Stands for a writer while rows are only measured. It assumes that new words will be found."""

    name = "none yet"
    any_language: bool

    def propose(self, words: Sequence[Word], place: slice, chance: random.Random) -> str:
        return "..."


def _text(words: Sequence[Word]) -> str:
    """Some recognisers write only capitals."""
    text = " ".join(word.word for word in words)
    return text.lower() if text.isupper() and len(text) > 4 else text


@dataclass(frozen=True)
class LocalWriter:
    """The masked model offers words, the causal one offers endings, and the causal one rates both."""

    masked: MaskedModel = MaskedModel()  # noqa: RUF009
    causal: CausalModel = CausalModel()  # noqa: RUF009
    any_language = False

    @property
    def name(self) -> str:
        return ", ".join(f"{model.name}@{model.revision[:12]}" for model in (self.masked, self.causal))

    def propose(self, words: Sequence[Word], place: slice, chance: random.Random) -> str | None:
        # Plain sentences of another language may not surprise the models, but lack English's small words.
        if len(words) > 4 and not FUNCTION_WORDS.intersection(
            w.bare.lower().partition("'")[0] for w in words
        ):
            return None
        before = _text(words[: place.start])
        old = _text(words[place])
        last = words[place.stop - 1].word
        before = before[0].upper() + before[1:]
        after = f"{last[len(last.rstrip('.,;:!?')) :]} {_text(words[place.stop :])}".rstrip()
        after += "" if after.endswith(tuple(".?!")) else "."
        old = old.rstrip(".,;:!?")
        if place.stop - place.start > 1:
            return self._ending(before, old, after, chance)
        return self._word(before, old.lower(), after, chance)

    def _word(self, before: str, old: str, after: str, chance: random.Random) -> str | None:
        offered = self.masked.fill(before, after, 30)
        if offered.get(old, 0) > _FIXED:
            return None
        said = {strip(word).lower() for word in f"{before} {after}".split()}
        options = [
            new
            for new, likelihood in offered.items()
            if likelihood >= _LEAST_CHANCE
            and re.fullmatch("[a-z]{3,}", new)
            and new not in said | FUNCTION_WORDS
            and bool(_NUMBERS.fullmatch(new)) == bool(_NUMBERS.fullmatch(old))
            and not is_coarse(new)
            and new[:3] != old[:3]
            and is_speakable(new, old)
        ][:_CANDIDATES]
        if not options:
            return None
        original, *others = self.causal.surprise(_QUOTE, [f"{before} {w}{after}" for w in (old, *options)])
        good = [
            new for new, own in zip(options, others, strict=True) if own.sum() < original.sum() + _SWAP_LOSS
        ]
        return chance.choice(good[:3]) if good and original.mean() < _FOREIGN else None

    def _is_fixed(self, before: str, word: str, after: str) -> bool:
        bare = strip(word)
        offered = self.masked.fill(before, word[len(bare) :] + after, 1)
        return bare not in FUNCTION_WORDS and offered.get(bare, 0) > _FIXED

    def _ending(self, before: str, old: str, stop: str, chance: random.Random) -> str | None:
        whole, opening = self.causal.surprise(_QUOTE, [f"{before} {old}{stop}", before])
        first, _, rest = old.partition(" ")
        if (
            whole.mean() >= _FOREIGN
            or whole[len(opening)] < _FORCED
            or self._is_fixed(before, first, f" {rest}{stop}")
        ):
            return None
        start = _QUOTE + before
        tokens = len(old.split()) * 3 // 2 + 3
        texts = self.causal.continuations(start, f" {old}", _SAMPLES, tokens, chance.getrandbits(32))
        ended = (re.match(r' ([^.?!"]+?)([.?!]|,(?="))', text.replace("\u2019", "'")) for text in texts)
        options = sorted({m[1] for m in ended if m and (m[2] == "?") == (stop == "?") and _is_new(m[1], old)})
        options = [
            new
            for new in options
            if _PLAIN.fullmatch(new) and not is_coarse(new) and not _repeats(f"{before} {new}")
        ]
        if not options:
            return None
        surprises = self.causal.surprise(start, [f" {new}{stop}" for new in options])
        return min(zip((found.mean() for found in surprises), options, strict=True))[1]


def _is_new(new: str, old: str) -> bool:
    """Both ends must change, or the window would hold words that stay."""
    ours, theirs = ([strip(word).lower() for word in text.split()] for text in (new, old))
    return ours[0] != theirs[0] and ours[-1] != theirs[-1] and is_speakable(new, old)


def _repeats(sentence: str) -> bool:
    content = [word for word in map(strip, sentence.lower().split()) if word not in FUNCTION_WORDS]
    pairs = list(pairwise(sentence.lower().split()))
    return len(set(content)) < len(content) or len(set(pairs)) < len(pairs)


@dataclass(frozen=True)
class ChatWriter:
    spec: str
    any_language = True

    @property
    def name(self) -> str:
        parsed = parse_spec(self.spec)
        return f"{parsed.kind}:{short_name(parsed.model)}"

    def propose(self, words: Sequence[Word], place: slice, chance: random.Random) -> str | None:
        before, old, after = (
            _text(part) for part in (words[: place.start], words[place], words[place.stop :])
        )
        prompt = (
            "Below is a spoken sentence with one part in brackets. Write other words for that part, in the "
            "same language and with about as many syllables. They must change what is said, differ in their "
            "first and last word, and leave a natural sentence. Name no person. Answer with those words "
            f"alone, or with NONE if the brackets cut into a name or an idiom, or hold an insult."
            f"\n\n{before} [{old}] {after}"
        )
        new = strip(final_answer(open_chat(self.spec).ask(Request.of(prompt.strip())).text))
        if not new:
            raise ChatError(f"{self.name}: gave an empty answer")
        return new if new != "NONE" and not re.search(r'["\n\[\]]', new) and _is_new(new, old) else None
