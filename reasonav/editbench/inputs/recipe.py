"""The recipe: quotas, thresholds, encoder settings and the seed. Its schema explains each value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from reasonav.core.cells import typed
from reasonav.core.errors import InputError
from reasonav.core.schemas import load_schema, parse
from reasonav.core.text import fold, read_toml
from reasonav.media.encode import Encoder

VoiceModel = Literal["silero", "whisper"]


@dataclass(frozen=True)
class Thresholds:
    pair_area_ratio: float = 0.6
    position_margin: float = 0.1
    size_margin: float = 1.5
    small_area: float = 0.02
    busy_instances: int = 3
    min_window_frames: int = 12
    overlap: float = 0.3
    level_db: float = 6.0
    audible_db: float = 20.0
    silence_db: float = -50.0
    event_gap_frames: int = 7
    stem_error_db: float = -10.0
    least_area: float = 0.002
    least_check: float = 0.5


@dataclass(frozen=True)
class Voice:
    """How a stem's kind is decided. `benchmarks/voice_accuracy.py` measures the errors."""

    model: VoiceModel = "silero"
    silero_above: float = 0.78
    whisper_below: float = 0.33
    rnnoise_above: float = 0.05


@dataclass(frozen=True)
class Settings:
    """All of a recipe that one sample depends on."""

    seed: int = 0
    thresholds: Thresholds = field(default_factory=Thresholds)
    encoder: Encoder = field(default_factory=Encoder)
    voice: Voice = field(default_factory=Voice)


@dataclass(frozen=True)
class Recipe(Settings):
    quota: Mapping[str, int] = field(default_factory=dict)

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
