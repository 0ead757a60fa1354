"""How far a bench has been reviewed, by the decisions that were applied to it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.reviewing.decisions import Decision, Seen, read_own


def seen_now(bench: Path, annotation: Annotation) -> Seen:
    with suppress(InputError):  # one damaged origin must not cost the page or the card
        return Seen.of(bench, annotation)
    return Seen(annotation.sub_track)


def standing(bench: Path, annotations: Sequence[Annotation]) -> dict[str, Decision]:
    """The rejections, and each other decision whose sample is still what its reviewer saw."""
    present, found = {annotation.id: annotation for annotation in annotations}, {}
    for decision in read_own(bench / layout.DECISIONS).decisions:
        if decision.time or decision.action == "withdraw":  # put there by hand, and not yet applied
            continue
        if annotation := present.get(decision.id):
            if decision.action != "reject" and not decision.lapsed_by(seen_now(bench, annotation)):
                found[decision.id] = decision
        elif decision.action == "reject":
            found[decision.id] = decision
    return found
