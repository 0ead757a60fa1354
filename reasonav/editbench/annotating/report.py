"""`annotate_report.json`: what made a corpus, and what it lacks."""

from dataclasses import dataclass
from typing import Annotated

from reasonav.core.errors import Rejection
from reasonav.core.fields import Count, NonEmpty, Positive, Text, rule, versions
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class Model:
    name: str
    revision: str


@dataclass(frozen=True, kw_only=True)
class Options:
    labels: NonEmpty[tuple[str, ...]]
    threshold: float
    stride: Positive
    size: Annotated[int, rule(minimum=256)]
    language: str | None
    clip_frames: Positive
    clips_per_video: Positive | None


@dataclass(frozen=True)
class Made:
    """Where a row came from."""

    id: str
    file: str
    span: Window
    instances: Count


@dataclass(frozen=True, kw_only=True)
class AnnotateReport:
    """What made a corpus, and what it lacks."""

    format_version: Annotated[int, versions(1)] = 1
    version: str
    """The toolkit's version."""
    corpus: str
    """The name of the table beside this file."""
    models: dict[str, Model]
    """Each model by its role. A revision is a Hub commit, a package's version or a digest."""
    options: Options
    rows: tuple[Made, ...]
    """For each row: its source's file, its frames there at 25 a second, and the instances followed."""
    rejected: tuple[Rejection, ...]
    """Every video or clip that gave no row, by its source id."""
    rows_with_stems: Count
    tracks_needing_stems: tuple[str, ...]
    """The sub-tracks that only rows with stems can fill."""
    notes: tuple[Text, ...]
