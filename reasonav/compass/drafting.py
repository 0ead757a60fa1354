"""`reasonav compass draft`: a model writes the checklists that a set lacks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reasonav.compass.prompts import TEXTS
from reasonav.compass.records import Checklist, Instruction, Question, Subdimension, Tag
from reasonav.compass.sets import CompassSample, checklist_path, read_set
from reasonav.core.errors import InputError, MediaError
from reasonav.core.files import STATE, StrPath, write_file
from reasonav.core.locking import locked
from reasonav.core.schemas import to_json
from reasonav.core.threads import CONCURRENCY, threaded
from reasonav.models.chat import Chat, ChatError, Clip, Part, Request, open_chat
from reasonav.models.chat.metered import Metered, Usage
from reasonav.models.chat.reading import final_answer
from reasonav.models.chat.spec import without_address
from reasonav.release.manifest import is_release

MODEL_LABELLED = "model-labelled"

Slot = tuple[Subdimension, Tag]

_STREAMS: dict[Tag, str] = {"video": "picture", "audio": "sound"}
_UNTOUCHED = {"video_only": "audio", "audio_only": "video", "speech": "video"}
_YES_OR_NO = re.compile(r"[\W\d]*((?:Is|Are|Was|Were|Does|Do|Did|Has|Have|Can)\b[^?\n]{5,}\?)", re.IGNORECASE)
# Without a limit, a small model that is held to the schema may list questions for ever.
_QUESTIONS = {"type": "array", "minItems": 1, "maxItems": 3, "items": {"type": "string", "pattern": r"\S"}}


@dataclass(frozen=True)
class Drafted:
    """The ids whose checklists were written, those that had one, and why each of the rest has none."""

    written: tuple[str, ...]
    kept: tuple[str, ...]
    failed: Mapping[str, str]
    usage: Usage


def draft(
    root: StrPath, judge: str | Chat, *, max_calls: int | None = None, concurrency: int = CONCURRENCY
) -> Drafted:
    """Have a model write each checklist that a set lacks. They are marked model-labelled.

    Args:
        root: a folder with `videos/` and `edit_instructions/`.
        judge: a chat model: a spec such as `gemini:MODEL`, or a `Chat`.
        max_calls: the most calls to the chat model; by default, no limit.
        concurrency: the most calls in flight at once.

    Returns:
        The checklists that were `written`, `kept` and `failed`.

    Examples:
        >>> compass.draft("set", "gemini:gemini-3.1-pro-preview").written  # doctest: +SKIP
    """
    folder = Path(root)
    samples = read_set(folder)
    if is_release(folder):
        raise InputError(f"{folder}: a release is not changed in place; extract it first")
    kept = {sample.id for sample in samples if (folder / checklist_path(sample.id)).exists()}
    todo = [sample for sample in samples if sample.id not in kept]
    chat = Metered(open_chat(judge), folder / STATE / "cache", max_calls)
    with locked(folder):
        faults = threaded(partial(_write, chat, folder), todo, "Drafting", concurrency)
    failed = {sample.id: fault for sample, fault in zip(todo, faults, strict=True) if fault}
    return Drafted(tuple(s.id for s in todo if s.id not in failed), tuple(sorted(kept)), failed, chat.usage)


def _write(chat: Metered, folder: Path, sample: CompassSample) -> str | None:
    """Why it could not be written, or None."""
    if not (sample.instruction and sample.source):
        return str(sample.findings[0])
    try:
        asked = list(_ask(chat, sample.instruction, sample.source.file))
    except (ChatError, MediaError) as error:
        return str(error)
    checklist = Checklist(
        video=sample.instruction.video,
        edit_prompt=sample.instruction.text,
        labels=MODEL_LABELLED,
        drafted_by=without_address(chat.identity),
        questions=tuple(Question(f"Q{n:02}", *slot, text) for n, (slot, text) in enumerate(asked, 1)),
    )
    write_file(folder / checklist_path(sample.id), to_json(checklist, indent=2))
    return None


def _slots(branch: str) -> list[Slot]:
    """We choose the kinds of question, so that no draft lacks one that a score needs."""
    changed = [tag for tag in _STREAMS if tag != _UNTOUCHED.get(branch)]
    kinds: dict[Subdimension, list[Tag]] = {
        "edit_response": changed,
        "instruction_correctness": changed,
        "non_edit_preservation": list(_STREAMS),
        "hallucination_control": list(_STREAMS),
    }
    return [(kind, tag) for kind, tags in kinds.items() for tag in tags]


def _ask(chat: Metered, instruction: Instruction, source: Path) -> Iterator[tuple[Slot, str]]:
    words = TEXTS["draft"]
    shown: list[Part] = [words["task"].format(instruction=instruction.text), words["rules"]]
    if chat.traits.sees:
        shown += words["source"], Clip(source, with_sound=True)
    wanted = {
        (k, tag): TEXTS["slots"][k].format(medium=_STREAMS[tag]) for k, tag in _slots(instruction.branch)
    }
    if not chat.traits.structured:
        for slot, text in wanted.items():
            yield (
                slot,
                chat.answer(Request.of(*shown, words["alone"].format(item=text), max_tokens=64), _question),
            )
        return
    slots = {"_".join(slot): slot for slot in wanted}
    schema = {"type": "object", "properties": dict.fromkeys(slots, _QUESTIONS), "required": list(slots)}
    items = "\n".join(f"{name}: {wanted[slot]}" for name, slot in slots.items())
    request = Request.of(*shown, words["together"].format(items=items), schema=schema, max_tokens=4096)
    found = chat.answer(request)
    yield from ((slot, text.strip()) for name, slot in slots.items() for text in found[name])


def _question(text: str) -> str:
    if not (match := _YES_OR_NO.match(final_answer(text))):
        raise ValueError("it is not a question to be answered Yes or No")
    return match[1]
