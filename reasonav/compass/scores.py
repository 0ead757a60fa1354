"""From answers to scores, 0 to 100. A score is None if it has no items, or if any is unanswered.

    instruction_following = 100 * yes / n       fidelity_preserving = 100 * yes / n
    editing_intent = instruction_following * fidelity_preserving / 100
    realism = (mean rating - 1) / 4 * 100

Every step rounds where upstream's does, so that both modes agree wherever nothing went wrong.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

from reasonav.compass.answers import NO, RATINGS, YES, Rating
from reasonav.compass.records import Question
from reasonav.report.results import Metric

Scores = dict[str, float | None]

ITEMS = {
    "instruction_following": ("instruction_correctness",),
    "fidelity_preserving": ("non_edit_preservation", "hallucination_control"),
    "edit_response": ("edit_response",),
}
_MEANINGS = {
    "editing_intent": "instruction following times fidelity preserving",
    "instruction_following": "the share of checks on the edit that pass",
    "fidelity_preserving": "the share of checks on everything else that pass",
    "realism": "how natural the output is, seen alone",
    "edit_response": "whether anything changed where it was asked to",
}
GATED = ("fidelity_preserving", "realism")
METRICS = (
    *(Metric(name, meaning, 100) for name, meaning in _MEANINGS.items()),
    *(Metric(f"{name}_gated", "0 where no edit_response check passes", 100) for name in GATED),
    *(Metric(f"{name}_{tag}", f"from the {tag} items alone", 100) for tag in RATINGS for name in _MEANINGS),
)


def scores(
    questions: Sequence[Question], answers: Mapping[str, str], realism: Mapping[str, Rating]
) -> Scores:
    found = _realism(realism)
    for suffix, tags in (("", ("video", "audio", "general")), ("_video", ("video",)), ("_audio", ("audio",))):
        shares = {
            name: _share(
                [q for q in questions if q.subdimension in kinds and q.modality_tag in tags], answers
            )
            for name, kinds in ITEMS.items()
        }
        made, kept = shares["instruction_following"], shares["fidelity_preserving"]
        shares["editing_intent"] = None if made is None or kept is None else round(made * kept / 100, 2)
        found |= {name + suffix: share for name, share in shares.items()}
    response = found["edit_response"]
    for name in GATED:
        value = found[name]
        gated = value if response else 0.0
        found[f"{name}_gated"] = None if value is None or response is None else gated
    return {metric.name: found[metric.name] for metric in METRICS}


def bounds(
    questions: Sequence[Question], answers: Mapping[str, str], realism: Mapping[str, Rating] | None
) -> tuple[Scores, Scores]:
    """The scores if all that is unanswered went badly, and if it went well. None: realism is not rated."""

    def filled(answer: str, rating: int) -> Scores:
        ratings = {} if realism is None else {n: realism.get(n, rating) for v in RATINGS.values() for n in v}
        return scores(
            questions, {q.question_id: answers.get(q.question_id, answer) for q in questions}, ratings
        )

    return filled(NO, 1), filled(YES, 5)


def _share(questions: Sequence[Question], answers: Mapping[str, str]) -> float | None:
    said = [answers.get(question.question_id) for question in questions]
    return None if not said or None in said else round(100 * said.count(YES) / len(said), 2)


def _realism(ratings: Mapping[str, Rating]) -> Scores:
    whole = {tag: all(name in ratings for name in names) for tag, names in RATINGS.items()}
    means = {
        f"realism_{tag}": round(fmean(numbers), 4)
        for tag, names in RATINGS.items()
        if whole[tag] and (numbers := [r for name in names if not isinstance(r := ratings[name], str)])
    }
    if all(whole.values()) and means:
        means["realism"] = round(fmean(means.values()), 4)
    absent: Scores = dict.fromkeys(("realism", "realism_video", "realism_audio"))
    return absent | {name: round((mean - 1) / 4 * 100, 2) for name, mean in means.items()}
