"""`reasonav goals`: an instruction's goals, from the built-in reader, a chat model or the user's hand."""

import json
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from reasonav.core.errors import InputError
from reasonav.core.schemas import check, load_schema, plain
from reasonav.core.templates import fill
from reasonav.core.text import parse_json, read_json
from reasonav.language.goals import Goal, Goals
from reasonav.language.reader import completed, read_goals
from reasonav.models.chat import Chat, Request, open_chat
from reasonav.models.chat.metered import Metered
from reasonav.models.chat.reading import read_answer

GivenGoals = str | Path | Iterable[Goal | Mapping[str, Any]]


def goals(
    instruction: str,
    modalities: Collection[str] | None = None,
    *,
    seconds: float = 5.0,
    reader: str | Chat | None = None,
) -> tuple[Goal, ...]:
    """Read what an instruction asks for, and what follows from that.

    Args:
        instruction: what is asked, in English.
        modalities: the streams that are to change, of `video` and `audio`. By default the wording decides.
        seconds: the clip's length, for times such as "the last second".
        reader: a chat model, in place of the built-in reader.

    Returns:
        The goals. What could not be read is one of the kind `other`.

    Examples:
        >>> [str(goal) for goal in reasonav.goals("Could you lose the hiss?")]
        ['sound: the hiss goes']
    """
    modalities = checked_modalities(modalities)
    if reader is None:
        return read_goals(instruction, modalities, seconds)
    schema = load_schema("goals")
    prompt = fill(
        "goals.txt", "reasonav.scoring", instruction=instruction, seconds=seconds, schema=json.dumps(schema)
    )

    def read(text: str) -> tuple[Goal, ...]:
        try:
            return given_goals(read_answer(text, schema)["goals"], modalities)
        except InputError as error:
            raise ValueError(str(error)) from error

    return tuple(Metered(open_chat(reader), None, None).answer(Request.of(prompt, schema=schema), read))


def checked_modalities(modalities: Collection[str] | None) -> Collection[str] | None:
    asked = [modalities] if isinstance(modalities, str) else modalities
    if unknown := set(asked or ()) - {"video", "audio"}:
        raise InputError(f"a modality is video or audio, not {min(unknown)!r}")
    return asked


def given_goals(given: GivenGoals, modalities: Collection[str] | None) -> tuple[Goal, ...]:
    """From a JSON file, JSON text or the goals themselves; with what follows from them."""
    if isinstance(given, str) and given.lstrip().startswith(("[", "{")):
        name = "goals"
        found = parse_json(given, "goals")
    elif isinstance(given, str | Path):
        name = str(given)
        found = read_json(Path(given))
    else:
        name = "goals"
        found = plain(given if isinstance(given, Mapping | Goal) else list(given))
    if not (isinstance(found, dict) and "goals" in found):
        found = {"goals": found if isinstance(found, list) else [found]}
    if faults := [finding.message for finding in check(found, "goals", name)]:
        raise InputError(f"{name}: {'; '.join(faults)}")
    read = msgspec.convert(found, Goals).goals
    if fault := next(filter(None, (goal.fault for goal in read)), None):
        raise InputError(f"{name}: {fault}")
    if all(goal.follows for goal in read):
        raise InputError(f"{name}: every goal only follows from another; one must be asked for")
    return completed(read, modalities)
