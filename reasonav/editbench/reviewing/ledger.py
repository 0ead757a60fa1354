"""The decisions that stand for a bench, which it keeps in its `decisions.json`.

What is already applied counts first, so that losing or overwriting that file undoes nothing. Then come
the file's decisions, and then this run's. One that cannot be applied gives way to the one before it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import write_file
from reasonav.core.output import holds_work
from reasonav.core.schemas import peek, to_json
from reasonav.editbench import layout
from reasonav.editbench.corpus import Rejection
from reasonav.editbench.origin import Correction, Origin
from reasonav.editbench.reviewing.decisions import Decision, Decisions, Seen, read_decisions

REJECTED = "reviewer"
_REASON = "rejected in review"


class Ledger:
    def __init__(self, bench: Path, new: Iterable[Decision] = ()) -> None:
        self._bench, self._file = bench, bench / layout.DECISIONS
        self._history: dict[str, list[Decision]] = defaultdict(list)
        self._unapplied: set[Rejection] = set()
        own = [*_applied(bench), *(read_decisions(self._file) if holds_work(self._file) else ())]
        self._kept = {decision.id: self._enter(decision) for decision in own}
        self._rejected_before = self.ever_rejected()
        for decision in new:
            self._enter(decision)

    def _enter(self, decision: Decision) -> Decision:
        now, last = self.seen(decision.id), self.get(decision.id)
        # A rejected sample has left the bench, so only its rejection still knows what it was.
        gone = last.sample if last and last.action == decision.action == "reject" else None
        decision = replace(decision, sample=decision.sample or now or gone)
        if decision.action == "reject" and (change := decision.outdated_by(now)):
            self._unapplied.add(Rejection(decision.id, "stale", change))
            return decision
        if decision.action == "correct" and last and last.action == "reject":
            reason = "the sample is rejected; withdraw that first"
            self._unapplied.add(Rejection(decision.id, "refused", reason))
            return last
        if decision.action == "correct" and last and not last.outdated_by(decision.sample):
            decision = replace(
                decision,
                window=decision.window or last.window,
                instruction=decision.instruction or last.instruction,
                note=decision.note or last.note,
            )
        if decision != last:
            self._history[decision.id].append(decision)
        return decision

    def seen(self, sample_id: str) -> Seen | None:
        try:
            return Seen.find(self._bench, sample_id)
        except InputError:  # a damaged sample, which this run is about to make again
            return None

    def get(self, sample_id: str) -> Decision | None:
        """The sample's rejection or correction, if it has one."""
        history = self._history.get(sample_id)
        return history[-1] if history and history[-1].action != "withdraw" else None

    def standing(self, action: str) -> list[Decision]:
        return [d for name in sorted(self._history) if (d := self.get(name)) and d.action == action]

    def unconfirmed(self) -> list[Decision]:
        """This run's rejections of samples that the bench does not have."""
        return [
            d for d in self.standing("reject") if d.id not in self._rejected_before and not self.seen(d.id)
        ]

    def keep_standing(self, sample_id: str, code: str, reason: str) -> None:
        """Set aside a withdrawal that cannot be carried out, so that what it withdraws is not forgotten."""
        history = self._history.get(sample_id, [])
        while any(d.action != "withdraw" for d in history) and history[-1].action == "withdraw":
            self.set_aside(sample_id, code, reason)

    def ever_rejected(self) -> set[str]:
        return {name for name, history in self._history.items() if any(d.action == "reject" for d in history)}

    def held(self) -> dict[str, Seen]:
        """What each sample was when it was decided on, unless the bench has since made it something else."""
        return {
            name: decision.sample
            for name in self._history
            for decision in self._history[name]
            if decision.sample and not decision.outdated_by(self.seen(name))
        }

    def rejections(self) -> dict[str, Rejection]:
        return {
            d.id: Rejection(d.id, REJECTED, f"{_REASON}: {d.note}" if d.note else _REASON)
            for d in self.standing("reject")
        }

    def correction(self, sample_id: str, now: Seen) -> Correction | None:
        """The latest correction that was made about this very sample."""
        while (decision := self.get(sample_id)) and decision.action == "correct":
            if not (change := decision.outdated_by(now)):
                built = decision.sample.instruction if decision.sample else None
                return Correction(decision.window, decision.instruction, built)
            self.set_aside(sample_id, "stale", change)
        return None

    def set_aside(self, sample_id: str, code: str, reason: str) -> None:
        """Report the sample's latest decision, and go back to the one before it."""
        self._history[sample_id].pop()
        self._unapplied.add(Rejection(sample_id, code, reason))

    @property
    def unapplied(self) -> tuple[Rejection, ...]:
        return tuple(sorted(self._unapplied))

    def save(self) -> None:
        """A decision that once stood is kept even while it cannot be applied, until it is withdrawn."""
        latest = self._kept | {name: history[-1] for name, history in self._history.items() if history}
        decisions = tuple(
            replace(decision, sample=decision.sample or self.seen(name))
            for name, decision in sorted(latest.items())
            if decision.action != "withdraw"
        )
        if decisions:
            write_file(self._file, to_json(Decisions(decisions=decisions), indent=2))
        elif latest:
            self._file.unlink(missing_ok=True)


@dataclass(frozen=True)
class _Report:
    rejected: tuple[Rejection, ...]


def _applied(bench: Path) -> Iterator[Decision]:
    """The decisions that the build report and the samples' origins show to have been applied."""
    report = peek(bench / layout.REPORT, _Report)
    for rejection in report.rejected if report else ():
        if rejection.code == REJECTED:
            note = rejection.reason.removeprefix(_REASON).removeprefix(": ")
            yield Decision(id=rejection.id, action="reject", note=note or None)
    for path in bench.glob(layout.origin_path("*")):
        if (origin := peek(path, Origin)) and (made := origin.correction):
            seen = Seen(origin.sub_track, origin.span, made.built_instruction)
            yield Decision(
                id=origin.row.id,
                action="correct",
                window=made.window,
                instruction=made.instruction,
                sample=seen,
            )
