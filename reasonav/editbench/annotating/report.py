"""`annotate_report.json`: what made a corpus, and what it lacks. Its schema explains each field."""

from dataclasses import dataclass

from reasonav.core.errors import Rejection
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class Model:
    name: str
    revision: str


@dataclass(frozen=True, kw_only=True)
class Options:
    labels: tuple[str, ...]
    threshold: float
    stride: int
    size: int
    language: str | None
    clip_frames: int
    clips_per_video: int | None


@dataclass(frozen=True)
class Made:
    """Where a row came from."""

    id: str
    file: str
    span: Window
    instances: int


@dataclass(frozen=True, kw_only=True)
class AnnotateReport:
    format_version: int = 1
    version: str
    corpus: str
    models: dict[str, Model]
    options: Options
    rows: tuple[Made, ...]
    rejected: tuple[Rejection, ...]
    rows_with_stems: int
    tracks_needing_stems: tuple[str, ...]
    notes: tuple[str, ...]
