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
from reasonav.core.output import FolderKind, OutputFolder
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import check, peek, plain, read_record, to_json
from reasonav.core.text import suggestion
from reasonav.editbench.annotation import Annotation, read_annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.folder import open_bench, put_indexes, put_sample, remove_sample
from reasonav.editbench.bench.origin import Origin, read_origin
from reasonav.editbench.building.deriving import derive
from reasonav.editbench.building.render import render
from reasonav.editbench.building.report import BuildReport
from reasonav.editbench.reviewing.changes import differences
from reasonav.editbench.reviewing.decisions import Decision, Decisions, Seen, read_decisions
from reasonav.editbench.reviewing.ledger import ABSENT, NOT_APPLIED, REFUSED, REJECTED, STALE, Ledger
from reasonav.editbench.reviewing.rejected import copy_sample, keep_rejected, source_taken
from reasonav.media.timeline import Window

__all__ = ["Rederived", "rederive"]


@dataclass(frozen=True)
class Rederived:
    """Of the `samples` made again, those `changed` came out otherwise. Those `failed` are as they were."""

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
    folder, files, asked = Path(bench).absolute(), read_decisions(decisions), _asked(id, window, instruction)
    if not (_with_raw(folder) or (files and not id and layout.annotation_files(folder))):
        raise InputError(f"{bench}: has no raw/*/origin.json to derive from; is it a bench, with its raw/?")
    if id is not None and id not in (present := _present(folder)):
        raise InputError(f"{bench}: has no sample {id!r}{suggestion(id, present)}")
    with (
        nullcontext() if dry_run else open_bench(folder, FolderKind.BENCH, also=[*FolderKind]) as out,
        Runner(workers, engine) as runner,
    ):
        ledger = Ledger(folder, files, asked)
        named = {d.id for d in ledger.new if d.action != "accept"} | ({id} if id else set())
        run = _Rederiver(folder, out, ledger, runner)
        result = run.apply(None if id is None and not files else named)
        if out:
            run.finish(out, result.removed)

    if result.failed and not result.samples:
        raise ReasonAVError(f"{bench}: no sample could be derived:{listing(map(_described, result.failed))}")
    if asked and id in run.refused | ledger.rejections().keys():
        reasons = [_described(why) for why in ledger.unapplied if why.id == id]
        rest = ["the wording was applied"] if id in result.changed and not dry_run else []
        raise InputError("; ".join([*reasons, *rest]), REFUSED)
    return result


def try_decision(bench: Path, decision: Decision) -> Rederived:
    """A dry run of one decision, which reads nothing of the other samples' ingredients."""
    with Runner(0) as runner:
        return _Rederiver(bench, None, Ledger(bench, [[decision]], only=decision.id), runner).apply(
            {decision.id}
        )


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
    ledger: Ledger
    runner: Runner
    changed: list[str] = field(default_factory=list)
    changes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    failed: list[Rejection] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)

    def apply(self, named: set[str] | None) -> Rederived:
        """Derive these samples, or all, by the decisions that can stand."""
        ledger, present = self.ledger, _present(self.bench)
        removed = ledger.rejections().keys() & present
        if removed == present:
            raise InputError(f"{self.bench}: these decisions reject every sample, so none was applied")
        back = self._restorable(ledger.taken_back() - present, present - removed)
        new = {decision.id for decision in ledger.new}
        for decision in (*ledger.unconfirmed(), *ledger.needing_samples()):
            if decision.id not in present | back and (named is None or decision.id in new):
                ledger.set_aside(decision.id, ABSENT, "the bench has no such sample")
        ids = sorted((present if named is None else present & named) - removed)
        if not _with_raw(self.bench):
            for name in new & {decision.id for decision in ledger.standing("correct")}:
                ledger.set_aside(name, REFUSED, "the bench has no raw/ to derive it from")
            ids = []
        self._derive(ids, self.bench)
        self._derive(sorted(back), self.bench / layout.rejected_folder(self.bench))
        for failure in self.failed:
            if failure.id in back:
                ledger.keep_standing(failure.id, REFUSED, failure.reason)
        return Rederived(
            len(ids) + len(back) - len(self.failed),
            tuple(sorted(self.changed)),
            tuple(sorted(removed)),
            tuple(sorted(self.failed)),
            ledger.unapplied,
            tuple(d.id for d in ledger.standing("accept") if d.id in new),
            dict(sorted(self.changes.items())),
        )

    def finish(self, out: OutputFolder, removed: Collection[str]) -> None:
        keep_rejected(out, removed)
        self.ledger.save()
        for name in removed:
            remove_sample(out, name)
        if (annotations := _readable(self.bench, {failure.id for failure in self.failed})) is not None:
            decided = {*removed} | {d.id for d in self.ledger.new} - {why.id for why in self.ledger.unapplied}
            report = _revised_report(self.bench, annotations, self.ledger.rejections().values(), decided)
            put_indexes(out, annotations, report)

    def _restorable(self, names: set[str], staying: Collection[str]) -> set[str]:
        """Those of these rejected samples of which there is a copy, and whose source is free."""
        others = (_annotation(self.bench, name) for name in (staying if names else ()))
        holders, back = {other.source_id: other for other in others if other}, set()
        for name in sorted(names):
            if not (copy := _annotation(self.bench / layout.rejected_folder(self.bench), name)):
                reason = "the bench has no copy of it, so only build can withdraw its rejection"
                self.ledger.keep_standing(name, ABSENT, reason)
            elif (holder := holders.get(copy.source_id)) and {holder.category, copy.category} != {"legacy"}:
                self.ledger.keep_standing(name, REFUSED, source_taken(holder.id))
            else:
                holders[copy.source_id] = copy
                back.add(name)
        return back

    def _derive(self, ids: Sequence[str], home: Path) -> None:
        """A sample whose correction is refused is made again without that part of it."""
        work = partial(
            _derive, home=home, whole=home != self.bench, scratch=self.out.scratch if self.out else None
        )
        while ids:
            origins, ids = [origin for name in ids if (origin := self._origin(home, name))], []
            for origin, outcome in self.runner.map(work, origins, "Deriving"):
                name = origin.row.id
                if not isinstance(outcome, Failure):
                    self._put(name, *outcome)
                elif outcome.code in NOT_APPLIED:
                    self.ledger.refuse(name, outcome.code, outcome.message)
                    if outcome.code != STALE:
                        self.refused.add(name)
                    ids = [*ids, name]
                else:
                    self._fail(name, outcome.code, outcome.message)

    def _put(self, name: str, annotation: Annotation, staged: Path | None) -> None:
        if changes := differences(_annotation(self.bench, name), annotation):
            self.changes[name] = changes
        changed = bool(changes)
        if self.out and staged:  # the rest of raw/ stays, as it may be the only copy
            changed = put_sample(self.out, name, staged, whole=False)
        if changed:
            self.changed.append(name)

    def _origin(self, home: Path, name: str) -> Origin | None:
        try:
            origin = read_origin(home / layout.origin_path(name))
            if origin.row.id != name:
                raise InputError(f"{layout.origin_path(name)}: is the origin of {origin.row.id!r}")
        except InputError as error:
            self._fail(name, error.code, str(error))
            return None
        return replace(origin, correction=self.ledger.correction(name, Seen(origin.sub_track, origin.span)))

    def _fail(self, name: str, code: str, message: str) -> None:
        self.failed.append(Rejection(name, message.replace(f"{self.bench}/", ""), code=code))


def _annotation(bench: Path, name: str) -> Annotation | None:
    return peek(bench / layout.annotation_path(name), Annotation)


def _derive(origin: Origin, home: Path, whole: bool, scratch: Path | None) -> tuple[Annotation, Path | None]:
    """The annotation and, given a `scratch` folder, the files. A `whole` sample has its raw/ with it."""
    raw = home / layout.raw_folder(origin.row.id)
    if scratch is None:
        return derive(raw, origin).annotation, None
    staged = Path(tempfile.mkdtemp(dir=scratch))
    if whole:
        copy_sample(home, origin.row.id, staged)
    return render(raw, origin, staged), staged


def _readable(bench: Path, failed: Collection[str]) -> list[Annotation] | None:
    """Every annotation; or None if a failed sample's is lost too, as the indexes still know its source."""
    try:
        for name in failed:
            read_annotation(bench / layout.annotation_path(name))
    except InputError:
        return None
    return layout.read_annotations(bench)


def _revised_report(
    bench: Path, annotations: Sequence[Annotation], rejections: Iterable[Rejection], decided: Collection[str]
) -> dict[str, bytes]:
    """What the report said of the samples just `decided` on gives way to their `rejections`."""
    if not (path := bench / layout.REPORT).is_file() or not path.stat().st_size:
        return {}
    old, counts = read_record(path, "build_report", BuildReport), Counter(a.sub_track for a in annotations)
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
