"""The decisions that one command is to apply, and what it adds to the log afterwards."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from reasonav.core.errors import Rejection
from reasonav.core.files import update_file
from reasonav.core.schemas import peek, to_json
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import Origin
from reasonav.editbench.reviewing.decisions import (
    CONFLICT,
    REFUSED,
    STALE,
    Decision,
    DecisionOutcome,
    Decisions,
    Seen,
    merge,
)
from reasonav.editbench.reviewing.log import fold, rejections
from reasonav.editbench.reviewing.recovery import left_out, open_log


class ReviewRound:
    """It does not change once it is made. The command notes what it cannot apply, and gives that to `close`.

    `new` are the decisions that follow the log, by sample. `standing` is what the two come to together.
    """

    def __init__(
        self,
        bench: Path,
        files: Sequence[Sequence[Decision]] = (),
        last: Sequence[Decision] = (),
        only: str | None = None,
        offered: Collection[str] = (),
    ) -> None:
        """The new decisions are those of `files`, merged, and then `last`.

        A round of `only` one sample is quicker to open, and must not be saved. `offered` are the ids that
        could become samples.
        """
        self._bench = bench
        self._record = open_log(bench, offered, only)
        self._log: dict[str, list[Decision]] = defaultdict(list)
        for decision in self._record.decisions:
            self._log[decision.id].append(decision)
        self._applied_at = {name: time or "" for name, time in sorted(self._record.applied)}
        merged, conflicts = merge(files, self._record.applied)
        self._given = [*merged, *last]
        self._refusals = [Rejection(name, why, code=CONFLICT) for name, why in conflicts.items()]
        self.new: dict[str, list[Decision]] = {}
        for decision in self._given:
            self._admit(decision, is_built=decision.id in offered)
        self.standing = fold([*self._record.decisions, *(d for new in self.new.values() for d in new)])
        self.rejections = rejections(self.standing)
        self._were_rejected = left_out(bench) | rejections(fold(self._record.decisions)).keys()

    def _admit(self, decision: Decision, is_built: bool) -> None:
        name = decision.id
        is_logged = any(replace(entry, time=None) == decision for entry in self._log[name])
        if is_logged and decision.sample:  # the file is a copy of the log
            return
        now = Seen.find(self._bench, name)
        earlier = self._after(name, self.new.get(name, ()))
        if reason := self._staleness(decision, earlier, now, is_built):
            self._refusals.append(Rejection(name, reason, code=STALE))
        elif earlier and earlier.action == "reject" and decision.action in ("accept", "correct"):
            self._refusals.append(
                Rejection(name, "the sample is rejected; withdraw that first", code=REFUSED)
            )
        else:
            self.new.setdefault(name, []).append(decision.about(now))

    def _staleness(
        self, decision: Decision, earlier: Decision | None, now: Seen | None, is_built: bool
    ) -> str | None:
        """A correction is compared with its sample only when that is derived, as a build may change it."""
        if decision.time and decision.time < self._applied_at.get(decision.id, ""):
            return "a later decision about the sample has been applied"
        if decision.action != "accept":
            return decision.outdated_by(now) if decision.action == "reject" else None
        # A build is given the same file again and again, so this may be the very acceptance that has lapsed.
        names_no_version = not (decision.sample and decision.sample.fingerprint)
        if (
            is_built
            and names_no_version
            and earlier
            and earlier.action == "accept"
            and earlier.lapsed_by(now)
        ):
            return "the sample has changed since it was accepted; accept it again in the page, or by rederive"
        return decision.lapsed_by(now)

    def _after(self, name: str, new: Sequence[Decision]) -> Decision | None:
        return fold([*self._log[name], *new]).get(name)

    def needing_samples(self) -> set[str]:
        """Those with a correction or a new acceptance, which cannot apply to a sample that is not there."""
        return {
            name
            for name, decision in self.standing.items()
            if decision.action == "correct" or (decision.action == "accept" and name in self.new)
        }

    def unconfirmed(self) -> list[Decision]:
        """The new rejections of samples that the bench does not have."""
        names = sorted(self.rejections.keys() - self._were_rejected)
        return [self.standing[name] for name in names if not Seen.find(self._bench, name)]

    def taken_back(self) -> set[str]:
        return self._were_rejected - self.rejections.keys()

    def versions(self) -> dict[str, Seen]:
        """What each sample was when it was decided on, unless the bench has since made it something else."""
        names = self.standing.keys() | self.taken_back()
        return {
            name: decision.sample
            for name in names
            for decision in (*self._log[name], *self.new.get(name, ()))
            if decision.sample and not decision.outdated_by(Seen.find(self._bench, name))
        }

    def corrections(self, name: str) -> tuple[Decision, ...]:
        """What to try on the sample, in turn: its whole correction, parts of that, and the one before."""
        whole = self.standing.get(name)
        if not (whole and whole.action == "correct"):
            return ()
        tried = [self._after(name, new) for new in (*self._parts(name), ())]
        return tuple(dict.fromkeys(d for d in tried if d and d.action == "correct"))

    def _parts(self, name: str) -> Iterator[list[Decision]]:
        """The sample's new decisions; then without the struck instances, the window, and both.

        A wording is not parted from a new target, which it may name.
        """
        new = self.new.get(name, [])
        unstruck = [replace(decision, struck=()) for decision in new]
        unmoved = [replace(decision, window=None) for decision in new]
        neither = [replace(decision, window=None) for decision in unstruck]
        for part in (new, unstruck, unmoved, neither):
            yield [d for d in part if d.action != "correct" or any(d.effect)]

    def unapplied(self, refusals: Collection[Rejection]) -> tuple[Rejection, ...]:
        return tuple(sorted({*self._refusals, *refusals}))

    def close(self, refusals: Collection[Rejection]) -> Decisions:
        """The log with what was applied, once the samples have been made."""
        refused = {why.id for why in refusals}
        log = [self._as_made(decision) for decision in self._record.decisions]
        applied = {(decision.id, decision.time) for decision in log}
        for name in sorted(self.new):
            new = self._applied_part(name) if name in refused else self.new[name]
            if any(decision.action in ("correct", "withdraw") for decision in new):
                # They vouch for the sample that they have made.
                new = [d if d.action == "reject" else replace(d, sample=None) for d in new]
            new = [self._as_made(decision) for decision in new]
            applied |= {(name, decision.time) for decision in new}
            if any(decision.time for decision in new) or self._after(name, new) != self._after(name, ()):
                log += new
        return replace(self._record, decisions=tuple(log), outcomes=self._outcomes(applied, refusals))

    def _applied_part(self, name: str) -> list[Decision]:
        origin = peek(self._bench / layout.origin_path(name), Origin)
        made = origin.correction.changes if origin and origin.correction else None
        for part in self._parts(name):
            if (decision := self._after(name, part)) and decision.effect == made:
                return part
        return []

    def _as_made(self, decision: Decision) -> Decision:
        is_known = decision.sample and decision.sample.fingerprint
        return decision if is_known else decision.about(Seen.find(self._bench, decision.id))

    def _outcomes(
        self, applied: Collection[tuple[str, str | None]], refusals: Collection[Rejection]
    ) -> tuple[DecisionOutcome, ...]:
        """What became of each decision from the page."""
        outcomes = {(outcome.id, outcome.time): outcome for outcome in self._record.outcomes}
        reasons = defaultdict(list)
        for why in self.unapplied(refusals):
            reasons[why.id].append(why.reason)
        by_hand = [d for d in self._record.decisions if (d.id, d.time) not in outcomes]
        for decision in (*by_hand, *self._given):
            if decision.time:
                key = decision.id, decision.time
                outcomes[key] = DecisionOutcome(*key, key in applied, "; ".join(reasons[decision.id]) or None)
        return tuple(outcomes[key] for key in sorted(outcomes))


def save_log(bench: Path, log: Decisions) -> None:
    if log.decisions or log.outcomes or log.withheld:
        update_file(bench / layout.DECISIONS, to_json(log, indent=2))
