"""The calls that put one edit before a model: one for each stream's questions, then those for realism."""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.compass.answers import NO, NOT_APPLICABLE, RATINGS, YES, parse_answer, parse_rating
from reasonav.compass.judge import Case
from reasonav.core.hashing import digest
from reasonav.media.excerpts import sound_of
from reasonav.media.probe import probe
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.chat import Audio, Clip, Part, Request, Traits
from reasonav.models.chat.judge import JudgeCall
from reasonav.models.chat.reading import final_answer, read_answer
from reasonav.models.chat.stills import still

TEXTS = tomllib.loads(files(__package__).joinpath("prompts.toml").read_text("utf-8"))
DIGEST = digest([TEXTS[name] for name in ("checklist", "realism", "ratings")])

_MEDIA = {"video": "video", "audio": "sound", "general": "clip"}
_SCALE = ["1", "2", "3", "4", "5"]


@dataclass(frozen=True)
class PromptItem:
    """One thing to ask. `parse` reads a reply to it, or raises `ValueError`."""

    name: str
    text: str
    schema: Mapping[str, Any]
    parse: Callable[[Any], Any]


def _read_one(item: PromptItem, text: str) -> dict[str, Any]:
    return {item.name: item.parse(final_answer(text))}


def _read_all(items: Sequence[PromptItem], text: str) -> dict[str, Any]:
    said = read_answer(text, {"type": "object", "required": [item.name for item in items]})
    return {item.name: item.parse(said[item.name]) for item in items}


def calls(
    topic: str, shown: Sequence[Part], items: Sequence[PromptItem], traits: Traits
) -> Iterator[JudgeCall]:
    """All items in one call; or one by one, for a model that cannot be held to JSON."""
    words = TEXTS[topic]
    if not traits.structured:
        for item in items:
            parts = (*shown, f"{words['rules']}\n{words['alone'].format(item=item.text)}")
            yield JudgeCall(Request.of(*parts, schema=item.schema, max_tokens=48), partial(_read_one, item))
    elif items:
        listed = "\n".join(f"{item.name}: {item.text}" for item in items)
        properties = {item.name: item.schema for item in items}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        parts = (*shown, f"{words['rules']}\n{words['together'].format(items=listed)}")
        yield JudgeCall(Request.of(*parts, schema=schema, max_tokens=4096), partial(_read_all, items))


def perceives(traits: Traits, tag: str) -> bool:
    """A general item may be about either stream, or about how the two fit."""
    return (traits.sees or tag == "audio") and (traits.hears or tag == "video")


def checklist_calls(case: Case, traits: Traits, upstream: bool) -> Iterator[JudgeCall]:
    words = TEXTS["checklist"]
    parse = partial(parse_answer, upstream=upstream)
    for tag in _MEDIA:
        items = [
            PromptItem(question.question_id, question.question, {"type": "string", "enum": [YES, NO]}, parse)
            for question in case.checklist.questions
            if question.modality_tag == tag
        ]
        if items and perceives(traits, tag):
            shown: list[Part] = [words["task"].format(instruction=case.instruction)]
            if case.checklist.caption:
                shown.append(words["caption"].format(caption=case.checklist.caption))
            if case.reference and tag != "audio":
                shown += words["reference"], still(case.reference, traits.side)
            shown += _shown(words["source"], case.source, tag, upstream)
            shown += _shown(words["edited"], case.edited, tag, upstream)
            yield from calls("checklist", shown, items, traits)


def realism_calls(case: Case, streams: Sequence[str], traits: Traits, upstream: bool) -> Iterator[JudgeCall]:
    words = TEXTS["realism"]
    names = {tag: RATINGS[tag] for tag in streams if perceives(traits, tag)}
    if upstream and len(names) == 2:
        names = {"general": names["video"] + names["audio"]}
    for tag, asked in names.items():
        items = [
            PromptItem(
                name,
                TEXTS["ratings"][name],
                {"type": "string", "enum": [*_SCALE, NOT_APPLICABLE] if name in RATINGS["audio"] else _SCALE},
                partial(parse_rating, name, upstream=upstream),
            )
            for name in asked
        ]
        shown = (words["task"], *_shown(words["edited"], case.edited, tag, upstream))
        yield from calls("realism", shown, items, traits)


def _shown(label: str, path: Path, tag: str, upstream: bool) -> tuple[str, Part]:
    info = probe(path)
    label = label.format(medium=_MEDIA[tag], seconds=info.duration)
    if tag != "audio":
        return label, Clip(path, with_sound=upstream or tag == "general")
    silence = np.zeros(round(info.duration * SAMPLE_RATE), np.float32)
    return label, Audio(sound_of(info) if info.has_audio else silence)
