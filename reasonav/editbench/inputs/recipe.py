"""The recipe: quotas, thresholds, encoder settings and the seed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from reasonav.core.cells import typed
from reasonav.core.errors import InputError
from reasonav.core.fields import Count, Positive, PositiveShare, Share, between, rule
from reasonav.core.schemas import load_schema, parse
from reasonav.core.text import fold, read_toml
from reasonav.media.encode import Encoder

VoiceModel = Literal["silero", "whisper"]


@dataclass(frozen=True)
class Thresholds:
    pair_area_ratio: PositiveShare = 0.6
    """W1: the least ratio of the smaller instance's area to the larger's."""
    position_margin: PositiveShare = 0.1
    """The least distance between centres for a position such as left or higher, as a share of the frame."""
    size_margin: Annotated[float, rule(exclusiveMinimum=1)] = 1.5
    """The least ratio of areas for larger or smaller."""
    small_area: PositiveShare = 0.02
    """W3: the target stays under this share of the frame."""
    busy_instances: Annotated[int, rule(minimum=2)] = 3
    """C5: the fewest instances in view."""
    min_window_frames: Annotated[int, between(1, 121)] = 12
    """The shortest window of a picture edit."""
    overlap: Share = 0.3
    """H1, C1: the least share of the target's active time in which the other voice is active."""
    level_db: Annotated[float, rule(exclusiveMinimum=0, maximum=100)] = 6.0
    """H2, C2: the largest difference in level between voice and ambience."""
    audible_db: Annotated[float, rule(exclusiveMinimum=0, maximum=100)] = 20.0
    """H1, H3, C1: how far the residual may lie below the target."""
    silence_db: Annotated[float, between(-99, 0)] = -50.0
    """A frame below this level, in dB of full scale, is silent."""
    event_gap_frames: Positive = 7
    """C3: the least silence between two events."""
    stem_error_db: Annotated[float, between(-100, 100)] = -10.0
    """The largest error between the stems' sum and the clip's sound, relative to that sound."""
    least_area: Share = 0.002
    """An instance that usually covers less of the frame than this is no target."""
    least_check: Share = 0.5
    """The least that a model's check must give: that a target is recognisable, that a second model finds it,
    and that a word was heard twice. With 0, doubtful samples are built too, with a low confidence.
    """


@dataclass(frozen=True)
class Voice:
    """How a stem's kind is decided. `benchmarks/voice_accuracy.py` measures the errors."""

    model: VoiceModel = "silero"
    """Which model decides. Both are recorded."""
    silero_above: Share = 0.78
    """A voice has a Silero score above this: the highest mean over 256 ms."""
    whisper_below: Share = 0.33
    """A voice has a no-speech posterior below this."""
    rnnoise_above: Share = 0.05
    """Where Silero decides, RNNoise must also keep more than this share of the power at that moment."""


@dataclass(frozen=True)
class Settings:
    """All of a recipe that one sample depends on."""

    seed: int = 0
    """Chooses among equally good wordings and sources."""
    thresholds: Thresholds = field(default_factory=Thresholds)
    encoder: Encoder = field(default_factory=Encoder)
    voice: Voice = field(default_factory=Voice)
    """How a stem's kind is decided where the corpus does not declare it."""


@dataclass(frozen=True)
class Recipe(Settings):
    """Quotas, thresholds, encoder settings and the seed. Whatever is left out keeps its default."""

    quota: Mapping[str, Count] = field(default_factory=dict)
    """The most samples of each sub-track."""

    @property
    def settings(self) -> Settings:
        return Settings(self.seed, self.thresholds, self.encoder, self.voice)


def recipe_document(path: Path) -> dict[str, Any]:
    """The file's tables, with names and values spelt as the schema spells them."""
    return _normalised(read_toml(path), load_schema("recipe"), path)


def _normalised(table: Any, schema: Mapping[str, Any], path: Path) -> Any:
    if not isinstance(table, dict):
        return typed(table, schema) if isinstance(table, str) else table
    known = schema.get("properties", {})
    names = {fold(name): name for name in known}
    result = {}
    for key, value in table.items():
        if (name := names.get(fold(key), key)) in result:
            raise InputError(f"{path}: {name} is given twice")
        result[name] = _normalised(value, known.get(name, {}), path)
    return result


def read_recipe(path: Path) -> Recipe:
    return parse(recipe_document(path), "recipe", Recipe, path)
