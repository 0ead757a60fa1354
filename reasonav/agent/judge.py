"""A chat model's opinion of an edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from reasonav.agent.clip import WorkingClip
from reasonav.agent.plan import Step
from reasonav.agent.tools.pictures import small
from reasonav.agent.trace import Check
from reasonav.core.templates import fill
from reasonav.models.chat import Audio, Part, Picture, Request, Traits
from reasonav.models.chat.judge import Judge, JudgeCall
from reasonav.models.chat.reading import read_answer


@dataclass(frozen=True)
class Opinion:
    verdict: Check
    step: str | None = None
    """The step that the judge blames."""
    level: str | None = None


def shown(title: str, clip: WorkingClip, traits: Traits, picture: bool, sound: bool) -> list[Part]:
    parts: list[Part] = [title]
    if picture:
        places = np.unique(np.linspace(0, clip.picture.length - 1, max(traits.frames // 2, 1)).astype(int))
        parts += [Picture(small(clip.picture.frames[index])) for index in places]
    if sound:
        parts.append(Audio(clip.sound.for_models(clip.sound.mixed)))
    return parts


def perceives(judge: Judge, stream: str) -> bool:
    return judge.traits.sees if stream == "video" else judge.traits.hears


def opinions_of(
    judge: Judge,
    statements: Sequence[str],
    before: WorkingClip,
    after: WorkingClip,
    streams: Sequence[str],
    instruction: str = "",
    steps: Sequence[Step] = (),
) -> list[Opinion]:
    """An opinion of each statement. If the model gives none, they are all unchecked."""
    traits = judge.traits
    perception = traits.sees and "video" in streams, traits.hears and "audio" in streams
    answer: dict[str, Any] = {"reason": {"type": "string"}, "true": {"type": "boolean"}}
    if steps:
        answer["step"] = {"enum": [*(step.id for step in steps), None]}
        answer["level"] = {"enum": ["louder", "quieter", None]}
    answers = {"type": "array", "minItems": len(statements), "maxItems": len(statements)}
    answers["items"] = {"type": "object", "properties": answer, "required": ["reason", "true"]}
    schema = {"type": "object", "properties": {"answers": answers}, "required": ["answers"]}
    request = Request.of(
        *shown("Before:", before, traits, *perception),
        *shown("After:", after, traits, *perception),
        fill("judge.txt", "reasonav.agent", statements=statements, instruction=instruction, steps=steps),
        schema=schema,
    )
    verdict = judge.ask([JudgeCall(request, partial(read_answer, schema=schema))])
    if verdict.failures:
        return [Opinion(Check("outage", said, None, 0.0, verdict.failures[0])) for said in statements]
    return [
        Opinion(Check("judge", said, r["true"], float(r["true"]), r["reason"]), r.get("step"), r.get("level"))
        for said, r in zip(statements, verdict.answers["answers"], strict=True)
    ]
