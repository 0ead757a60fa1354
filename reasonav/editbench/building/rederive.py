"""`reasonav rederive`: a bench's samples made again from `raw/`, with reviewers' decisions."""

import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from reasonav.core.errors import InputError, ReasonAVError, listing
from reasonav.core.files import StrPath
from reasonav.core.output import FolderKind, OutputFolder
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import check, plain, read_record, to_json
from reasonav.core.text import suggestion
from reasonav.editbench import layout
from reasonav.editbench.annotation import Annotation, read_annotation
from reasonav.editbench.bench_folder import open_bench, put_indexes, remove_sample
from reasonav.editbench.building.correcting import REFUSED, STALE
from reasonav.editbench.building.render import render
from reasonav.editbench.building.report import BuildReport
from reasonav.editbench.corpus import Rejection
from reasonav.editbench.origin import Origin, read_origin
from reasonav.editbench.reviewing.decisions import Decision, Decisions, Seen, read_decisions
from reasonav.editbench.reviewing.ledger import REJECTED, Ledger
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


def rederive(
    bench: StrPath,
    *,
    id: str | None = None,
    window: tuple[int, int] | None = None,
    instruction: str | None = None,
    decisions: StrPath | None = None,
    workers: int | None = None,
    engine: str = "local",
) -> Rederived:
    """Make every sample again, or only the sample `id` and those that the file `decisions` names.

    `window`, in half-open frames, and `instruction` correct the sample `id`.
    """
    folder = Path(bench).absolute()
    with_raw = {path.parent.name for path in folder.glob(layout.origin_path("*"))}
    if not with_raw:
        raise InputError(f"{bench}: has no raw/*/origin.json to derive from; is it a bench, with its raw/?")
    present = with_raw | {path.stem for path in layout.annotation_files(folder)}
    if id is not None and id not in present:
        raise InputError(f"{bench}: has no sample {id!r}{suggestion(id, present)}")
    asked = _asked(id, window, instruction)
    new = [*(() if decisions is None else read_decisions(Path(decisions))), *asked]
    named = {decision.id for decision in new} | ({id} if id else set())
    everything = id is None and decisions is None

    with open_bench(folder, FolderKind.BENCH, also=[*FolderKind]) as out, Runner(workers, engine) as runner:
        ledger = Ledger(folder, new)
        for name in ledger.ever_rejected() - present:
            ledger.keep_standing(
                name, "absent", "it left with its raw/, so only build can withdraw its rejection"
            )
        for decision in (*ledger.unconfirmed(), *ledger.standing("correct")):
            if decision.id not in present and (everything or decision.id in named):
                ledger.set_aside(decision.id, "absent", "the bench has no such sample")
        removed = ledger.rejections().keys() & present
        if removed == present:
            raise InputError(f"{bench}: these decisions reject every sample, so none was applied")
        ids = sorted((present if everything else present & named) - removed)
        run = _Run(out, ledger, runner)
        run.derive(ids)
        ledger.save()
        for name in removed:
            remove_sample(out, name)
        annotations = _readable(folder, {failure.id for failure in run.failed})
        if annotations is not None:
            decided = removed | {d.id for d in new} - {why.id for why in ledger.unapplied}
            put_indexes(
                out, annotations, _revised_report(folder, annotations, ledger.rejections().values(), decided)
            )

    if ids and len(run.failed) == len(ids):
        raise ReasonAVError(f"{bench}: no sample could be derived:{listing(map(_line, run.failed))}")
    if asked and id in run.refused | ledger.rejections().keys():
        raise InputError("; ".join(_line(why) for why in ledger.unapplied if why.id == id), REFUSED)
    return Rederived(
        len(ids) - len(run.failed),
        tuple(sorted(run.changed)),
        tuple(sorted(removed)),
        tuple(sorted(run.failed)),
        ledger.unapplied,
    )


def _line(rejection: Rejection) -> str:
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
class _Run:
    out: OutputFolder
    ledger: Ledger
    runner: Runner
    changed: list[str] = field(default_factory=list)
    failed: list[Rejection] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)

    def derive(self, ids: Sequence[str]) -> None:
        """A sample whose correction is refused is made again without it."""
        work = partial(_derive, bench=self.out.path, scratch=self.out.scratch)
        while ids:
            origins, ids = [origin for origin in map(self._origin, ids) if origin], []
            for origin, outcome in self.runner.map(work, origins, "Deriving"):
                name = origin.row.id
                if not isinstance(outcome, Failure):
                    # The rest of raw/ stays, as it may be the only copy.
                    if self.out.put(layout.annotation_path(name), outcome, replaces=()):
                        self.changed.append(name)
                elif outcome.code in (REFUSED, STALE):
                    self.ledger.set_aside(name, outcome.code, outcome.message)
                    self.refused |= {name} if outcome.code == REFUSED else set()
                    ids = [*ids, name]
                else:
                    self._fail(name, outcome.code, outcome.message)

    def _origin(self, name: str) -> Origin | None:
        try:
            origin = read_origin(self.out.path / layout.origin_path(name))
            if origin.row.id != name:
                raise InputError(f"{layout.origin_path(name)}: is the origin of {origin.row.id!r}")
        except InputError as error:
            self._fail(name, error.code, str(error))
            return None
        return replace(origin, correction=self.ledger.correction(name, Seen(origin.sub_track, origin.span)))

    def _fail(self, name: str, code: str, message: str) -> None:
        self.failed.append(Rejection(name, code, message.replace(f"{self.out.path}/", "")))


def _derive(origin: Origin, bench: Path, scratch: Path) -> Path:
    staged = Path(tempfile.mkdtemp(dir=scratch))
    render(bench / layout.raw_folder(origin.row.id), origin, staged)
    return staged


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
        shortfall={track: n + old.counts.get(track, 0) - counts[track] for track, n in old.shortfall.items()},
        rejected=tuple(sorted([*others, *(why for why in rejections if why.id in decided)])),
        unapplied=tuple(why for why in old.unapplied if why.id not in decided),
    )
    return {layout.REPORT: path.read_bytes() if new == old else to_json(new, indent=2)}
