"""`review.html`: a spread of samples to look at and decide on, and the bench's make-up.

Waveforms are drawn into the page, as a browser lets a page that is opened as a file play a sound but not
read it. No picture or video is decoded here.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

import numpy as np

from reasonav.core.errors import InputError
from reasonav.core.hashing import digest
from reasonav.core.schemas import plain
from reasonav.editbench import layout
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.reviewing.decisions import Seen
from reasonav.editbench.tracks import CATEGORIES, TRACKS
from reasonav.media.audio import Samples, read_wav
from reasonav.report.pages import page

SAMPLES = 80
_BARS_PER_FRAME = 2
_HEIGHT = 50


@dataclass(frozen=True)
class _Card:
    """`key` names the reviewer's draft in the browser, so that none outlives the sample that it is about."""

    annotation: Annotation
    seen: object
    key: str
    urls: dict[str, str]
    waves: dict[str, str]

    @property
    def corrected(self) -> bool:
        return any(found.name.startswith("built_") for found in self.annotation.evidence)


def review_page(bench: Path, annotations: Sequence[Annotation], samples: int = SAMPLES) -> str:
    return page(
        "review.html",
        __package__,
        total=len(annotations),
        cards=[_card(bench, annotation) for annotation in spread(annotations, samples)],
        charts=_make_up(annotations),
    )


def spread(annotations: Iterable[Annotation], count: int) -> list[Annotation]:
    """Samples of each sub-track in turn, the least confident first. A hash of the id orders equals."""
    by_track: dict[str, list[Annotation]] = {name: [] for name in TRACKS}
    for annotation in sorted(annotations, key=lambda a: (a.confidence or 1, digest(a.id))):
        by_track[annotation.sub_track].append(annotation)
    turns = [annotation for turn in zip_longest(*by_track.values()) for annotation in turn if annotation]
    return sorted(turns[:count], key=lambda a: (list(TRACKS).index(a.sub_track), a.confidence or 1, a.id))


def _card(bench: Path, annotation: Annotation) -> _Card:
    paths = layout.media_paths(annotation)
    try:
        seen = Seen.of(bench, annotation)
    except InputError:  # one damaged origin must not cost the page
        seen = Seen(annotation.sub_track)
    peaks = {
        name: _peaks(bench / paths[column], annotation.num_frames * _BARS_PER_FRAME)
        for name, column in (("source", "audio"), ("truth", "reason_audio"))
    }
    # One scale for both, so that the truth reads as a part of the source.
    top = max(*(float(found.max(initial=0)) for found in peaks.values()), 1e-4)
    return _Card(
        annotation,
        plain(seen),
        digest(annotation, seen)[:24],
        {column: quote(path) for column, path in paths.items()},
        {name: _outline(found / top) for name, found in peaks.items()},
    )


def _peaks(path: Path, bars: int) -> Samples:
    """The largest sample in each bar; none if the file is missing or damaged, which the page then says."""
    try:
        samples = np.abs(read_wav(path)[0]).ravel()
    except InputError:
        samples = np.zeros(0, np.float32)
    if len(samples) < bars:
        return samples[:0]
    return np.maximum.reduceat(samples, np.arange(bars) * len(samples) // bars)


def _outline(peaks: Samples) -> str:
    """An SVG path, one unit to a bar, of the waveform's upper half."""
    heights = np.ceil(peaks * _HEIGHT).astype(int).tolist()
    return "M0 0" + "".join(f"V{height}h1" for height in heights) + "V0z" if heights else ""


def _make_up(annotations: Sequence[Annotation]) -> dict[str, dict[str, int]]:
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
