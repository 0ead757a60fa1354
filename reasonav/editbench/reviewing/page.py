"""`review.html`: every sample of a bench, to look at and decide on.

Waveforms are written into the page, as a browser lets a page that is opened as a file play a sound but not
read it. No picture or video is decoded here.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np

from reasonav.core.errors import InputError
from reasonav.core.hashing import digest
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.goals import goals_of
from reasonav.editbench.reviewing.decisions import Decision, Seen, read_own
from reasonav.editbench.reviewing.log import reviewed, seen_now
from reasonav.editbench.tracks import CATEGORIES, TRACKS
from reasonav.media.audio import Samples, read_wav
from reasonav.report.pages import page

SAMPLES = 80
_BARS_PER_FRAME = 2


@dataclass(frozen=True)
class _Sample:
    """A rejected sample has left the bench, and so has no `annotation`."""

    id: str
    seen: Seen | None
    standing: Decision | None
    annotation: Annotation | None = None
    waves: tuple[bytes, ...] = ()
    goals: tuple[str, ...] = ()


def review_page(
    bench: Path, annotations: Sequence[Annotation], rows: int = SAMPLES, served: str | None = None
) -> str:
    """`served` is the server's stamp of the bench, by which the page notices that it is out of date."""
    decided = reviewed(bench, annotations)
    samples = [
        _Sample(
            a.id, seen_now(bench, a), decided.get(a.id), a, _waves(bench, a), tuple(map(str, goals_of(a)))
        )
        for a in in_turn(annotations)
    ]
    samples += [_Sample(d.id, d.sample, d) for d in decided.values() if d.action == "reject"]
    data = {
        "samples": samples,
        "outcomes": read_own(bench / layout.DECISIONS).outcomes,
        "media": layout.MEDIA,
        "rejected": layout.rejected_folder(bench),
        "rows": rows,
        "served": served,
        "folder": served and folder_name(bench),
    }
    return page("review.html", __package__, data=data, charts=_composition(annotations))


def folder_name(bench: Path) -> str:
    """Identifies the bench, so that a page left open notices when its port serves another."""
    return digest(str(bench))[:16]


def in_turn(annotations: Iterable[Annotation]) -> list[Annotation]:
    """Samples of each sub-track in turn, the least confident first, so that a short review covers all."""
    by_track: dict[str, list[Annotation]] = {name: [] for name in TRACKS}
    for annotation in sorted(annotations, key=lambda a: (1 if a.confidence is None else a.confidence, a.id)):
        by_track[annotation.sub_track].append(annotation)
    return [annotation for turn in zip_longest(*by_track.values()) for annotation in turn if annotation]


def _waves(bench: Path, annotation: Annotation) -> tuple[bytes, ...]:
    """The source's and the truth's, from 0 to 255 on one scale, so that the truth reads as a part."""
    paths = layout.media_paths(annotation)
    bars = annotation.num_frames * _BARS_PER_FRAME
    peaks = [_peaks(bench / paths[column], bars) for column in ("audio", "reason_audio")]
    top = max(*(float(found.max(initial=0)) for found in peaks), 1e-4)
    return tuple(np.ceil(found / top * 255).astype(np.uint8).tobytes() for found in peaks)


def _peaks(path: Path, bars: int) -> Samples:
    """The largest sample in each bar; none if the file is missing or damaged, which the page then says."""
    try:
        samples = np.abs(read_wav(path)[0]).ravel()
    except InputError:
        samples = np.zeros(0, np.float32)
    if len(samples) < bars:
        return samples[:0]
    return np.maximum.reduceat(samples, np.arange(bars) * len(samples) // bars)


def _composition(annotations: Sequence[Annotation]) -> dict[str, dict[str, int]]:
    def tally(values: Iterable[str], order: Iterable[str] = ()) -> dict[str, int]:
        counts = Counter(values)
        return {name: counts[name] for name in (*order, *sorted(counts)) if counts[name]}

    fifths = [f"{share}-{share + 20}%" for share in range(0, 100, 20)]
    lengths = sorted(annotation.num_frames for annotation in annotations)
    return {
        "Sub-track": tally((a.sub_track for a in annotations), TRACKS),
        "Category": tally((a.category for a in annotations), CATEGORIES),
        "Operation": tally(a.operation for a in annotations),
        "Frames": tally(map(str, lengths), map(str, lengths)),
        "Window's share of the clip": tally(
            (fifths[min(5 * a.edit_window.length // a.num_frames, 4)] for a in annotations), fifths
        ),
        "Visual truth": tally(a.visual_reasoning_kind for a in annotations),
        "Acoustic truth": tally(a.acoustic_reasoning_kind for a in annotations),
    }
