"""The models that check content: which they are, whether they can be had, and what they made of a source."""

import hashlib
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.core.errors import InputError, MissingExtra
from reasonav.core.files import StrPath, write_file
from reasonav.core.hashing import code_digest, digest
from reasonav.core.text import fold, suggestion
from reasonav.models.clap import Clap
from reasonav.models.dino import PATCH_MODEL, Dino
from reasonav.models.loading import check_device, require_models
from reasonav.models.siglip import Siglip
from reasonav.models.speaker import SpeakerEncoder
from reasonav.models.vad import Vad
from reasonav.models.whisper import Whisper

WHISPER = Whisper.name
# The roles that `--models` can fill, with their defaults.
DEFAULTS = {"picture": Siglip.name, "scene": PATCH_MODEL, "sound": Clap.name}


@dataclass(frozen=True)
class ScoringModels:
    """By role, the name and revision of each model in use, and why each other one is not."""

    names: Mapping[str, str] = field(default_factory=dict)
    revisions: Mapping[str, str] = field(default_factory=dict)
    missing: Mapping[str, str] = field(default_factory=dict)
    device: str = "auto"
    cache: Path = Path()

    @property
    def check_content(self) -> bool:
        return "picture" in self.names

    @property
    def settings(self) -> dict[str, str]:
        return {role: f"{name}@{self.revisions[role]}" for role, name in self.names.items()}

    @property
    def picture(self) -> Siglip:
        return Siglip(self.names["picture"], self.device)

    @property
    def scene(self) -> Dino:
        return Dino(self.names["scene"], self.device)

    @property
    def sound(self) -> Clap:
        return Clap(self.names["sound"], self.device)

    def whisper(self, language: str | None) -> Whisper:
        return Whisper(self.names["whisper"], self.device, language)

    def once(self, role: str, compute: Callable[[Any], Any], given: Any, *settings: object) -> Any:
        """`compute(given)` as an array, kept on disk for every method that is scored on the same source."""
        content = np.ascontiguousarray(given)
        key = digest(
            code_digest("models"),
            self.settings[role],
            compute.__name__,
            settings,
            content.shape,
            hashlib.sha256(content.tobytes()).hexdigest(),
        )
        path = self.cache / key[:2] / f"{key}.npy"
        try:
            cached = np.load(path)
        except (OSError, ValueError, EOFError):
            cached, stored = _half_precision(compute(given)), io.BytesIO()
            np.save(stored, cached)
            write_file(path, stored.getvalue())
        return cached.astype(np.float32) if cached.dtype == np.float16 else cached


def _half_precision(result: Any) -> Any:
    array = np.asarray(result)
    return array.astype(np.float16) if array.dtype.kind == "f" else array


def rounded_as_cached(result: Any) -> Any:
    """A source's embeddings are cached at half precision. An output's must match, or a copy would gain."""
    return _half_precision(result).astype(np.float32)


def _parse_spec(spec: str) -> dict[str, str]:
    chosen = {}
    for pair in () if fold(spec) == "default" else spec.split(","):
        role, _, name = (part.strip() for part in pair.partition("="))
        if role not in DEFAULTS or not name:
            hint = suggestion(role, [*DEFAULTS, "default", "none"])
            raise InputError(
                f"--models {spec}: give default, none, or ROLE=MODEL for {', '.join(DEFAULTS)}{hint}"
            )
        if fold(name) == "none" and role != "sound":
            raise InputError(f"--models {spec}: only the model for sound can be left out alone")
        chosen[role] = name
    return chosen


def check_models(spec: str) -> None:
    """For a command that scores only after long work."""
    if fold(spec) != "none":
        _parse_spec(spec)


def find_models(
    spec: str | None, whisper: str | None, device: str, cache: StrPath | None, engine: str = "local"
) -> ScoringModels:
    """A default model that cannot be had is left out, with the reason. One that was named is an error."""
    if spec is None or fold(spec) == "none":
        return ScoringModels()
    chosen = _parse_spec(spec)
    wanted = {role: name for role, name in (DEFAULTS | chosen).items() if fold(name) != "none"}
    models: dict[str, Any] = {role: Siglip(name) for role, name in wanted.items()}
    models |= {"speaker": SpeakerEncoder(), "speech": Vad()} | (
        {"whisper": Whisper(whisper)} if whisper else {}
    )
    revisions, missing = {}, dict.fromkeys({"sound", "whisper"} - models.keys(), "its model is set to none")
    for role, model in models.items():
        try:
            require_models("checking content", "torchvision", "PIL", "silero_vad")
            revisions[role] = model.revision
        except MissingExtra as error:
            if role in chosen or (role == "whisper" and whisper != WHISPER and error.code == "missing_model"):
                raise
            missing[role] = str(error)
    if lacking := missing.get("picture") or missing.get("scene"):
        revisions = {role: found for role, found in revisions.items() if role == "whisper"}
        missing["picture"] = lacking
    if revisions:
        check_device(device, engine)
    names = {role: models[role].name for role in revisions}
    return ScoringModels(names, revisions, missing, device, _cache_folder(cache) if names else Path())


def _cache_folder(cache: StrPath | None) -> Path:
    from huggingface_hub import cached_assets_path

    return Path(cache).absolute() if cache else cached_assets_path("reasonav", "scoring", "embeddings")
