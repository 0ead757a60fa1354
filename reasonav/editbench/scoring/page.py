"""`report.html`: the charts, and the worst samples with source and output side by side."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.files import remove, replacing, write_file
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
    for rank, (result, job) in enumerate(scored[:_WORST], 1):
        media = {"source": f"media/worst-{rank}-source.mp4"}
        write_file(folder / media["source"], job.sample.files["video"].read())
        for part in ("video", "audio"):
            if (path := job.given.get(part)) and path.is_file():
                media[part] = f"media/worst-{rank}-{part}{path.suffix.lower()}"
                with replacing(folder / media[part]) as partial:
                    shutil.copyfile(path, partial)
        shown.append(_Shown(result, job.sample.annotation, media))
    earlier = {f"media/{path.name}" for path in folder.glob("media/worst-*")}
    remove(folder, earlier.difference(*(sample.media.values() for sample in shown)))
    return page("edits.html", __package__, results=results, worst=shown)
