"""Making one sample in a folder of its own, from its row."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from reasonav.core.errors import ReasonAVError
from reasonav.core.hashing import content_digest
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import Correction, Origin
from reasonav.editbench.building.raw import keep_raw
from reasonav.editbench.building.render import render
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.inputs.recipe import Settings
from reasonav.editbench.reviewing.ledger import STALE
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class BuildJob:
    """With an `earlier` origin, the sample is made only if its ingredients are still that one's."""

    row: CorpusRow
    track: str
    span: Window
    correction: Correction | None
    earlier: Origin | None = None
    aim: int | None = None


def make(
    job: BuildJob, base: Path, settings: Settings, writer: Writer | None, bench: Path, scratch: Path
) -> Path:
    staged, folder = Path(tempfile.mkdtemp(dir=scratch)), layout.raw_folder(job.row.id)
    try:
        origin = keep_raw(job.row, base, job.track, job.span, settings, staged / folder)
        origin = replace(origin, correction=job.correction, aim=job.aim)
        if earlier := job.earlier:
            if _copies(origin, staged / folder) != _copies(earlier, bench / folder):
                raise ReasonAVError("its ingredients have changed")
            origin = replace(
                origin,
                format_version=earlier.format_version,
                new_words=earlier.new_words,
                checks=earlier.checks,
                settings=earlier.settings,
            )
        try:
            render(staged / folder, origin, staged, None if earlier else writer, is_new=not earlier)
        except ReasonAVError as error:
            if error.code != STALE or earlier or job.row.format_version > 1:
                raise
            _render_as_reviewed(staged / folder, origin, staged, error)
    except ReasonAVError as error:
        raise ReasonAVError(str(error).replace(f"{staged}/", ""), error.code) from error
    return staged


def _render_as_reviewed(raw: Path, origin: Origin, out: Path, stale: ReasonAVError) -> None:
    """A correction may be about the wording that version 1 gave this sample, which then stays."""
    try:
        render(raw, replace(origin, format_version=1), out)
    except ReasonAVError:
        raise stale from None


def _copies(origin: Origin, raw: Path) -> list[str | None]:
    return [content_digest(raw / copy.file) for copy in origin.files]
