"""`report.html`: the charts, and the worst samples with source and output side by side."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.files import write_file
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.scoring.sample import Job
from reasonav.report.pages import page
from reasonav.report.results import Results, SampleResult

_WORST = 12


@dataclass(frozen=True)
class _Shown:
    result: SampleResult
    annotation: Annotation
    media: dict[str, str]


def results_page(results: Results, jobs: Sequence[Job], folder: Path) -> str:
    """The page. Its clips are copied beside it, so that the results can be moved or shared whole."""
    ranking = results.summary.protocol.metrics[0].name
    scored = [
        pair for pair in zip(results.samples, jobs, strict=True) if pair[0].metrics[ranking] is not None
    ]
    # A sample with no clip has nothing to look at, and is listed above.
    scored.sort(key=lambda pair: ("video" not in pair[1].given, pair[0].metrics[ranking]))
    shown = []
    for result, job in scored[:_WORST]:
        media = {"source": _copy(job.sample.files["video"].read(), ".mp4", folder)}
        for part in ("video", "audio"):
            if (path := job.given.get(part)) and path.is_file():
                media[part] = _copy(path.read_bytes(), path.suffix.lower(), folder)
        shown.append(_Shown(result, job.sample.annotation, media))
    return page("edits.html", __package__, results=results, worst=shown)


def _copy(clip: bytes, suffix: str, folder: Path) -> str:
    """Named by its content, so that no browser shows an earlier run's clip from its cache."""
    path = f"media/worst-{hashlib.sha256(clip).hexdigest()[:16]}{suffix}"
    write_file(folder / path, clip)
    return path
