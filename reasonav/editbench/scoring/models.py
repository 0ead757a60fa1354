"""The models that check content: which they are, whether they can be had, and what they made of a source."""

import hashlib
import io
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.core.devices import Needs
from reasonav.core.errors import InputError, MissingExtra, MissingModel
from reasonav.core.files import StrPath, write_file
from reasonav.core.hashing import code_digest, digest
from reasonav.core.text import fold, suggestion
from reasonav.models.clap import Clap
from reasonav.models.dino import PATCH_MODEL, Dino
from reasonav.models.loading import Packaged, Pretrained, prepare_workers, require_models
from reasonav.models.siglip import Siglip
from reasonav.models.speaker import SpeakerEncoder
from reasonav.models.vad import Vad
from reasonav.models.weights import pinned, short_name
from reasonav.models.whisper import Whisper

WHISPER = Whisper.name
VARIABLE = "REASONAV_MODELS"
# The roles that `--models` can fill, with their defaults.
DEFAULTS = {
    "picture": Siglip.name,
    "scene": PATCH_MODEL,
    "sound": Clap.name,
    "whisper": WHISPER,
    "speaker": SpeakerEncoder.name,
}
_OPTIONAL = ("sound", "whisper", "speaker")


@dataclass(frozen=True)
class ScoringModels:
    """By role, the name and revision of each model in use, and why each other one is not."""

    names: Mapping[str, str] = field(default_factory=dict)
    revisions: Mapping[str, str] = field(default_factory=dict)
    missing: Mapping[str, str] = field(default_factory=dict)
    device: str = "auto"
    cache: Path = Path()
    needs: Needs = field(default_factory=Needs)

    @property
    def check_content(self) -> bool:
        return "picture" in self.names

    @property
    def settings(self) -> dict[str, str]:
        return {role: f"{short_name(name)}@{self.revisions[role]}" for role, name in self.names.items()}

    @property
    def versions(self) -> dict[str, str]:
        return {short_name(name): self.revisions[role] for role, name in self.names.items()}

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


def _parse_spec(spec: str | None) -> dict[str, str] | None:
    """The models that it names, by role; None if no model is to run."""
    given_as = f"--models {spec}"
    if spec == "auto":
        spec = os.environ.get(VARIABLE, "").strip() or "default"
        given_as = f"{VARIABLE}={spec}"
    if spec is None or fold(spec) == "none":
        return None
    chosen = {}
    for pair in () if fold(spec) == "default" else spec.split(","):
        role, _, name = (part.strip() for part in pair.partition("="))
        if role not in DEFAULTS or not name:
            hint = suggestion(role, [*DEFAULTS, "default", "none"])
            raise InputError(f"{given_as}: give default, none, or ROLE=MODEL for {', '.join(DEFAULTS)}{hint}")
        if fold(name) == "none" and role not in _OPTIONAL:
            raise InputError(f"{given_as}: only the models for {', '.join(_OPTIONAL)} can be left out alone")
        if role == "speaker" and fold(name) not in ("none", DEFAULTS[role]):
            raise InputError(f"{given_as}: the model for speaker is {DEFAULTS[role]} or none")
        chosen[role] = os.path.expanduser(name)  # noqa: PTH111
    return chosen


def find_models(
    spec: str | None,
    whisper: str | None,
    device: str,
    cache: StrPath | None,
    needed: Collection[str],
    engine: str = "local",
) -> ScoringModels:
    """Download the models of the `needed` roles, or stop. Without the extra, content is `missing`."""
    if (chosen := _parse_spec(spec)) is None:
        return ScoringModels()
    if whisper != WHISPER:
        chosen["whisper"] = whisper or "none"
    wanted = {role: name for role, name in (DEFAULTS | chosen).items() if fold(name) != "none"}
    missing = dict.fromkeys(DEFAULTS.keys() - wanted.keys(), "its model is set to none")
    try:
        require_models("checking content", "torchvision", "PIL", "silero_vad")
    except MissingExtra as error:
        if spec != "auto" and chosen.keys() & wanted.keys() - {"whisper"}:
            raise
        return ScoringModels(missing=dict.fromkeys(wanted, str(error)) | missing)
    models: dict[str, Pretrained | Packaged] = {}
    for role, name in wanted.items():
        with _naming_the_flag(role):
            models[role] = SpeakerEncoder() if role == "speaker" else Pretrained(pinned(name))
            if role in needed:
                models[role].fetch()
    models["speech"] = Vad()
    return ScoringModels(
        names={role: model.name for role, model in models.items()},
        revisions={role: model.revision for role, model in models.items()},
        missing=missing,
        device=device,
        cache=_cache_folder(cache),
        needs=prepare_workers((models[role] for role in models if role in needed), device, engine),
    )


@contextmanager
def _naming_the_flag(role: str) -> Iterator[None]:
    try:
        yield
    except MissingModel as error:
        without = f"{role}=none" if role in _OPTIONAL else "none"
        raise MissingModel(
            f"{error}\nNothing was scored. To leave what it checks unscored, give --models {without} or set "
            f"{VARIABLE}={without}"
        ) from error


def _cache_folder(cache: StrPath | None) -> Path:
    from huggingface_hub import cached_assets_path

    return Path(cache).absolute() if cache else cached_assets_path("reasonav", "scoring", "embeddings")
