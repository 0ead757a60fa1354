"""Making one sample in a folder of its own, from its row."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from reasonav.core.errors import ReasonAVError
from reasonav.core.hashing import content_digest
from reasonav.editbench import layout
from reasonav.editbench.building.raw import keep_raw
from reasonav.editbench.building.render import render
from reasonav.editbench.corpus import CorpusRow
from reasonav.editbench.origin import Correction, Origin
from reasonav.editbench.recipe import Settings
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class Job:
    """With an `earlier` origin, the sample is made only if its ingredients are still that one's."""

    row: CorpusRow
    track: str
    span: Window
    correction: Correction | None
    earlier: Origin | None = None


def make(job: Job, base: Path, settings: Settings, bench: Path, scratch: Path) -> Path:
    staged, folder = Path(tempfile.mkdtemp(dir=scratch)), layout.raw_folder(job.row.id)
    try:
        origin = keep_raw(job.row, base, job.track, job.span, settings, staged / folder)
        if job.earlier and _copies(origin, staged / folder) != _copies(job.earlier, bench / folder):
            raise ReasonAVError("its ingredients have changed")
        render(staged / folder, replace(origin, correction=job.correction), staged)
    except ReasonAVError as error:
        raise ReasonAVError(str(error).replace(f"{staged}/", ""), error.code) from error
    return staged


def _copies(origin: Origin, raw: Path) -> list[str | None]:
    return [content_digest(raw / copy.file) for copy in origin.files]
