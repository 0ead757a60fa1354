"""Answers to a checklist and ratings of realism, from a model or from people."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reasonav.core.cells import typed
from reasonav.core.errors import InputError, listing
from reasonav.core.schemas import check
from reasonav.core.tables import Row, read_table
from reasonav.core.text import noting_repeats, parse_json, repeated_keys
from reasonav.models.chat.reading import read_choice

YES, NO, NOT_APPLICABLE = "Yes", "No", "NA"
RATINGS = {"video": ("object_integrity", "interaction_physics", "naturalness"), "audio": ("AAS", "MTC")}

Rating = float | str
_SPELLINGS = {YES: YES, "true": YES, "y": YES, "1": YES, NO: NO, "false": NO, "n": NO, "0": NO}


@dataclass(frozen=True, kw_only=True)
class Answers:
    """Only what was clear is here. An item that is absent is unscored."""

    format_version: int = 1
    id: str
    judge: str | None = None
    answers: Mapping[str, str] = field(default_factory=dict)
    realism: Mapping[str, Rating] = field(default_factory=dict)


def parse_answer(said: object, upstream: bool = False) -> str:
    """Yes or No, or a `ValueError`. To upstream, all but the bare word yes is a No."""
    if upstream:
        return YES if str(said).strip().lower() == "yes" else NO
    with suppress(ValueError):
        return _SPELLINGS[read_choice(str(said), list(_SPELLINGS))]
    raise ValueError(f"{said!r:.40} is neither Yes nor No")


def parse_rating(name: str, said: object, upstream: bool = False) -> Rating:
    """From 1 to 5, or a `ValueError`. Upstream rounds half to even, and clamps."""
    text = str(said).strip(" \n.*\"'")
    optional = name in RATINGS["audio"]
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            if upstream:
                return min(max(round(number), 1), 5)
            if 1 <= number <= 5:
                return int(number) if number.is_integer() else number
    if optional and (upstream or text.upper() in (NOT_APPLICABLE, "N/A")):
        return NOT_APPLICABLE
    raise ValueError(f"{said!r:.40} is not a rating from 1 to 5")


def read_answers(path: Path, upstream: bool = False) -> tuple[dict[str, Answers], list[str]]:
    """Each sample's answers by id, and what had to be left out."""
    found: dict[str, Answers] = {}
    faults: list[str] = []
    for row in read_table(path, ("id", "answers")):
        place = f"{path.name}, {row.place}"
        try:
            document = _document(row, place)
        except InputError as error:
            if error.code == "version":
                raise
            faults.append(str(error))
            continue
        answers, unclear = _parse_answers(document, upstream)
        if found.setdefault(answers.id, answers) != answers:
            raise InputError(f"{path}, {row.place}: {answers.id!r} was answered before, and differently")
        faults += [f"{place}: {fault}" for fault in unclear]
    if not found:
        raise InputError(f"{path}: holds no answers{listing(faults)}")
    return found, faults


def _document(row: Row, place: str) -> dict[str, Any]:
    if row.fault:
        raise InputError(f"{place}: {row.fault}")
    document = dict(row.cells)
    for name in document.keys() & {"answers", "realism"}:
        if isinstance(document[name], str):  # a CSV's cell
            document[name] = parse_json(document[name], place, object_pairs_hook=noting_repeats)
    if "format_version" in document:
        document["format_version"] = typed(document["format_version"], {"type": "integer"})
    if findings := check(document, "compass_answers", place):
        raise InputError(f"{place}: {findings[0].message}", findings[0].rule)
    return document


def _parse_answers(document: Mapping[str, Any], upstream: bool) -> tuple[Answers, list[str]]:
    answers = dict[str, Any]()
    realism = dict[str, Any]()
    unclear = []
    for name, said in document["answers"].items():
        try:
            answers[name.strip()] = parse_answer(said, upstream)
        except ValueError as error:
            unclear.append(f"{name}: {error}")
    rated = document.get("realism", {})
    for name, said in (dict.fromkeys(RATINGS["audio"] if upstream and rated else ()) | rated).items():
        try:
            realism[name] = parse_rating(name, said, upstream)
        except ValueError as error:
            unclear.append(f"{name}: {error}")
    for found, given in ((answers, document["answers"]), (realism, rated)):
        for name in sorted(repeated_keys(given)):
            found.pop(name.strip(), None)
            unclear.append(f"{name}: is answered in two ways")
    judge = document.get("judge")
    return Answers(
        id=str(document["id"]), judge=judge and str(judge), answers=answers, realism=realism
    ), unclear
