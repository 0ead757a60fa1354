"""Keeping what the owner has added to the card on the Hub, when a push brings a new one."""

import re
from collections import defaultdict
from difflib import SequenceMatcher, get_close_matches
from typing import Any

import yaml

from reasonav.core.errors import InputError
from reasonav.release.card import card_text

# These tell `load_dataset` where the release's files are, so they are always the release's.
_LOADING = ("configs", "dataset_info")
_Card = tuple[dict[str, Any], list[str]]


def _parsed(text: str) -> _Card:
    """Its header, and the lines of its body."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n")
    found = re.match(r"\s*---\n(.*?)^---[ \t]*$\n?", text, re.DOTALL | re.MULTILINE)
    try:
        header = (yaml.safe_load(found[1]) if found else None) or {}
    except yaml.YAMLError as error:
        raise InputError(
            f"the header of the card on the Hub is not YAML, so it cannot be kept: {error}"
        ) from error
    return header if isinstance(header, dict) else {}, text[found.end() if found else 0 :].splitlines()


def merged(new: str, present: str, generated: str | None) -> str:
    """The `new` card, with all that was added to the `generated` one to make the `present` one.

    `generated` is empty if no release was pushed before, and None if its release did not keep it.
    """
    ours, theirs = _parsed(new), _parsed(present)
    base = _guess_generated(ours, theirs) if generated is None else _parsed(generated)
    changed = {key: value for key, value in ours[0].items() if key in _LOADING or value != base[0].get(key)}
    # A licence stays, whoever stated it.
    added = {key: value for key, value in theirs[0].items() if key == "license" or value != base[0].get(key)}
    header = ours[0] | added | changed
    if isinstance(tags := added.get("tags"), list):
        header["tags"] = list(dict.fromkeys([*tags, *changed.get("tags", ())]))
    if ours[0].get("license") not in (None, header.get("license")):
        raise InputError(
            f"the licence is {header['license']} on the Hub, and {ours[0]['license']} in the release; "
            "shard it again with that --license, or with none"
        )
    card = header, _with_additions(ours[1], theirs[1], base[1])
    # A card that says the same keeps its bytes.
    return (
        new if card == ours else present if card == theirs else card_text(header, "\n".join([*card[1], ""]))
    )


def _with_additions(new: list[str], present: list[str], generated: list[str]) -> list[str]:
    """Each run of added or rewritten lines goes in front of the generated line that followed it."""
    places = [len(new)] * (len(generated) + 1)
    for _, start, end, new_start, new_end in SequenceMatcher(None, generated, new, False).get_opcodes():
        places[start:end] = (min(new_start + step, new_end) for step in range(end - start))
    added: dict[int, list[str]] = defaultdict(list)
    dropped = set()
    for kind, start, end, first, last in SequenceMatcher(None, generated, present, False).get_opcodes():
        if kind != "equal":
            added[places[end]] += present[first:last]
            # What the owner took out stays out, unless the release now says something else there.
            dropped |= {places[n] for n in range(start, end) if new[places[n] :][:1] == [generated[n]]}
    lines = []
    for number, line in enumerate(new):
        lines += added[number] + ([] if number in dropped else [line])
    return lines + added[len(new)]


def _guess_generated(new: _Card, present: _Card) -> _Card:
    """Under the headings that a release writes, the lines that are like one of the new card's."""
    lines = []
    is_ours = False
    for line in present[1]:
        is_ours = line in new[1] if line.startswith("#") else is_ours
        if is_ours and (not line or get_close_matches(line, new[1], 1, 0.6)):
            lines.append(line)
    return {key: value for key, value in new[0].items() if key != "license"}, lines
