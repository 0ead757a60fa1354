"""The decisions that stand for a bench, which it keeps in its `decisions.json`.

What is already applied counts first, so that losing or overwriting that file undoes nothing. Then come
the file's decisions, and then this run's. One that cannot be applied gives way to the one before it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import UNSET

from reasonav.core.errors import InputError, Rejection
from reasonav.core.files import update_file
from reasonav.core.schemas import peek, to_json
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import Correction, Origin
from reasonav.editbench.reviewing.decisions import (
    Decision,
    DecisionOutcome,
    Decisions,
    Seen,
    merge,
    read_own,
    withheld,
)

REJECTED = "reviewer"
# The codes of a decision that cannot be applied. The sample itself is sound.
REFUSED, STALE, ABSENT, CONFLICT = "refused", "stale", "absent", "conflict"
# Reported as `refused`, where it is the target or a struck instance that is.
WRONG_INSTANCES = "wrong_instances"
NOT_APPLIED = (REFUSED, STALE, WRONG_INSTANCES)
_REASON = "rejected in review"


class Ledger:
    def __init__(
        self,
        bench: Path,
        files: Sequence[Sequence[Decision]] = (),
        last: Sequence[Decision] = (),
        only: str | None = None,
        offered: Collection[str] = (),
    ) -> None:
        """This run's decisions are those of `files`, merged, and then `last`.

        A ledger of `only` one sample is quicker to read, and must not be saved. `offered` are the ids
        that could become samples; any of them that a pulled release withheld is rejected.
        """
        self._bench, self._file = bench, bench / layout.DECISIONS
        self._history: dict[str, list[Decision]] = defaultdict(list)
        self._stored = stored = read_own(self._file)
        self._saved_effects = {(d.id, d.effect) for d in stored.decisions if d.sample and not d.time}
        own, earlier_conflicts = merge([stored.decisions], stored.applied)
        new, conflicts = merge(files, stored.applied)
        self._unapplied = {Rejection(name, why, code=CONFLICT) for name, why in conflicts.items()}
        if earlier_conflicts:
            name, why = min(earlier_conflicts.items())
            raise InputError(f"{self._file}: {name}: {why}")
        self.new, self._timed = [*new, *last], [decision for decision in (*own, *new) if decision.time]
        known = sorted(name for name in offered if withheld(name) in stored.withheld)
        self._withheld = tuple(sorted(set(stored.withheld).difference(map(withheld, known))))
        own = [*(Decision(id=name, action="reject") for name in known), *own]
        own = [decision for decision in (*_applied(bench, only), *own) if only in (None, decision.id)]
        self._kept = {decision.id: self._enter(decision) for decision in own}
        self._rejected_before = self.ever_rejected()
        self._applied_at = {name: time or "" for name, time in sorted(stored.applied)}
        self._in_part: set[str] = set()
        for decision in self.new:
            if change := self._outdated(decision, is_built=decision.id in offered):
                self._unapplied.add(Rejection(decision.id, change, code=STALE))
            else:
                self._enter(decision)

    def _outdated(self, new: Decision, is_built: bool) -> str | None:
        """An earlier acceptance is not reported so: it only stops counting while its sample is another."""
        if new.time and new.time < self._applied_at.get(new.id, ""):
            return "a later decision about the sample has been applied"
        if new.action != "accept":
            return None
        now, last = self.seen(new.id), self.get(new.id)
        # A build is given the same file again and again, so this may be the very acceptance that has lapsed.
        is_blind = not (new.sample and new.sample.fingerprint)
        if is_built and is_blind and last and last.action == "accept" and last.lapsed_by(now):
            return "the sample has changed since it was accepted; accept it again in the page, or by rederive"
        return new.lapsed_by(now)

    def _enter(self, decision: Decision) -> Decision:
        last = self.get(decision.id)
        # Most decisions are acceptances, and reading each one's sample would slow every build.
        is_known = decision.action == "accept" and decision.sample and decision.sample.fingerprint
        now = None if is_known else self.seen(decision.id)
        # A rejected sample has left the bench, so only its rejection still knows what it was.
        gone = last.sample if last and last.action == decision.action == "reject" else None
        decision = replace(_about(decision, now or gone), time=None)
        if decision.action == "reject" and (change := decision.outdated_by(now)):
            self._unapplied.add(Rejection(decision.id, change, code=STALE))
            return decision
        if decision.action in ("accept", "correct") and last and last.action == "reject":
            reason = "the sample is rejected; withdraw that first"
            self._unapplied.add(Rejection(decision.id, reason, code=REFUSED))
            return last
        if last and last.action == decision.action == "reject":
            decision = _seconded(last, decision)
        if last and last.action == "correct" and not last.outdated_by(decision.sample):
            if decision.action == "accept":
                last = self._history[decision.id][-1] = _vouching_for(last, decision.sample)
                return last
            if decision.action == "correct":
                decision = _combined(last, decision)
        if decision != last:
            self._history[decision.id].append(decision)
        return decision

    def seen(self, sample_id: str) -> Seen | None:
        try:
            return Seen.find(self._bench, sample_id)
        except InputError:  # a damaged sample, which this run is about to make again
            return None

    def get(self, sample_id: str) -> Decision | None:
        """The decision that stands for the sample, if any does."""
        history = self._history.get(sample_id)
        return history[-1] if history and history[-1].action != "withdraw" else None

    def standing(self, action: str) -> list[Decision]:
        return [d for name in sorted(self._history) if (d := self.get(name)) and d.action == action]

    def needing_samples(self) -> list[Decision]:
        """The corrections, and this run's acceptances: these cannot apply to a sample that is not there."""
        new = {decision.id for decision in self.new}
        return [*self.standing("correct"), *(d for d in self.standing("accept") if d.id in new)]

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

    def taken_back(self) -> set[str]:
        return self.ever_rejected() - self.rejections().keys()

    def held(self) -> dict[str, Seen]:
        """What each sample was when it was decided on, unless the bench has since made it something else."""
        return {
            name: decision.sample
            for name, history in self._history.items()
            for decision in history
            if decision.sample and not decision.outdated_by(self.seen(name))
        }

    def rejections(self) -> dict[str, Rejection]:
        return {
            d.id: Rejection(d.id, f"{_REASON}: {d.note}" if d.note else _REASON, code=REJECTED)
            for d in self.standing("reject")
        }

    def correction(self, sample_id: str, now: Seen) -> Correction | None:
        """The latest correction that was made about this very sample."""
        while (decision := self.get(sample_id)) and decision.action == "correct":
            if not (change := decision.outdated_by(now)):
                built = decision.sample.instruction if decision.sample else None
                instances = decision.target or UNSET, decision.struck or UNSET
                return Correction(decision.window, decision.instruction, built, *instances)
            self.set_aside(sample_id, STALE, change)
        return None

    def refuse(self, sample_id: str, code: str, reason: str) -> None:
        """Set aside the part of the latest correction that is at fault: its window, or its struck instances.

        If the new target is at fault, the whole correction is set aside, as its wording may name that target.
        """
        history = self._history[sample_id]
        latest = history[-1]
        self.set_aside(sample_id, STALE if code == STALE else REFUSED, reason)
        before = self.get(sample_id) or Decision(id=sample_id, action="accept")
        rest = replace(latest, window=before.window)
        if code == WRONG_INSTANCES:
            rest = replace(latest, struck=before.struck) if latest.target == before.target else latest
        if code != STALE and rest != latest and any(rest.effect) and rest.effect != before.effect:
            history.append(rest)
            self._in_part.add(sample_id)

    def set_aside(self, sample_id: str, code: str, reason: str) -> None:
        """Report the sample's latest decision, and go back to the one before it."""
        self._history[sample_id].pop()
        self._in_part.discard(sample_id)
        self._unapplied.add(Rejection(sample_id, reason, code=code))

    @property
    def unapplied(self) -> tuple[Rejection, ...]:
        return tuple(sorted(self._unapplied))

    def save(self) -> None:
        """A decision that once stood is kept even while it cannot be applied, until it is withdrawn."""
        latest = self._kept | {name: history[-1] for name, history in self._history.items() if history}
        decisions = tuple(
            self._as_saved(decision)
            for _, decision in sorted(latest.items())
            if decision.action != "withdraw"
        )
        outcomes = {(outcome.id, outcome.time): outcome for outcome in self._stored.outcomes}
        for decision in self._timed:
            assert decision.time
            refusal = "; ".join(why.reason for why in self.unapplied if why.id == decision.id)
            applied = not refusal or decision.id in self._in_part
            outcomes[decision.id, decision.time] = DecisionOutcome(
                decision.id, decision.time, applied, refusal or None
            )
        if decisions or outcomes or self._withheld:
            in_order = tuple(outcomes[key] for key in sorted(outcomes))
            record = Decisions(decisions=decisions, outcomes=in_order, withheld=self._withheld)
            update_file(self._file, to_json(record, indent=2))
        elif latest:
            self._file.unlink(missing_ok=True)

    def _as_saved(self, decision: Decision) -> Decision:
        """A new correction vouches for the sample that it has made."""
        if decision.action == "correct" and (decision.id, decision.effect) not in self._saved_effects:
            now = self.seen(decision.id)
            return _vouching_for(_about(decision, now), now)
        return (
            decision
            if decision.sample and decision.sample.fingerprint
            else _about(decision, self.seen(decision.id))
        )


def _about(decision: Decision, now: Seen | None) -> Decision:
    """What a decision does not say of its sample is taken to be as it is now."""
    if decision.sample is None:
        return replace(decision, sample=now)
    return decision if decision.sample.fingerprint else _vouching_for(decision, now)


def _vouching_for(decision: Decision, seen: Seen | None) -> Decision:
    if not (decision.sample and seen and seen.fingerprint) or decision.outdated_by(seen):
        return decision
    return replace(decision, sample=replace(decision.sample, fingerprint=seen.fingerprint))


def _seconded(earlier: Decision, later: Decision) -> Decision:
    """With both reviewers' names and notes. One reviewer's later note replaces the earlier."""
    if not earlier.reviewer or earlier.reviewer == later.reviewer:
        return later

    def both(first: str | None, second: str | None) -> str | None:
        parts = (part for text in (first, second) if text for part in text.split("; "))
        return "; ".join(dict.fromkeys(parts)) or None

    return replace(
        later, reviewer=both(earlier.reviewer, later.reviewer), note=both(earlier.note, later.note)
    )


def _combined(earlier: Decision, later: Decision) -> Decision:
    return replace(
        later,
        window=later.window or earlier.window,
        instruction=later.instruction or earlier.instruction,
        target=later.target or earlier.target,
        struck=tuple(dict.fromkeys((*earlier.struck, *later.struck))),
        note=later.note or earlier.note,
    )


@dataclass(frozen=True)
class _Report:
    rejected: tuple[Rejection, ...]


def _applied(bench: Path, only: str | None) -> Iterator[Decision]:
    """The decisions that the build report and the samples' origins show to have been applied."""
    report = peek(bench / layout.REPORT, _Report)
    for rejection in report.rejected if report else ():
        if rejection.code == REJECTED:
            note = rejection.reason.removeprefix(_REASON).removeprefix(": ")
            yield Decision(id=rejection.id, action="reject", note=note or None)
    for path in [bench / layout.origin_path(only)] if only else bench.glob(layout.origin_path("*")):
        if (origin := peek(path, Origin)) and (made := origin.correction):
            seen = Seen(origin.sub_track, origin.span, made.built_instruction)
            yield Decision(
                id=origin.row.id,
                action="correct",
                window=made.window,
                instruction=made.instruction,
                target=made.target or None,
                struck=made.struck or (),
                sample=seen,
            )
