"""`review.json`: the decisions that the served page has saved, until they are applied."""

from collections.abc import Collection, Sequence
from pathlib import Path

from reasonav.core.files import STATE, update_file
from reasonav.core.locking import taking_turns
from reasonav.core.schemas import to_json
from reasonav.editbench.bench import layout
from reasonav.editbench.reviewing.decisions import Decision, Decisions, read_own


def read_pending(bench: Path) -> list[Decision]:
    waiting = read_own(bench / layout.PENDING).decisions
    applied = read_own(bench / layout.DECISIONS).applied if waiting else set()
    return [decision for decision in waiting if (decision.id, decision.time) not in applied]


def save_pending(bench: Path, remove: Collection[Decision], add: Sequence[Decision]) -> None:
    """A page names what it replaces. So what another page saved meanwhile stays, and shows as a conflict."""
    replaced = {(decision.id, decision.time) for decision in (*remove, *add)}
    (bench / STATE).mkdir(exist_ok=True)
    with taking_turns(bench / STATE / "review.lock"):
        others = [
            decision for decision in read_pending(bench) if (decision.id, decision.time) not in replaced
        ]
        update_file(bench / layout.PENDING, to_json(Decisions(decisions=(*others, *add)), indent=2))
