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
    footage,
    merge,
)
from reasonav.editbench.reviewing.log import by_sample, fold, rejections
from reasonav.editbench.reviewing.recovery import left_out, open_log

_LAPSED = "the sample has changed since it was accepted; accept it again in the page, or by rederive"
_NO_CORRECTION = "an acceptance cannot change a sample; give the action correct"


class ReviewRound:
    """The review as one command sees it. The command passes what it could not apply to `close`.

    `new` has the decisions that are not in the log yet, by sample. `standing` folds the log and those.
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
        self._log = by_sample(self._record.decisions)
        self._applied_at = {name: time or "" for name, time in sorted(self._record.applied)}
        merged, conflicts = merge(files, self._record.applied)
        self._given = [*merged, *last]
        self._refusals = [Rejection(name, why, code=CONFLICT) for name, why in conflicts.items()]
        self.new: dict[str, list[Decision]] = {}
        # The clip's fingerprint, for each sample whose reviewer saw its present version.
        self._footage: dict[str, object] = {}
        for name, given in by_sample(self._given).items():
            self._admit(name, given, is_built=name in offered)
        self.standing = fold([*self._record.decisions, *(d for new in self.new.values() for d in new)])
        self.rejections = rejections(self.standing)
        self._were_rejected = left_out(bench) | rejections(fold(self._record.decisions)).keys()

    def _admit(self, name: str, given: list[Decision], is_built: bool) -> None:
        now = Seen.find(self._bench, name)
        if self._repeats(name, given):
            # Passing the same file to another build does not renew its reviews.
            has_lapsed = self._log[name][-1].lapsed_by(now)
            if is_built and has_lapsed and given[-1].action == "accept":
                self._refusals.append(Rejection(name, _LAPSED, code=STALE))
            if is_built or not has_lapsed:
                return
        self._footage[name] = footage(self._bench, name)
        for decision in given:
            earlier = self._after(name, self.new.get(name, ()))
            if reason := self._staleness(decision, earlier, now):
                self._refusals.append(Rejection(name, reason, code=STALE))
            elif decision.action == "accept" and any(decision.correction.changes):
                self._refusals.append(Rejection(name, _NO_CORRECTION, code=REFUSED))
            elif earlier and (reason := _clash(earlier, decision)):
                self._refusals.append(Rejection(name, reason, code=REFUSED))
            else:
                self.new.setdefault(name, []).append(decision.about(now))
                if decision.action == "correct" and decision.lapsed_by(now):
                    self._footage.pop(name, None)

    def _repeats(self, name: str, given: Sequence[Decision]) -> bool:
        """Whether the sample's log ends with these very decisions."""
        tail = self._log[name][-len(given) :]
        if len(tail) != len(given):
            return False
        return all(
            decision.about(entry.sample) == replace(entry, time=None)
            for decision, entry in zip(given, tail, strict=True)
        )

    def _staleness(self, decision: Decision, earlier: Decision | None, now: Seen | None) -> str | None:
        """Why the decision is out of date.

        A correction is checked later, against the sample that is derived.
        """
        is_seconding = earlier and earlier.action == decision.action == "reject"
        if decision.time and decision.time < self._applied_at.get(decision.id, "") and not is_seconding:
            return "a later decision about the sample has been applied"
        if decision.action == "accept":
            return decision.lapsed_by(now)
        return decision.outdated_by(now) if decision.action == "reject" else None

    def _after(self, name: str, new: Sequence[Decision]) -> Decision | None:
        return fold([*self._log[name], *new]).get(name)

    def needing_samples(self) -> set[str]:
        """The ids that the bench must have for their correction or new acceptance to apply."""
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

    def corrections(self, name: str) -> tuple[Decision | None, ...]:
        """The corrections to try in turn: the whole, and then smaller parts.

        None stands for no correction.
        """
        tried = (self._after(name, part) for part in self._parts(name))
        return tuple(dict.fromkeys(d if d and d.action == "correct" else None for d in tried))

    def _parts(self, name: str) -> Iterator[list[Decision]]:
        """The sample's new decisions, and then ever shorter prefixes of them.

        The last correction is also tried without its struck instances or window, but never without its
        wording.
        """
        new = self.new.get(name, [])
        for end in range(len(new), 0, -1):
            *earlier, last = new[:end]
            yield [*earlier, last]
            if last.action == "correct":
                unmoved = replace(last, window=None)
                for part in (replace(last, struck=()), unmoved, replace(unmoved, struck=())):
                    if any(part.effect):
                        yield [*earlier, part]
        yield []

    def unapplied(self, refusals: Collection[Rejection]) -> tuple[Rejection, ...]:
        return tuple(sorted({*self._refusals, *refusals}))

    def close(self, refusals: Collection[Rejection]) -> Decisions:
        """The log with what was applied, once the samples have been made."""
        refused = {why.id for why in refusals}
        log = [d if d.id in refused else self._with_version(d) for d in self._record.decisions]
        applied = {(decision.id, decision.time) for decision in log}
        for name in sorted(self.new):
            new = self._applied_part(name) if name in refused else self.new[name]
            applied |= {(name, decision.time) for decision in new}
            # A decision that was partly refused may be passed to every build, and must be logged only once.
            if name not in refused or not self._repeats(name, [replace(d, sample=None) for d in new]):
                log += self._as_made(name, new)
        return replace(self._record, decisions=tuple(log), outcomes=self._outcomes(applied, refusals))

    def _applied_part(self, name: str) -> list[Decision]:
        """The longest part of the new decisions that gives the correction which the sample now has."""
        if not (origin := peek(self._bench / layout.origin_path(name), Origin)):
            return []
        made = origin.correction.changes if origin.correction else None
        for part in self._parts(name):
            decision = self._after(name, part)
            if made == (decision.effect if decision and decision.action == "correct" else None):
                return part
        return []

    def _as_made(self, name: str, new: list[Decision]) -> list[Decision]:
        """Tie a correction or withdrawal to the sample that it produced, unless the clip has changed too."""
        changes_it = any(decision.action in ("correct", "withdraw") for decision in new)
        if changes_it and name in self._footage and self._footage[name] == footage(self._bench, name):
            new = [d if d.action == "reject" else replace(d, sample=None) for d in new]
        return [self._with_version(decision) for decision in new]

    def _with_version(self, decision: Decision) -> Decision:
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


def _clash(earlier: Decision, later: Decision) -> str | None:
    """Why `later` cannot be applied after `earlier`, or None."""
    if earlier.action == "reject" and later.action in ("accept", "correct"):
        return "the sample is rejected; withdraw that first"
    is_retargeted = later.target not in (None, earlier.target) and not earlier.outdated_by(later.sample)
    if is_retargeted and earlier.instruction and not later.instruction:
        return "its wording was written for the old target; give the wording too, changed or not"
    return None


def save_log(bench: Path, log: Decisions) -> None:
    if log.decisions or log.outcomes or log.withheld:
        update_file(bench / layout.DECISIONS, to_json(log, indent=2))
