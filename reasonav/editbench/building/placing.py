"""Giving each sample its place: those that the bench has keep theirs, and other rows fill what is vacant."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from reasonav.core.cache import Cache
from reasonav.core.errors import Rejection
from reasonav.core.files import STATE
from reasonav.core.hashing import digest
from reasonav.core.output import OutputFolder
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import peek
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.folder import put_sample, read_sample, sample_ids
from reasonav.editbench.bench.origin import Correction, Origin
from reasonav.editbench.building.balancing import balanced
from reasonav.editbench.building.making import BuildJob, make
from reasonav.editbench.building.raw import stored_row
from reasonav.editbench.building.report import passed_over
from reasonav.editbench.building.selection import Candidate, fill
from reasonav.editbench.building.survey import Survey, survey
from reasonav.editbench.evidence.scene import Unfit
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.inputs.corpus import Corpus, CorpusRow
from reasonav.editbench.inputs.recipe import Settings
from reasonav.editbench.reviewing.decisions import Seen
from reasonav.editbench.reviewing.ledger import ABSENT, NOT_APPLIED, REFUSED, Ledger
from reasonav.editbench.reviewing.rejected import source_taken


def _derived_otherwise(name: str) -> Rejection:
    reason = "this version of reasonav would derive it otherwise; take that with rederive or --reselect"
    return Rejection(name, reason, code="newer_toolkit")


@dataclass(frozen=True)
class _Earlier:
    """A sample as the bench has it. A kill may have cost its annotation, and a bench may lack `raw/`."""

    track: str
    source: str
    annotation: Annotation | None
    origin: Origin | None

    @classmethod
    def find(cls, bench: Path, name: str) -> "_Earlier | None":
        annotation, origin = read_sample(bench, name)
        if origin:
            return cls(origin.sub_track, origin.row.source, annotation, origin)
        return cls(annotation.sub_track, annotation.source_id, annotation, None) if annotation else None

    def has(self, correction: Correction | None) -> bool:
        own = self.origin.correction if self.origin else None
        return (own and own.changes) == (correction and correction.changes)


class Placer:
    """`placed` are the bench's samples. Of those, `kept` could not be made again, and are as they were."""

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        quota: Mapping[str, int],
        out: OutputFolder,
        ledger: Ledger,
        runner: Runner,
        writer: Writer | None,
    ) -> None:
        self.writer = writer
        self.settings, self.quota, self.out, self.ledger, self.runner = settings, quota, out, ledger, runner
        self.base, self.rows = corpus.base, {row.id: row for row in corpus.rows}
        self.failed = list(corpus.rejected)
        self.earlier = {
            name: found for name in sorted(sample_ids(out)) if (found := _Earlier.find(out.path, name))
        }
        self.surveys: dict[str, Survey] = {}
        self.placed: dict[str, Candidate] = {}
        self.kept: dict[str, Rejection] = {}
        self.changed: set[str] = set()
        self._known, self._pinned = Cache(out.path / STATE / "surveys", Survey), ledger.held()

    def leaving(self, reselect: bool) -> list[str]:
        """The samples that would be removed with no rejection, less one for each row with no readable id."""
        gone = self._unlisted()
        if reselect:
            chosen = {candidate.id for candidate in self._select(lambda _: True, self.quota)}
            gone |= (self.earlier.keys() & self.surveys.keys()) - chosen - self.ledger.rejections().keys()
        return sorted(gone)[sum(not why.id for why in self.failed) :]

    def _unlisted(self) -> set[str]:
        return self.earlier.keys() - {*self.rows, *(why.id for why in self.failed), *self.ledger.rejections()}

    def place(self, reselect: bool) -> None:
        staying = self.earlier.keys() - self.ledger.rejections().keys()
        if all(why.id for why in self.failed):  # a row whose id cannot be read may be any sample's
            staying -= self._unlisted()
        faults = {why.id: why for why in self.failed}
        for name in staying - self.surveys.keys():
            self._keep(replace(faults.get(name) or faults[""], id=name))
        if not reselect:
            self._renew(staying)
            # A changed row keeps its sub-track, whatever the quota. Failing that, it has first choice.
            unlimited = dict.fromkeys(self.quota, len(staying))
            self._fill(lambda c: c.id in staying and c.track == self.earlier[c.id].track, unlimited)
            self._fill(lambda c: c.id in staying)
            by_source = {candidate.source: candidate for candidate in self.placed.values()}
            for name in staying - self.placed.keys():
                self._keep(
                    passed_over(self.rows[name], self.surveys[name], by_source.get(self.rows[name].source))
                )
            self._restore_withdrawn()
        self._fill(lambda _: True, balance=True)
        for name in {d.id for d in self.ledger.needing_samples()} - self.placed.keys():
            self.ledger.set_aside(name, ABSENT, "the bench has no such sample")

    def _restore_withdrawn(self) -> None:
        """A sample whose rejection is withdrawn has its sub-track again, even if that is full by now."""
        names = self.ledger.taken_back()
        tracks = {name: seen.sub_track for name, seen in self._pinned.items()}
        unlimited = dict.fromkeys(self.quota, len(self.rows))
        self._fill(lambda c: c.id in names and tracks.get(c.id, c.track) == c.track, unlimited)
        holders = {candidate.source: candidate.id for candidate in self.placed.values()}
        for name in (names & self.rows.keys()) - self.placed.keys():
            if holder := holders.get(self.rows[name].source):
                self.ledger.keep_standing(name, REFUSED, source_taken(holder))

    def forget_other_surveys(self) -> None:
        """None is dropped while a source is out of reach, as its survey will be wanted again."""
        if not self.kept:
            self._known.keep({found.key for found in self.surveys.values()})

    def survey(self) -> None:
        work = partial(survey, base=self.base, settings=self.settings, writer=self.writer, known=self._known)
        for row, outcome in self.runner.map(work, list(self.rows.values()), "Measuring"):
            if isinstance(outcome, Failure):
                self._fail(row, outcome)
            else:
                self.surveys[row.id] = outcome
        for decision in self.ledger.unconfirmed():
            fits = self.surveys[decision.id].fits if decision.id in self.surveys else {}
            if all(decision.outdated_by(Seen(track, fit.span)) for track, fit in fits.items()):
                self.ledger.set_aside(decision.id, ABSENT, "the corpus gives no such sample")

    def _renew(self, names: set[str]) -> None:
        """Place each sample whose inputs are what they were, with its sub-track and span."""
        origins = {}
        for name in sorted(names - self.placed.keys()):
            origin, row = self.earlier[name].origin, stored_row(self.rows[name], self.base)
            if origin and (origin.public.row, origin.settings) == (
                replace(origin, row=row).public.row,
                self.settings,
            ):
                origins[name] = origin
        while origins:
            jobs = [self._job(name, origin.sub_track, origin) for name, origin in origins.items()]
            origins = {name: origins[name] for name in self._make(jobs)}

    def _select(
        self, among: Callable[[Candidate], bool], quota: Mapping[str, int], balance: bool = True
    ) -> list[Candidate]:
        free = self.surveys.keys() - self.placed.keys() - self.ledger.rejections().keys()
        every = (
            c for name in free for track in self.surveys[name].fits for c in self._candidates(name, track)
        )
        options, placed = list(filter(among, every)), self.placed.values()
        chosen = fill([c for c in options if c.aim is None], placed, quota, self.settings.seed)
        return balanced(chosen, options, placed) if balance else chosen

    def _fill(
        self,
        among: Callable[[Candidate], bool],
        quota: Mapping[str, int] | None = None,
        balance: bool = False,
    ) -> None:
        """Select and render until nothing more can be placed. A failure's place is filled again.

        A writer may find no words, so an empty sub-track's first is rendered while others could stand in.
        """
        while True:
            chosen = self._select(among, quota or self.quota, balance)
            begun = {candidate.track for candidate in self.placed.values()}
            firsts = {c.track: c for c in chosen if self.writer and c.track not in begun}
            self._make([self._job(c.id, c.track, aim=c.aim) for c in firsts.values() or chosen])
            if all(candidate.id in self.placed for candidate in chosen):
                return

    def _candidates(self, name: str, track: str) -> list[Candidate]:
        """A sample that was decided on is pinned to what it was then."""
        row, fit, seen = self.rows[name], self.surveys[name].fits[track], self._pinned.get(name)
        pinned = bool(row.sub_track) or (seen is not None and not seen.change(Seen(track, fit.span)))
        return [
            Candidate(name, track, row.source, o.strength, pinned, o.aim, o.guesses, o.uses)
            for o in fit.options
        ]

    def _job(self, name: str, track: str, earlier: Origin | None = None, aim: int | None = None) -> BuildJob:
        span = earlier.span if earlier else self.surveys[name].fits[track].span
        return BuildJob(
            self.rows[name],
            track,
            span,
            self.ledger.correction(name, Seen(track, span)),
            earlier,
            earlier.aim if earlier else aim,
        )

    def _key(self, job: BuildJob) -> str:
        correction = job.correction and job.correction.changes
        return digest(self.surveys[job.row.id].key, job.track, job.span, self.settings, correction, job.aim)

    def _make(self, jobs: list[BuildJob]) -> list[str]:
        """Returns the samples whose corrections were refused, and which are to be made without them."""
        parts = {layout.annotation_path(job.row.id): job for job in jobs}
        for part in self.out.current({part: self._key(job) for part, job in parts.items()}):
            self._place(parts[part])
        work = partial(
            make,
            base=self.base,
            settings=self.settings,
            writer=self.writer,
            bench=self.out.path,
            scratch=self.out.scratch,
        )
        again = []
        for job, outcome in self.runner.map(
            work, [j for j in jobs if j.row.id not in self.placed], "Rendering"
        ):
            name = job.row.id
            if not isinstance(outcome, Failure):
                self._put(job, outcome)
            elif outcome.code in NOT_APPLIED and job.earlier and self.earlier[name].has(job.correction):
                self._keep(_derived_otherwise(name))
            elif outcome.code in NOT_APPLIED:
                self.ledger.refuse(name, outcome.code, outcome.message)
                again.append(name)
            elif outcome.code == Unfit.code and job.earlier:
                self._keep(_derived_otherwise(name))
            elif outcome.code == Unfit.code:
                found = self.surveys[name]
                fits = {track: fit for track, fit in found.fits.items() if track != job.track}
                self.surveys[name] = replace(
                    found, fits=fits, unfit=found.unfit | {job.track: outcome.message}
                )
            elif not job.earlier:  # with one, its inputs have changed, and it is placed anew
                self._fail(job.row, outcome)
                if name in self.earlier:
                    self._keep(self.failed[-1])
        return again

    def _put(self, job: BuildJob, staged: Path) -> None:
        name, marker = job.row.id, layout.annotation_path(job.row.id)
        if job.earlier and self.earlier[name].has(job.correction) and self.out.is_intact(marker):
            old, new = self.earlier[name].annotation, peek(staged / marker, Annotation)
            if old and new and (old.instruction, old.edit_window) != (new.instruction, new.edit_window):
                self._keep(_derived_otherwise(name))
                return
        if put_sample(self.out, name, staged, self._key(job)):
            self.changed.add(name)
        self._place(job)

    def _place(self, job: BuildJob) -> None:
        name = job.row.id
        known = self._candidates(name, job.track) if job.track in self.surveys[name].fits else []
        self.placed[name] = next(
            (c for c in known if c.aim == job.aim), Candidate(name, job.track, job.row.source, 0)
        )

    def _keep(self, why: Rejection) -> None:
        earlier = self.earlier[why.id]
        self.placed[why.id], self.kept[why.id] = Candidate(why.id, earlier.track, earlier.source, 0), why
        span = earlier.origin.span if earlier.origin else None
        if not earlier.has(asked := self.ledger.correction(why.id, Seen(earlier.track, span))):
            undo = self.ledger.set_aside if asked else self.ledger.keep_standing
            undo(why.id, REFUSED, "the sample could not be built again; apply it with rederive")

    def _fail(self, row: CorpusRow, failure: Failure) -> None:
        # The report is the same wherever the corpus lies.
        reason, shown = failure.message, row.portable(self.base)
        for column, path in row.files(self.base).items():
            reason = reason.replace(str(path), getattr(shown, column))
        if reason == failure.message:
            reason = f"{shown.video}: {reason}"
        self.surveys.pop(row.id, None)
        self.failed.append(Rejection(row.id, reason, code=failure.code))
