"""Making one sample in a folder of its own, from its row."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from reasonav.core.errors import ReasonAVError, Rejection
from reasonav.core.hashing import content_digest
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import Origin
from reasonav.editbench.building.derivation import derive
from reasonav.editbench.building.raw import keep_raw
from reasonav.editbench.building.render import render
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.inputs.recipe import Settings
from reasonav.editbench.reviewing.decisions import Decision
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class BuildJob:
    """With an `earlier` origin, the sample is made only if its ingredients are still that one's."""

    row: CorpusRow
    track: str
    span: Window
    corrections: tuple[Decision | None, ...]
    earlier: Origin | None = None
    aim: int | None = None
    home: str = "."
    """The folder of the bench that has the earlier sample."""


def make(
    job: BuildJob,
    base: Path,
    encoding: str | None,
    settings: Settings,
    writer: Writer | None,
    bench: Path,
    scratch: Path,
) -> tuple[Path, Rejection | None]:
    """The folder that holds the sample, and why its correction was not applied."""
    staged = Path(tempfile.mkdtemp(dir=scratch))
    folder = layout.raw_folder(job.row.id)
    raw = staged / folder
    try:
        origin = keep_raw(job.row, base, encoding, job.track, job.span, settings, raw)
        if job.earlier is None:
            derived = derive(raw, replace(origin, aim=job.aim), job.corrections, writer=writer)
        elif _copies(origin, raw) == _copies(job.earlier, bench / job.home / folder):
            # Only the paths may differ, as a pulled bench has public ones.
            moved = replace(job.earlier, row=origin.row, files=origin.files)
            derived = derive(
                raw, job.earlier if moved == job.earlier else moved, job.corrections, bench / job.home
            )
        else:
            raise ReasonAVError("its ingredients have changed")
        render(derived, raw, staged)
    except ReasonAVError as error:
        raise ReasonAVError(str(error).replace(f"{staged}/", ""), error.code) from error
    return staged, derived.refusal


def _copies(origin: Origin, raw: Path) -> list[str | None]:
    return [content_digest(raw / copy.file) for copy in origin.files]
