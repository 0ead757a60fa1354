"""Editing Intent and Realism for a bench's samples, by AVE-Compass's protocol."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reasonav.compass.judge import Case
from reasonav.compass.judging import Judged, examine, judge_all, judge_details, remarks
from reasonav.compass.model_judge import ModelAnswers
from reasonav.compass.scores import METRICS
from reasonav.core.files import temporary_folder
from reasonav.core.hashing import digest
from reasonav.core.threads import CONCURRENCY
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.scoring.checklists import checklist_for
from reasonav.models.chat import Chat

__all__ = ["METRICS", "Edit", "Judgement", "checklist_for", "judge_edits"]

Edit = tuple[Annotation, Callable[[Path], tuple[Path, Path | None]], Path | None]
"""An annotation; a function from a scratch folder to the source and the reference image; the output."""


@dataclass(frozen=True)
class Judgement:
    """`samples` has each id's `metrics`, `notes` and `status`. `settings` belong in the protocol."""

    samples: Mapping[str, Judged]
    settings: Mapping[str, Any]
    notes: Sequence[str]
    """For the summary: what the judge could not do, and the bounds that this leaves."""
    details: Mapping[str, object]


def judge_edits(
    spec: str | Chat,
    cache: Path,
    max_calls: int | None,
    edits: Sequence[Edit],
    *,
    concurrency: int = CONCURRENCY,
) -> Judgement:
    """An output must carry its sound: one that is missing, broken or without a track scores 0."""
    judge = ModelAnswers(spec, cache, max_calls)
    with temporary_folder() as folder:
        cases = []
        for number, (annotation, fetch, edited) in enumerate(edits):
            (scratch := folder / str(number)).mkdir()
            source, reference = fetch(scratch)
            edited = edited or Path(folder, "absent", f"{annotation.id}.mp4")
            checklist = checklist_for(annotation)
            cases.append(Case(annotation.id, annotation.instruction, checklist, source, edited, reference))
        samples = judge_all(cases, examine(cases), judge, concurrency=concurrency)
    settings = {**judge.settings, "checklists": digest(sorted(digest(case.checklist) for case in cases))}
    return Judgement(
        samples, settings, remarks(list(samples.values()), judge), judge_details(samples.values(), judge)
    )
