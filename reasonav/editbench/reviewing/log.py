"""A bench's `decisions.json`: an append-only log of who decided what about which version of a sample."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reasonav.core.errors import InputError, Rejection
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.reviewing.decisions import REJECTED, Decision, Seen, read_own


def by_sample(log: Iterable[Decision]) -> defaultdict[str, list[Decision]]:
    entries = defaultdict(list)
    for decision in log:
        entries[decision.id].append(decision)
    return entries


def fold(log: Iterable[Decision]) -> dict[str, Decision]:
    """By sample, the one decision that these come to."""
    standing: dict[str, Decision] = {}
    for decision in log:
        earlier = standing.pop(decision.id, None)
        if decision.action != "withdraw":
            standing[decision.id] = _followed(earlier, decision) if earlier else decision
    return dict(sorted(standing.items()))


def _followed(earlier: Decision, later: Decision) -> Decision:
    if earlier.action == "reject":
        return _seconded(earlier, later) if later.action == "reject" else earlier
    if earlier.action != "correct" or later.action == "reject" or earlier.outdated_by(later.sample):
        return later
    if later.action == "accept":  # an acceptance of a corrected sample keeps the correction
        return replace(earlier, sample=later.sample or earlier.sample)
    return _combined(earlier, later)


def _seconded(earlier: Decision, later: Decision) -> Decision:
    """With both reviewers' names and notes. One reviewer's later note replaces the earlier."""
    later = replace(later, sample=later.sample or earlier.sample)
    if earlier.reviewer and earlier.reviewer == later.reviewer:
        return later
    reviewers = _joined(earlier.reviewer, later.reviewer)
    return replace(later, reviewer=reviewers, note=_joined(earlier.note, later.note))


def _joined(*texts: str | None) -> str | None:
    parts = (part for text in texts if text for part in text.split("; "))
    return "; ".join(dict.fromkeys(parts)) or None


def _combined(earlier: Decision, later: Decision) -> Decision:
    return replace(
        later,
        window=later.window or earlier.window,
        instruction=later.instruction or earlier.instruction,
        target=later.target or earlier.target,
        struck=tuple(dict.fromkeys((*earlier.struck, *later.struck))),
        note=later.note or earlier.note,
    )


def rejections(standing: Mapping[str, Decision]) -> dict[str, Rejection]:
    return {
        name: Rejection(name, "rejected in review" + (f": {d.note}" if d.note else ""), code=REJECTED)
        for name, d in standing.items()
        if d.action == "reject"
    }


def seen_now(bench: Path, annotation: Annotation) -> Seen:
    with suppress(InputError):  # one damaged origin must not cost the page or the card
        return Seen.of(bench, annotation)
    return Seen(annotation.sub_track)


def reviewed(bench: Path, annotations: Sequence[Annotation]) -> dict[str, Decision]:
    """The rejections that were carried out, and each other decision whose sample is still what was seen."""
    record = read_own(bench / layout.DECISIONS)
    applied = record.applied
    present = {annotation.id: annotation for annotation in annotations}
    # A decision from the page that has no outcome was put there by hand, and waits for the next command.
    log = (d for d in record.decisions if not d.time or (d.id, d.time) in applied)

    def holds(decision: Decision) -> bool:
        if decision.action == "reject":
            return decision.id not in present
        if not (annotation := present.get(decision.id)):
            return False
        now = seen_now(bench, annotation)
        return not decision.lapsed_by(now) and (
            decision.action == "accept" or _is_made(decision, annotation, now)
        )

    return {name: decision for name, decision in fold(log).items() if holds(decision)}


def _is_made(correction: Decision, annotation: Annotation, now: Seen) -> bool:
    """Whether the sample has this correction.

    One that was added to the log by hand may not be applied yet.
    """
    return (
        correction.sample is not None
        and correction.window in (None, annotation.edit_window)
        and correction.instruction in (None, annotation.instruction, now.instruction)
    )
