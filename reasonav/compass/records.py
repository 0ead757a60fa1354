"""Instructions and checklists, as upstream's files hold them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from reasonav.core.errors import Finding
from reasonav.core.names import id_fault
from reasonav.core.schemas import check
from reasonav.core.text import fold
from reasonav.models.chat.spec import without_address

# An operation's code starts with its branch's letter.
BRANCHES = {"J": "joint", "S": "speech", "V": "video_only", "A": "audio_only"}
DIFFICULTY = {
    "localization": ("Easy", "Hard"),
    "audio_complexity": ("Simple", "Moderate", "Complex"),
    "linkage": ("Explicit", "Implicit", "Others"),
}
Subdimension = Literal[
    "edit_response", "instruction_correctness", "non_edit_preservation", "hallucination_control"
]
Tag = Literal["video", "audio", "general"]

_CODE = re.compile(r"\s*([AJSV]\d+\.\d+)\b", re.IGNORECASE)
_ABOUT_DIFFICULTY = re.compile("difficult|locali[sz]|complex|link|^audio$", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """Yes is the good answer."""

    question_id: str
    subdimension: Subdimension
    modality_tag: Tag
    question: str


@dataclass(frozen=True, kw_only=True)
class Checklist:
    format_version: int = 1
    video: str | None = None
    caption: str | None = None
    edit_prompt: str | None = None
    labels: str | None = None
    drafted_by: str | None = None
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class Instruction:
    video: str
    text: str
    branch: str
    operation: str | None = None
    difficulty: Mapping[str, str] = field(default_factory=dict)


def parse_instruction(
    document: Any, file: str, upstream: bool = False
) -> tuple[Instruction | None, list[Finding]]:
    """With `upstream`, an unknown branch is `joint`."""
    if isinstance(document, dict) and isinstance(document.get("instruction"), dict):
        document = document | {"instruction": _tidied(document["instruction"], upstream)}
    if findings := check(document, "compass_instruction", file):
        return None, findings
    inner = document["instruction"]
    video = document["video"].replace("\\", "/")
    if fault := next(filter(None, map(id_fault, video.split("/"))), None):
        return None, [Finding(file, "video", f"{video!r} is no safe path under videos/: {fault}")]
    texts = (level.get(key) or "" for level in (inner, document) for key in ("prompt_en", "prompt"))
    text = next(filter(None, map(str.strip, texts)))
    levels = dict(sorted(_difficulty(document)))
    return Instruction(video, text, inner["category_label"], inner.get("operation"), levels), []


def _tidied(inner: dict[str, Any], upstream: bool) -> dict[str, Any]:
    inner = dict(inner)
    branch = fold(str(inner.get("category_label") or inner.get("category")))
    if branch in BRANCHES.values() or upstream:
        inner["category_label"] = branch if branch in BRANCHES.values() else "joint"
    if code := _CODE.match(str(inner.get("operation"))):
        inner["operation"] = code[1].upper()
    elif upstream or inner.get("operation") == "":
        inner["operation"] = None
    return inner


def _difficulty(node: Mapping[str, Any], about: bool = False) -> Iterator[tuple[str, str]]:
    """Upstream publishes the levels but not their keys. No level is on two axes, so it tells its own."""
    for key, value in node.items():
        hinted = about or bool(_ABOUT_DIFFICULTY.search(key))
        if isinstance(value, dict):
            yield from _difficulty(value, hinted)
        elif hinted and isinstance(value, str):
            level = value.strip().capitalize()
            yield from ((axis, level) for axis, levels in DIFFICULTY.items() if level in levels)


def parse_checklist(document: Any, file: str) -> tuple[Checklist | None, list[Finding]]:
    if isinstance(document, dict) and isinstance(document.get("questions"), list):
        document = document | {"questions": list(map(_folded, document["questions"]))}
    if findings := check(document, "compass_checklist", file):
        return None, findings
    questions = tuple(
        Question(str(q["question_id"]), q["subdimension"], q["modality_tag"], q["question"].strip())
        for q in document["questions"]
    )
    if twice := [name for name, count in Counter(q.question_id for q in questions).items() if count > 1]:
        return None, [Finding(file, "questions", f"question_id {name!r} is given twice") for name in twice]
    texts = {key: document.get(key) for key in ("video", "caption", "edit_prompt", "labels", "drafted_by")}
    texts["drafted_by"] = texts["drafted_by"] and without_address(texts["drafted_by"])
    return Checklist(questions=questions, **texts), []


def _folded(question: Any) -> Any:
    if not isinstance(question, dict):
        return question
    fixed = [key for key in ("subdimension", "modality_tag") if isinstance(question.get(key), str)]
    return question | {key: fold(question[key]) for key in fixed}
