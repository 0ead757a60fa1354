"""Giving each sample its place: those that the bench has keep theirs, and other rows fill what is vacant."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from reasonav.core.cache import Cache
from reasonav.core.errors import Rejection
from reasonav.core.files import STATE
from reasonav.core.hashing import digest
from reasonav.core.output import OutputFolder
from reasonav.core.runner import Failure, Runner
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.folder import put_sample, read_sample, sample_ids
from reasonav.editbench.bench.origin import Origin
from reasonav.editbench.building.balance import balanced
from reasonav.editbench.building.job import BuildJob, make
from reasonav.editbench.building.raw import stored_row
from reasonav.editbench.building.report import passed_over
from reasonav.editbench.building.selection import Candidate, fill
from reasonav.editbench.building.survey import Survey, survey
from reasonav.editbench.evidence.scene import Unfit
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.inputs.corpus import Corpus, CorpusRow
from reasonav.editbench.inputs.recipe import Settings
from reasonav.editbench.reviewing.decisions import ABSENT, REFUSED, Decision, Seen
from reasonav.editbench.reviewing.rejected import source_taken
from reasonav.editbench.reviewing.round import ReviewRound
from reasonav.editbench.tracks import is_legacy


@dataclass(frozen=True)
class _Earlier:
    """A sample as the bench has it. A kill may have cost its annotation, and a bench may lack `raw/`."""

    track: str
    source: str
    origin: Origin | None

    @classmethod
    def find(cls, bench: Path, name: str) -> "_Earlier | None":
        annotation, origin = read_sample(bench, name)
        if origin:
            return cls(origin.sub_track, origin.row.source, origin)
        return cls(annotation.sub_track, annotation.source_id, None) if annotation else None

    @property
    def changes(self) -> object:
        """What its present correction changes, if it has one."""
        return self.origin.correction.changes if self.origin and self.origin.correction else None


class Placer:
    """`placed` are the bench's samples. Of those, `kept` could not be made again, and are as they were.

    `refusals` say which of the review's decisions could not be applied.
    """

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        quota: Mapping[str, int],
        out: OutputFolder,
        review: ReviewRound,
        runner: Runner,
        writer: Writer | None,
    ) -> None:
        self.settings = settings
        self.quota = quota
        self.out = out
        self.review = review
        self.runner = runner
        self.writer = writer
        self.base = corpus.base
        self.encoding = corpus.encoding
        self.rows = {row.id: row for row in corpus.rows}
        self.rejected = set(review.rejections)
        self.refusals: list[Rejection] = []
        self.failed = list(corpus.rejected)
        self.earlier = {
            name: found for name in sorted(sample_ids(out)) if (found := _Earlier.find(out.path, name))
        }
        self.surveys: dict[str, Survey] = {}
        self.placed: dict[str, Candidate] = {}
        self.kept: dict[str, Rejection] = {}
        self.changed: set[str] = set()
        self._known = Cache(out.path / STATE / "surveys", Survey)
        self._pinned = review.versions()

    def leaving(self, reselect: bool) -> list[str]:
        """The samples that would be removed, though no reviewer has rejected them."""
        gone = self._unlisted()
        if reselect:
            chosen = {candidate.id for candidate in self._select(lambda _: True, self.quota)}
            gone |= (self.earlier.keys() & self.surveys.keys()) - chosen - self.rejected
        # Each row whose id cannot be read may be one of them.
        unreadable = sum(not why.id for why in self.failed)
        return sorted(gone)[unreadable:]

    def _unlisted(self) -> set[str]:
        return self.earlier.keys() - {*self.rows, *(why.id for why in self.failed), *self.rejected}

    def place(self, reselect: bool) -> None:
        staying = self.earlier.keys() - self.rejected
        if all(why.id for why in self.failed):  # a row whose id cannot be read may be any sample's
            staying -= self._unlisted()
        faults = {why.id: why for why in self.failed}
        for name in staying - self.surveys.keys():
            self._keep(replace(faults.get(name) or faults[""], id=name))
        if not reselect:
            self._renew({name: self.earlier[name].origin for name in sorted(staying - self.placed.keys())})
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
        for name in self.review.needing_samples() - self.placed.keys():
            self.refusals.append(Rejection(name, "the bench has no such sample", code=ABSENT))

    def _restore_withdrawn(self) -> None:
        """A sample whose rejection is withdrawn has its sub-track again, even if that is full by now."""
        names = self.review.taken_back()
        home = layout.rejected_folder(self.out.path)
        for name in sorted((names & self.surveys.keys()) - self.placed.keys()):
            row = self.rows[name]
            if is_legacy(row) or all(other.source != row.source for other in self.placed.values()):
                self._renew({name: read_sample(self.out.path / home, name)[1]}, home)
        tracks = {name: seen.sub_track for name, seen in self._pinned.items()}
        unlimited = dict.fromkeys(self.quota, len(self.rows))
        self._fill(lambda c: c.id in names and tracks.get(c.id, c.track) == c.track, unlimited)
        holders = {candidate.source: candidate.id for candidate in self.placed.values()}
        for name in (names & self.rows.keys()) - self.placed.keys():
            if holder := holders.get(self.rows[name].source):
                self.refusals.append(Rejection(name, source_taken(holder), code=REFUSED))

    def forget_other_surveys(self) -> None:
        """Drop cached surveys of rows that are gone.

        While any source is unreadable, all are kept for its return.
        """
        if not self.kept:
            self._known.keep({found.key for found in self.surveys.values()})

    def survey(self) -> None:
        work = partial(
            survey,
            base=self.base,
            encoding=self.encoding,
            settings=self.settings,
            writer=self.writer,
            known=self._known,
        )
        for row, outcome in self.runner.map(work, list(self.rows.values()), "Measuring"):
            if isinstance(outcome, Failure):
                self._fail(row, outcome)
            else:
                self.surveys[row.id] = outcome
        for decision in self.review.unconfirmed():
            fits = self.surveys[decision.id].fits if decision.id in self.surveys else {}
            if all(decision.outdated_by(Seen(track, fit.span)) for track, fit in fits.items()):
                self.refusals.append(Rejection(decision.id, "the corpus gives no such sample", code=ABSENT))
                self.rejected.remove(decision.id)

    def _renew(self, origins: Mapping[str, Origin | None], home: str = ".") -> None:
        """Place each of these samples whose inputs are what they were, with the edit that it had."""
        jobs = []
        for name, origin in origins.items():
            if origin is None or origin.settings != self.settings:
                continue
            row = self.rows[name]
            if replace(origin, row=stored_row(row, self.base)).public.row == origin.public.row:
                corrections = self.review.corrections(name)
                jobs.append(
                    BuildJob(row, origin.sub_track, origin.span, corrections, origin, origin.aim, home)
                )
        self._make(jobs)

    def _select(
        self, among: Callable[[Candidate], bool], quota: Mapping[str, int], balance: bool = True
    ) -> list[Candidate]:
        free = self.surveys.keys() - self.placed.keys() - self.rejected
        every = (
            c for name in free for track in self.surveys[name].fits for c in self._candidates(name, track)
        )
        options = list(filter(among, every))
        placed = self.placed.values()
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
            self._make([self._job(candidate) for candidate in firsts.values() or chosen])
            if all(candidate.id in self.placed for candidate in chosen):
                return

    def _candidates(self, name: str, track: str) -> list[Candidate]:
        """A sample that was decided on is pinned to what it was then."""
        row = self.rows[name]
        fit = self.surveys[name].fits[track]
        seen = self._pinned.get(name)
        pinned = bool(row.sub_track) or (seen is not None and not seen.change(Seen(track, fit.span)))
        return [
            Candidate(name, track, row.source, o.strength, pinned, o.aim, o.guesses, o.uses)
            for o in fit.options
        ]

    def _job(self, candidate: Candidate) -> BuildJob:
        name = candidate.id
        track = candidate.track
        span = self.surveys[name].fits[track].span
        return BuildJob(self.rows[name], track, span, self.review.corrections(name), aim=candidate.aim)

    def _key(self, job: BuildJob) -> str:
        changes = _changes(job.corrections)
        return digest(self.surveys[job.row.id].key, job.track, job.span, self.settings, changes, job.aim)

    def _make(self, jobs: list[BuildJob]) -> None:
        # A stored proposal may be another version's, so a sample that is chosen afresh is always made.
        parts = {layout.annotation_path(job.row.id): job for job in jobs if job.earlier}
        for part in self.out.current({part: self._key(job) for part, job in parts.items()}):
            self._place(parts[part])
        work = partial(
            make,
            base=self.base,
            encoding=self.encoding,
            settings=self.settings,
            writer=self.writer,
            bench=self.out.path,
            scratch=self.out.scratch,
        )
        waiting = [job for job in jobs if job.row.id not in self.placed]
        for job, outcome in self.runner.map(work, waiting, "Rendering"):
            if isinstance(outcome, Failure):
                self._not_made(job, outcome)
            else:
                self._put(job, *outcome)

    def _not_made(self, job: BuildJob, failure: Failure) -> None:
        name = job.row.id
        if job.earlier:  # its inputs have changed, and it is placed anew
            return
        if failure.code == Unfit.code:
            found = self.surveys[name]
            fits = {track: fit for track, fit in found.fits.items() if track != job.track}
            self.surveys[name] = replace(found, fits=fits, unfit=found.unfit | {job.track: failure.message})
            return
        self._fail(job.row, failure)
        if name in self.earlier:
            self._keep(self.failed[-1])

    def _put(self, job: BuildJob, staged: Path, refusal: Rejection | None) -> None:
        if refusal:
            self.refusals.append(refusal)
        # With a correction left out, the sample is not what the job's key stands for.
        if put_sample(self.out, job.row.id, staged, "" if refusal else self._key(job)):
            self.changed.add(job.row.id)
        self._place(job)

    def _place(self, job: BuildJob) -> None:
        name = job.row.id
        known = self._candidates(name, job.track) if job.track in self.surveys[name].fits else []
        self.placed[name] = next(
            (c for c in known if c.aim == job.aim), Candidate(name, job.track, job.row.source, 0)
        )

    def _keep(self, why: Rejection) -> None:
        earlier = self.earlier[why.id]
        self.placed[why.id] = Candidate(why.id, earlier.track, earlier.source, 0)
        self.kept[why.id] = why
        if earlier.changes != _changes(self.review.corrections(why.id)):
            reason = "the sample could not be built again; apply it with rederive"
            self.refusals.append(Rejection(why.id, reason, code=REFUSED))

    def _fail(self, row: CorpusRow, failure: Failure) -> None:
        # The report is the same wherever the corpus lies.
        reason = failure.message
        shown = row.portable(self.base)
        for column, path in row.files(self.base).items():
            reason = reason.replace(str(path), getattr(shown, column))
        if reason == failure.message:
            reason = f"{shown.video}: {reason}"
        self.surveys.pop(row.id, None)
        self.failed.append(Rejection(row.id, reason, code=failure.code))


def _changes(corrections: Sequence[Decision | None]) -> object:
    """What the review's whole correction changes, if there is one."""
    return corrections[0].effect if corrections[0] else None
