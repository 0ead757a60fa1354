"""Judging many edits at once. A method's failure scores 0; a judge's failure scores nothing."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from reasonav.compass.answers import NOT_APPLICABLE, RATINGS, Answers
from reasonav.compass.judge import AnswerSource, Case
from reasonav.compass.model_judge import ModelAnswers
from reasonav.compass.outputs import NO_AUDIO, REFUSED, fault_of
from reasonav.compass.scores import GATED, METRICS, Scores, bounds, scores
from reasonav.core.progress import SHOWN
from reasonav.core.runner import Failure
from reasonav.core.threads import threaded
from reasonav.models.chat.judge import Verdict
from reasonav.report.results import FAILED_CALLS, NOTHING_JUDGED, UNSCORED


@dataclass(frozen=True)
class Judged:
    """`worst` and `best` are the scores if all that is unanswered went badly, and well."""

    status: str
    metrics: Scores
    notes: tuple[str, ...] = ()
    answers: Answers | None = None
    worst: Scores = field(default_factory=dict)
    best: Scores = field(default_factory=dict)


def find_faults(cases: Sequence[Case]) -> dict[str, Failure]:
    """The faults of those outputs that have one."""
    faults = threaded(lambda case: fault_of(case.source, case.edited), cases, "Decoding")
    return {case.id: fault for case, fault in zip(cases, faults, strict=True) if fault}


def to_ask(cases: Iterable[Case], faults: Mapping[str, Failure], upstream: bool) -> list[Case]:
    """What is worth a call. Of an output that lost its sound, that is the picture alone."""
    asked = []
    for case in cases:
        if case.id not in faults:
            asked.append(case)
        elif faults[case.id].code == NO_AUDIO:
            seen = tuple(q for q in case.checklist.questions if q.modality_tag == "video" and not upstream)
            asked.append(replace(case, checklist=replace(case.checklist, questions=seen)))
    return asked


def judge_all(
    cases: Sequence[Case],
    faults: Mapping[str, Failure],
    source: AnswerSource,
    *,
    upstream: bool = False,
    concurrency: int,
) -> dict[str, Judged]:
    asked = to_ask(cases, faults, upstream)
    if isinstance(source, ModelAnswers) and SHOWN.get():
        print(source.cost(asked), file=sys.stderr)
    verdicts = dict(
        zip([case.id for case in asked], threaded(source, asked, "Judging", concurrency), strict=True)
    )
    score = _score_as_upstream if upstream else _score_fairly
    return {
        case.id: score(
            case,
            faults.get(case.id),
            verdicts.get(case.id, Verdict(Answers(id=case.id))),
            source.rates_realism,
        )
        for case in cases
    }


def _score_fairly(case: Case, fault: Failure | None, verdict: Verdict[Answers], rates: bool) -> Judged:
    if fault and fault.code == REFUSED:
        return Judged(REFUSED, {}, (fault.message,))
    questions = case.checklist.questions
    said = verdict.answers
    found = scores(questions, said.answers, said.realism)
    worst, best = bounds(questions, said.answers, said.realism if rates else None)
    if fault:
        # What a judge said of a sound that is not there must not decide which scores apply.
        applies = bounds(questions, {}, {} if rates else None)[1]
        spared = "_video" if fault.code == NO_AUDIO else ()
        zeros = {name: 0.0 for name, top in applies.items() if top is not None and not name.endswith(spared)}
        notes = (fault.message, *verdict.failures)
        return Judged(fault.code, found | zeros, notes, said, worst | zeros, best | zeros)
    notes = _unanswered(case, verdict, rates)
    return Judged(UNSCORED if notes else "ok", found, notes, said, worst, best)


def _score_as_upstream(case: Case, fault: Failure | None, verdict: Verdict[Answers], rates: bool) -> Judged:
    """The checklist, and realism, each count whole or not at all."""
    questions = case.checklist.questions
    said = verdict.answers
    whole = not fault and all(question.question_id in said.answers for question in questions)
    ratings = dict(said.realism) if all(name in said.realism for name in RATINGS["video"]) else {}
    if fault:
        ratings |= dict.fromkeys(RATINGS["audio"], NOT_APPLICABLE)
    found = scores(questions, said.answers if whole else {}, ratings)
    found |= {f"{name}_gated": None for name in GATED}
    notes = (fault.message,) if fault else _unanswered(case, verdict, rates)
    return Judged(fault.code if fault else UNSCORED if notes else "ok", found, notes, said)


def _unanswered(case: Case, verdict: Verdict[Answers], rates: bool) -> tuple[str, ...]:
    said = verdict.answers
    names = [q.question_id for q in case.checklist.questions if q.question_id not in said.answers]
    names += [name for held in RATINGS.values() for name in held if rates and name not in said.realism]
    return (f"no answer to {', '.join(names)}", *verdict.failures) if names else ()


def judge_details(judged: Iterable[Judged], source: ModelAnswers) -> dict[str, object]:
    """For the summary: what was spent and, if a judge was needed and gave not one answer, that it failed."""
    said = [one.answers for one in judged if one.answers and one.answers.judge]
    answered = any(one.answers or set(one.realism.values()) - {NOT_APPLICABLE} for one in said)
    faults = {NOTHING_JUDGED: bool(said) and not answered, FAILED_CALLS: len(source.judge.failures)}
    return {"usage": source.judge.chat.usage, **{name: value for name, value in faults.items() if value}}


def mean_bounds(judged: Iterable[Judged]) -> dict[str, tuple[float, float]]:
    """For each score that some sample lacks, the least and the most that its mean could be."""
    judged = list(judged)
    found = {}
    for name in (metric.name for metric in METRICS):
        ends = [
            (j.worst[name], j.best[name], j.metrics[name]) for j in judged if j.best.get(name) is not None
        ]
        if any(value is None for *_, value in ends):
            worst, best = (round(fmean(end[side] or 0.0 for end in ends), 2) for side in (0, 1))
            found[name] = worst, best
    return found


def remarks(judged: Sequence[Judged], source: AnswerSource) -> list[str]:
    """What a reader of the means must know."""
    notes = []
    if isinstance(source, ModelAnswers):
        traits = source.judge.traits
        for able, sense, tag in ((traits.hears, "hear", "audio"), (traits.sees, "see", "video")):
            if not able:
                notes.append(f"The judge cannot {sense}, so {tag} and general items are unscored.")
        if failures := [note for j in judged if j.status == UNSCORED for note in j.notes[1:]]:
            notes.append(f"Some calls gave no answer; the next run makes only those. First: {failures[0]}")
    for name, (worst, best) in mean_bounds(judged).items():
        if not name.endswith(("_video", "_audio", "_gated")):
            lacking = sum(j.best.get(name) is not None and j.metrics[name] is None for j in judged)
            notes.append(
                f"{name} lacks {lacking} of its samples; with them, it lies in {worst:.1f} to {best:.1f}."
            )
    return notes
