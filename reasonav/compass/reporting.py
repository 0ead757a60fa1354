"""A sample's line of the results, with what the page shows of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reasonav.compass.answers import NO
from reasonav.compass.judge import Case
from reasonav.compass.judging import Judged
from reasonav.compass.measuring import Reading
from reasonav.compass.outputs import MISSING, NO_AUDIO, UNDECODABLE
from reasonav.compass.records import Question
from reasonav.compass.scores import ITEMS
from reasonav.compass.sets import CompassSample
from reasonav.core.runner import Failure
from reasonav.report.clips import ClipCopier, Playback
from reasonav.report.results import UNMEASURED, Protocol, SampleResult

ANSWERS = "judge_answers.jsonl"
_CHECKS = {"instruction_following": "the edit", "fidelity_preserving": "what was to stay"}


def sample_result(
    sample: CompassSample,
    protocol: Protocol,
    fault: Failure | None,
    judged: Judged | None,
    readings: Mapping[str, Reading],
) -> SampleResult:
    judged = judged or (Judged(fault.code, {}, (fault.message,)) if fault else Judged("ok", {}))
    values = judged.metrics | {name: reading.value for name, reading in readings.items()}
    unmeasured = judged.status == "ok" and any(reading.failed for reading in readings.values())
    groups = {}
    if asked := sample.instruction:
        groups = {"branch": asked.branch, **({"operation": asked.operation} if asked.operation else {})}
        groups |= asked.difficulty
    details: dict[str, object] = {}
    if said := judged.answers:
        details = {"answers": said.answers, "realism": said.realism}
    if lacking := [name for name, top in judged.best.items() if top is not None and values[name] is None]:
        details["bounds"] = {name: (judged.worst[name], judged.best[name]) for name in lacking}
    return SampleResult(
        id=sample.id,
        status=UNMEASURED if unmeasured else judged.status,
        source=asked.video if asked else sample.id,
        groups=groups,
        metrics={metric.name: values.get(metric.name) for metric in protocol.metrics},
        notes=(*judged.notes, *(f"{name}: {r.note}" for name, r in readings.items() if r.note)),
        details=details,
    )


def with_playback(result: SampleResult, case: Case | None, clips: ClipCopier) -> SampleResult:
    """The result with its clips, each question beside its answer, and what cost the most."""
    if case is None:
        return result
    answers = result.details.get("answers", {})
    ratings = result.details.get("realism", {})
    questions = case.checklist.questions if answers or ratings else ()
    files = {"source": clips.add_clip(case.source), "video": clips.add_clip(case.edited)}
    findings = [
        (f"{q.question_id}, {q.modality_tag}: {q.question}", answers.get(q.question_id, "unscored"))
        for q in questions
    ]
    findings += [(f"realism: {name}", str(rating)) for name, rating in ratings.items()]
    if questions and case.checklist.labels:
        findings.append(("the checklist", case.checklist.labels))
    shown = Playback(
        instruction=case.instruction,
        files={name: path for name, path in files.items() if path},
        findings=tuple(findings),
    )
    details = shown.added_to(result.details)
    if cause := _cause(
        result, [question for question in questions if answers.get(question.question_id) == NO]
    ):
        details["cause"] = cause
    return replace(result, details=details)


def _cause(result: SampleResult, failed: Sequence[Question]) -> str | None:
    """Editing Intent is the product of two shares of checks, so the smaller cost the most."""
    if result.status in (MISSING, UNDECODABLE, NO_AUDIO):
        return f"What cost the most: {result.notes[0]}."
    if result.metrics.get("editing_intent") is None:
        return None
    worst = min(_CHECKS, key=lambda name: result.metrics[name] or 0)
    if not (own := [question for question in failed if question.subdimension in ITEMS[worst]]):
        return "Nothing cost it much."
    such = f"such as “{own[0].question}”"
    return f"What cost the most: {len(own)} of the checks on {_CHECKS[worst]} failed, {such}"
