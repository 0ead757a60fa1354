"""Opening the log, with whatever the bench has carried out and the log lacks.

That is the case in a pulled bench, which names no rejected sample, and where the file was lost or replaced.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError, Rejection
from reasonav.core.schemas import peek
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import Origin
from reasonav.editbench.reviewing.decisions import (
    REJECTED,
    Decision,
    Decisions,
    Seen,
    merge,
    read_own,
    withheld,
)
from reasonav.editbench.reviewing.log import by_sample, fold


@dataclass(frozen=True)
class _Report:
    rejected: tuple[Rejection, ...]


def left_out(bench: Path) -> set[str]:
    """The samples that the last command left out because a reviewer had rejected them."""
    report = peek(bench / layout.REPORT, _Report) or _Report(())
    return {why.id for why in report.rejected if why.code == REJECTED}


def open_log(bench: Path, offered: Collection[str] = (), only: str | None = None) -> Decisions:
    """`offered` are the ids that could become samples. With `only`, other samples' entries are left out."""
    path = bench / layout.DECISIONS
    record = read_own(path)
    _, conflicts = merge([record.decisions], record.applied)
    for name, why in conflicts.items():
        raise InputError(f"{path}: {name}: {why}")
    logged = by_sample(record.decisions)
    named = {name for name in offered if withheld(name) in record.withheld}
    carried_out = [Decision(id=name, action="reject") for name in sorted(named | left_out(bench))]
    carried_out += _corrections(bench, only)
    lost = [d for d in carried_out if _effects([d, *logged[d.id]]) != _effects(logged[d.id])]
    log = [_with_version(bench, d) for d in (*lost, *record.decisions) if only in (None, d.id)]
    unnamed = set(record.withheld) - set(map(withheld, named))
    return Decisions(decisions=tuple(log), outcomes=record.outcomes, withheld=tuple(sorted(unnamed)))


def _effects(log: list[Decision]) -> list[object]:
    return [decision.effect for decision in fold(log).values()]


def _with_version(bench: Path, decision: Decision) -> Decision:
    """Entries from before format version 3, and those written by hand, are about the sample as it is now."""
    is_known = decision.sample and decision.sample.fingerprint
    is_to_be_applied = decision.action == "correct" and not decision.sample
    return decision if is_known or is_to_be_applied else decision.about(Seen.find(bench, decision.id))


def _corrections(bench: Path, only: str | None) -> Iterator[Decision]:
    paths = [bench / layout.origin_path(only)] if only else sorted(bench.glob(layout.origin_path("*")))
    for path in paths:
        if (origin := peek(path, Origin)) and (made := origin.correction):
            yield Decision(
                id=origin.row.id,
                action="correct",
                window=made.window,
                instruction=made.instruction,
                target=made.target or None,
                struck=made.struck or (),
                sample=Seen(origin.sub_track, origin.span, made.built_instruction),
            )
