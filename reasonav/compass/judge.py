"""An edit to judge, and where its answers come from: a file, or a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from reasonav.compass.answers import Answers, read_answers
from reasonav.compass.records import Checklist
from reasonav.compass.sets import CompassSample
from reasonav.models.chat.judge import Verdict


@dataclass(frozen=True)
class Case:
    """One edit to judge."""

    id: str
    instruction: str
    checklist: Checklist
    source: Path
    edited: Path
    reference: Path | None = None


class AnswerSource(Protocol):
    @property
    def settings(self) -> Mapping[str, Any]:
        """`judge` and `prompts`, for the protocol: results compare only if these are equal."""

    @property
    def rates_realism(self) -> bool: ...

    def __call__(self, case: Case) -> Verdict[Answers]:
        """Threads may call this at once."""


class RecordedAnswers:
    def __init__(self, path: Path, upstream: bool) -> None:
        self.recorded, self._faults = read_answers(path, upstream)
        names = sorted({answers.judge for answers in self.recorded.values() if answers.judge})
        self.settings = {"judge": " ".join(["recorded", *names]), "prompts": None}
        self.rates_realism = any(answers.realism for answers in self.recorded.values())
        self._file = path.name

    def __call__(self, case: Case) -> Verdict[Answers]:
        if case.id not in self.recorded:
            return Verdict(Answers(id=case.id), (f"{self._file} has no answers for it",))
        return Verdict(self.recorded[case.id])

    def remarks(self, samples: Sequence[CompassSample]) -> list[str]:
        """What in the file was of no use."""
        strays = sorted(self.recorded.keys() - {sample.id for sample in samples})
        note = f"{self._file} answers {len(strays)} ids that are not in the set: {', '.join(strays[:5])}"
        notes = [note] if strays else []
        for sample in samples:
            if sample.id in self.recorded and sample.checklist:
                asked = {question.question_id for question in sample.checklist.questions}
                if unknown := sorted(self.recorded[sample.id].answers.keys() - asked):
                    notes.append(
                        f"{self._file} answers {', '.join(unknown)} of {sample.id}, which its checklist lacks"
                    )
        return notes + self._faults
