"""Word times as transcribers, aligners and subtitle editors save them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

from reasonav.core.cells import typed
from reasonav.core.errors import InputError
from reasonav.core.schemas import load_schema, parse
from reasonav.core.tables import loads, read_table
from reasonav.core.text import read_text
from reasonav.editbench.evidence.voice import can_measure
from reasonav.editbench.evidence.words import Word, tidy
from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE

# Where WhisperX, OpenAI's API, the transformers pipeline and Whisper keep their lists, the finest first.
_LISTS = ("word_segments", "words", "chunks", "segments")
_NOT_SPOKEN = re.compile(r"\[.*?\]|\(.*?\)|♪|^\s*-", re.DOTALL | re.MULTILINE)
_UNDERLINED = re.compile(r"\{\\u1\}(.*?)\{\\u0\}")
_LONGEST_WORD_SECONDS = 10


@dataclass(frozen=True)
class Transcript:
    """`cues` are stretches of several words, which have yet to be aligned with the sound."""

    words: tuple[Word, ...]
    cues: tuple[Word, ...] = ()


def read_transcript(path: Path, encoding: str | None = None) -> Transcript:
    suffix = path.suffix.lower()
    if suffix in (".srt", ".vtt"):
        return _split(_subtitles(read_text(path, encoding), path), path)
    if suffix == ".textgrid":
        return _split(_textgrid(read_text(path, encoding), path), path)
    if suffix == ".json" and (items := _transcribed(read_text(path, encoding), path)) is not None:
        return _split(_timed(items, path), path)
    rows = read_table(path, ("word", "start", "end"), encoding)
    if not rows and not read_text(path, encoding).strip():
        raise InputError(f"{path}: is empty; a clip without speech has the words []")
    if faulty := next((row for row in rows if row.fault), None):
        raise InputError(f"{path}, {faulty.place}: {faulty.fault}")
    return Transcript(tidy(_timed([(row.place, row.cells) for row in rows], path), path))


def _split(spans: Iterable[Word], path: Path) -> Transcript:
    said = tidy(
        (replace(span, word=" ".join(_NOT_SPOKEN.sub(" ", span.word).split())) for span in spans), path
    )
    return Transcript(tuple(s for s in said if " " not in s.word), tuple(s for s in said if " " in s.word))


def _subtitles(text: str, path: Path) -> list[Word]:
    """Whisper's and WhisperX's `--highlight_words` repeat a line for each word, and underline that one."""
    import pysubs2

    if re.search(r"<[\d:]+\.\d+><c>", text):
        raise InputError(f"{path}: has rolling captions, which repeat each line; transcribe the clip instead")
    cues = pysubs2.SSAFile.from_string(text, path.suffix.lower()[1:])
    if not cues and text.replace("WEBVTT", "").strip():
        raise InputError(f"{path}: has no cue with times, so it is no {path.suffix} file")
    underlined = [(found[1], cue) for cue in cues if (found := _UNDERLINED.search(cue.text))]
    said = underlined if 3 * len(underlined) > len(cues) else [(cue.plaintext, cue) for cue in cues]
    return [Word(words, cue.start / 1000, cue.end / 1000) for words, cue in said]


def _textgrid(text: str, path: Path) -> list[Word]:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    try:
        tiers = [tier for tier in parseTextgridStr(text)["tiers"] if tier["class"] == "IntervalTier"]
        named = [tier for tier in tiers if "word" in tier["name"].lower()] or tiers
        if len(named) != 1:
            names = ", ".join(repr(tier["name"]) for tier in named) or "none"
            raise InputError(f"{path}: needs one tier of words, the target's, and has {names}")
        return [Word(label, float(start), float(end)) for start, end, label in named[0]["entries"]]
    except (PraatioException, ValueError, LookupError, AttributeError, TypeError) as error:
        raise InputError(f"{path}: cannot be read as a TextGrid: {error}") from error


def _transcribed(text: str, path: Path) -> list[tuple[str, Any]] | None:
    """A transcriber's words, or its segments where it timed no words. None if the file is a plain table."""
    try:
        document = loads(text, path)
    except InputError:  # it may be JSON Lines
        return None
    name = next((n for n in _LISTS if isinstance(document, dict) and isinstance(document.get(n), list)), None)
    if name is None or (name == "words" and len(document) == 1):
        return None
    items = []
    for number, item in enumerate(document[name], 1):
        inner = item.get("words") if isinstance(item, dict) else None
        for one in inner if isinstance(inner, list) and inner else [item]:
            if not isinstance(one, dict):
                raise InputError(f"{path}, {name} {number}: not a JSON object")
            times = (
                dict(zip(("start", "end"), one["timestamp"], strict=False))
                if isinstance(one.get("timestamp"), list)
                else {}
            )
            items.append((f"{name} {number}", {"word": one.get("text"), **times, **one}))
    return items


def _timed(items: Sequence[tuple[str, Any]], path: Path) -> Iterator[Word]:
    """An aligner leaves a numeral without times. Such words share the gap between their neighbours."""
    schema = load_schema("word")
    found = [(place, {"word": ""} | typed(dict(cells), schema)) for place, cells in items]
    runs = [list(run) for _, run in groupby(found, lambda item: item[1].keys().isdisjoint(("start", "end")))]
    for index, run in enumerate(runs):
        if run[0][1].keys().isdisjoint(("start", "end")) and len(runs) > 1:
            start = runs[index - 1][-1][1].get("end") if index else None
            end = runs[index + 1][0][1].get("start") if index + 1 < len(runs) else None
            if not (isinstance(start, float) and isinstance(end, float) and start <= end):
                continue  # at either end, nothing says when it was said
            step = (end - start) / len(run)
            for n, (_, cells) in enumerate(run):
                cells |= {"start": round(start + n * step, 3), "end": round(start + (n + 1) * step, 3)}
        yield from (parse(cells, "word", Word, f"{path}, {place}") for place, cells in run)


def check_times(words: Sequence[Word], seconds: float, where: object) -> None:
    """Refuse times that cannot be those of a sound of this length."""
    if words and (words[0].start > seconds or median(w.end - w.start for w in words) > _LONGEST_WORD_SECONDS):
        raise InputError(
            f"{where}: its words run from {words[0].start:g} to {words[-1].end:g}, and the clip lasts "
            f"{seconds:.1f} s; give times in seconds from the clip's start"
        )
    for index, word in enumerate(words):
        if (
            sum(other.end <= word.end and other.start < other.end for other in words[index + 1 : index + 4])
            == 3
        ):
            raise InputError(f"{where}: {word.word!r} lasts through the three words after it; is it a total?")


def aligned(transcript: Transcript, samples: Samples, path: Path) -> tuple[Word, ...]:
    """All its words. Those of a cue are timed by Whisper, and left out where it finds no speech for them."""
    if not transcript.cues:
        return transcript.words
    if not can_measure():
        raise InputError(
            f"{path}: times {transcript.cues[0].word[:40]!r} only as a whole; give times for each word or, "
            'to have them aligned, run in a clone: pip install ".[models]"'
        )
    from reasonav.models.whisper import Whisper

    cues = [
        (cue.word, slice(round(max(cue.start, 0) * SAMPLE_RATE), round(cue.end * SAMPLE_RATE)))
        for cue in transcript.cues
    ]
    timed = (Word(word.word, word.start, word.end) for word in Whisper().align(samples, cues))
    return tidy([*transcript.words, *timed], path)
