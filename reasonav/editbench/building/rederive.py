"""`reasonav rederive`: a bench's samples made again from `raw/`, with reviewers' decisions."""

import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from reasonav.core.errors import InputError, ReasonAVError, Rejection, listing
from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.output import OutputFolder
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import check, peek, plain, read_record, to_json
from reasonav.core.text import suggestion
from reasonav.editbench.annotation import Annotation, read_annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.folder import open_bench, put_indexes, put_sample, remove_sample
from reasonav.editbench.bench.origin import read_origin
from reasonav.editbench.building.derivation import derive
from reasonav.editbench.building.render import render
from reasonav.editbench.building.report import BuildReport
from reasonav.editbench.reviewing.changes import differences
from reasonav.editbench.reviewing.decisions import (
    ABSENT,
    REFUSED,
    REJECTED,
    Decision,
    Decisions,
    read_decisions,
)
from reasonav.editbench.reviewing.log import fold, rejections
from reasonav.editbench.reviewing.rejected import copy_sample, keep_rejected, source_taken
from reasonav.editbench.reviewing.round import ReviewRound, save_log
from reasonav.media.timeline import Window

__all__ = ["Rederived", "rederive"]


@dataclass(frozen=True)
class Rederived:
    """`samples` counts those made again.

    `changed` now differ from before, and `failed` were left untouched.
    """

    samples: int
    changed: tuple[str, ...]
    removed: tuple[str, ...]
    failed: tuple[Rejection, ...]
    unapplied: tuple[Rejection, ...]
    accepted: tuple[str, ...] = ()
    changes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By sample, each change of its window, wording or instances, in words."""


def rederive(
    bench: StrPath,
    *,
    id: str | None = None,
    window: tuple[int, int] | None = None,
    instruction: str | None = None,
    decisions: StrPath | Sequence[StrPath] | None = None,
    workers: int | None = None,
    engine: str = "local",
    dry_run: bool = False,
) -> Rederived:
    """Make samples again from `raw/`, to correct or mend them.

    Args:
        bench: a bench with its `raw/`.
        id: only this sample, and those that the decisions change.
        window: that sample's new `(start, end)`, in frames and without the end.
        instruction: its new wording.
        decisions: one or more files from the review page. Where they disagree, none is applied.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        dry_run: say what would change, and write nothing.

    Returns:
        The samples that `changed`, were `removed` or `failed`, and the decisions that are `unapplied`.

    Examples:
        >>> reasonav.rederive("demo/bench", id="synthetic_W1", window=(20, 40), workers=0).changed
        ('synthetic_W1',)
    """
    folder = Path(bench).absolute()
    files = read_decisions(decisions)
    asked = _asked(id, window, instruction)
    if not (_with_raw(folder) or (files and not id and layout.annotation_files(folder))):
        raise InputError(f"{bench}: has no raw/*/origin.json to derive from; is it a bench, with its raw/?")
    if id is not None and id not in (present := _present(folder)):
        raise InputError(f"{bench}: has no sample {id!r}{suggestion(id, present)}")
    with (
        nullcontext() if dry_run else open_bench(folder, FolderKind.BENCH, also=[*FolderKind]) as out,
        Runner(workers, engine) as runner,
    ):
        review = ReviewRound(folder, files, asked)
        named = {d.id for new in review.new.values() for d in new if d.action != "accept"}
        named |= {id} if id else set()
        run = _Rederiver(folder, out, review, runner)
        result = run.apply(None if id is None and not files else named)
        if out:
            run.finish(out, result.removed)

    if result.failed and not result.samples:
        raise ReasonAVError(f"{bench}: no sample could be derived:{listing(map(_described, result.failed))}")
    reasons = [_described(why) for why in result.unapplied if why.id == id and why.code == REFUSED]
    if asked and reasons:
        rest = ["the wording was applied"] if id in result.changed and not dry_run else []
        raise InputError("; ".join([*reasons, *rest]), REFUSED)
    return result


def try_decision(bench: Path, decision: Decision) -> Rederived:
    """A dry run of one decision, which reads nothing of the other samples' ingredients."""
    review = ReviewRound(bench, [[decision]], only=decision.id)
    with Runner(0) as runner:
        return _Rederiver(bench, None, review, runner).apply({decision.id})


def _with_raw(bench: Path) -> set[str]:
    return {path.parent.name for path in bench.glob(layout.origin_path("*"))}


def _present(bench: Path) -> set[str]:
    return _with_raw(bench) | {path.stem for path in layout.annotation_files(bench)}


def _described(rejection: Rejection) -> str:
    return f"{rejection.id}: {rejection.reason}"


def _asked(sample_id: str | None, window: tuple[int, int] | None, instruction: str | None) -> list[Decision]:
    """The correction that the arguments make, if any."""
    if window is None and instruction is None:
        return []
    if sample_id is None:
        raise InputError("a window or an instruction needs the id of the sample to correct")
    frames = None if window is None else Window(*window)
    decision = Decision(id=sample_id, action="correct", window=frames, instruction=instruction)
    if findings := check(plain(Decisions(decisions=(decision,))), "decisions", ""):
        raise InputError(f"{sample_id}: {findings[0].message.removeprefix('decisions.0.')}")
    return [decision]


@dataclass
class _Rederiver:
    """Without `out`, nothing is written."""

    bench: Path
    out: OutputFolder | None
    review: ReviewRound
    runner: Runner
    changed: list[str] = field(default_factory=list)
    changes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    failed: list[Rejection] = field(default_factory=list)
    refusals: list[Rejection] = field(default_factory=list)

    def apply(self, named: set[str] | None) -> Rederived:
        """Derive these samples, or all, with the decisions that are not refused."""
        review = self.review
        present = _present(self.bench)
        removed = review.rejections.keys() & present
        if removed == present:
            raise InputError(f"{self.bench}: these decisions reject every sample, so none was applied")
        back = self._restorable(review.taken_back() - present, present - removed)
        for name in {d.id for d in review.unconfirmed()} | review.needing_samples():
            if name not in present | back and (named is None or name in review.new):
                self._refuse(name, ABSENT, "the bench has no such sample")
        ids = sorted((present if named is None else present & named) - removed)
        if not _with_raw(self.bench):
            for name in review.new:
                if review.corrections(name)[0]:
                    self._refuse(name, REFUSED, "the bench has no raw/ to derive it from")
            ids = []
        self._derive(ids, self.bench)
        self._derive(sorted(back), self.bench / layout.rejected_folder(self.bench))
        accepted = {name for name, decision in review.standing.items() if decision.action == "accept"}
        accepted &= review.new.keys() - {why.id for why in self.refusals}
        return Rederived(
            len(ids) + len(back) - len(self.failed),
            tuple(sorted(self.changed)),
            tuple(sorted(removed)),
            tuple(sorted(self.failed)),
            review.unapplied(self.refusals),
            tuple(sorted(accepted)),
            dict(sorted(self.changes.items())),
        )

    def finish(self, out: OutputFolder, removed: Collection[str]) -> None:
        log = self.review.close(self.refusals)
        keep_rejected(out, removed)
        save_log(self.bench, log)
        for name in removed:
            remove_sample(out, name)
        if (annotations := _readable(self.bench, {failure.id for failure in self.failed})) is not None:
            decided = {*removed, *self.review.new, *self.review.taken_back()} - {
                why.id for why in self.refusals
            }
            report = _revised_report(
                self.bench, annotations, rejections(fold(log.decisions)).values(), decided
            )
            put_indexes(out, annotations, report)

    def _restorable(self, names: set[str], staying: Collection[str]) -> set[str]:
        """Those of these rejected samples of which there is a copy, and whose source is free."""
        others = (_annotation(self.bench, name) for name in (staying if names else ()))
        holders = {other.source_id: other for other in others if other}
        back = set()
        for name in sorted(names):
            if not (copy := _annotation(self.bench / layout.rejected_folder(self.bench), name)):
                self._refuse(
                    name, ABSENT, "the bench has no copy of it, so only build can withdraw its rejection"
                )
            elif (holder := holders.get(copy.source_id)) and {holder.category, copy.category} != {"legacy"}:
                self._refuse(name, REFUSED, source_taken(holder.id))
            else:
                holders[copy.source_id] = copy
                back.add(name)
        return back

    def _derive(self, ids: Sequence[str], home: Path) -> None:
        scratch = self.out.scratch if self.out else None
        work = partial(_derive, home=home, whole=home != self.bench, scratch=scratch)
        jobs = [(name, self.review.corrections(name)) for name in ids]
        for (name, _), outcome in self.runner.map(work, jobs, "Deriving"):
            if isinstance(outcome, Failure):
                self._fail(name, outcome)
            else:
                self._put(name, *outcome)

    def _put(self, name: str, annotation: Annotation, staged: Path | None, refusal: Rejection | None) -> None:
        if refusal:
            self.refusals.append(refusal)
        if changes := differences(_annotation(self.bench, name), annotation):
            self.changes[name] = changes
        changed = bool(changes)
        if self.out and staged:  # the rest of raw/ stays, as it may be the only copy
            changed = put_sample(self.out, name, staged, whole=False)
        if changed:
            self.changed.append(name)

    def _fail(self, name: str, failure: Failure) -> None:
        reason = failure.message.replace(f"{self.bench}/", "")
        self.failed.append(Rejection(name, reason, code=failure.code))
        if name in self.review.new:
            self._refuse(name, REFUSED, reason)

    def _refuse(self, name: str, code: str, reason: str) -> None:
        self.refusals.append(Rejection(name, reason, code=code))


def _annotation(bench: Path, name: str) -> Annotation | None:
    return peek(bench / layout.annotation_path(name), Annotation)


def _derive(
    job: tuple[str, Sequence[Decision | None]], home: Path, whole: bool, scratch: Path | None
) -> tuple[Annotation, Path | None, Rejection | None]:
    """The annotation, the files if there is a `scratch` folder, and why the correction was not applied.

    A `whole` sample has its raw/ with it.
    """
    name, corrections = job
    origin = read_origin(home / layout.origin_path(name))
    if origin.row.id != name:
        raise InputError(f"{layout.origin_path(name)}: is the origin of {origin.row.id!r}")
    raw = home / layout.raw_folder(name)
    derived = derive(raw, origin, corrections, home)
    if scratch is None:
        return derived.annotation, None, derived.refusal
    staged = Path(tempfile.mkdtemp(dir=scratch))
    if whole:
        copy_sample(home, name, staged)
    return render(derived, raw, staged), staged, derived.refusal


def _readable(bench: Path, failed: Collection[str]) -> list[Annotation] | None:
    """Every annotation, to write the indexes from. None if one is lost, so that the old indexes stay."""
    try:
        for name in failed:
            read_annotation(bench / layout.annotation_path(name))
    except InputError:
        return None
    return layout.read_annotations(bench)


def _revised_report(
    bench: Path, annotations: Sequence[Annotation], rejections: Iterable[Rejection], decided: Collection[str]
) -> dict[str, bytes]:
    """The build report, with its entries for the `decided` samples replaced by their `rejections`."""
    if not (path := bench / layout.REPORT).is_file() or not path.stat().st_size:
        return {}
    old = read_record(path, "build_report", BuildReport)
    counts = Counter(a.sub_track for a in annotations)
    others = [why for why in old.rejected if why.code != REJECTED or why.id not in decided]
    new = replace(
        old,
        samples=len(annotations),
        counts={track: counts[track] for track in old.counts},
        shortfall={t: max(n + old.counts.get(t, 0) - counts[t], 0) for t, n in old.shortfall.items()},
        rejected=tuple(sorted([*others, *(why for why in rejections if why.id in decided)])),
        unapplied=tuple(why for why in old.unapplied if why.id not in decided),
    )
    return {layout.REPORT: path.read_bytes() if new == old else to_json(new, indent=2)}
