"""The models that check content: which they are, whether they can be had, and what they made of a source."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.core.devices import Needs
from reasonav.core.errors import InputError, MissingExtra, MissingModel
from reasonav.core.files import StrPath, write_file
from reasonav.core.hashing import code_digest, digest
from reasonav.core.plugins import is_registered, load_plugin, plugin_digest
from reasonav.core.text import fold, suggestion
from reasonav.models.clap import Clap
from reasonav.models.detector import Detector
from reasonav.models.dino import PATCH_MODEL, Dino
from reasonav.models.loading import Packaged, Pretrained, prepare_workers, require_models, torch_device
from reasonav.models.precision import uses_bfloat16
from reasonav.models.siglip import Siglip
from reasonav.models.speaker import SpeakerEncoder
from reasonav.models.tagger import SUFFIX, Tagger
from reasonav.models.vad import Vad
from reasonav.models.weights import pinned, short_name
from reasonav.models.whisper import Whisper
from reasonav.scoring.roles import (
    ROLES,
    FaceModel,
    PictureModel,
    SceneModel,
    SoundModel,
    Transcriber,
    VoiceModel,
)

WHISPER = Whisper.name
VARIABLE = "REASONAV_MODELS"
# The roles that `--models` can fill, with their defaults.
DEFAULTS = {
    "picture": Siglip.name,
    "scene": PATCH_MODEL,
    "face": Detector.name,
    "sound": Tagger.name,
    "whisper": WHISPER,
    "speaker": SpeakerEncoder.name,
}
_OPTIONAL = ("face", "sound", "whisper", "speaker")
_BUILT_IN: dict[str, Callable[[str, str], Pretrained]] = {
    "picture": Siglip,
    "scene": Dino,
    "face": partial(Detector, fast=False),
    "sound": Clap,
    "whisper": partial(Whisper, language=None),
}
_GROUP = "reasonav.models"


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
    def picture(self) -> PictureModel:
        return self._in_role("picture")

    @property
    def scene(self) -> SceneModel:
        return self._in_role("scene")

    @property
    def face(self) -> FaceModel:
        return self._in_role("face")

    @property
    def sound(self) -> SoundModel:
        return self._in_role("sound")

    @property
    def whisper(self) -> Transcriber:
        return self._in_role("whisper")

    @property
    def speaker(self) -> VoiceModel:
        return self._in_role("speaker")

    def _in_role(self, role: str) -> Any:
        model = model_for(role, self.names[role], self.device)
        return _made(role, model.name) if isinstance(model, _Own) else model

    def once(self, role: str, compute: Callable[..., Any], given: Any, *settings: object) -> Any:
        """`compute(given, *settings)` as an array, kept on disk for all methods that share the source."""
        content = np.ascontiguousarray(given)
        key = digest(
            code_digest("models"),
            self.settings[role],
            uses_bfloat16(torch_device(self.device)),
            compute.__name__,
            settings,
            content.shape,
            hashlib.sha256(content.tobytes()).hexdigest(),
        )
        path = self.cache / key[:2] / f"{key}.npy"
        try:
            cached = np.load(path)
        except (OSError, ValueError, EOFError):
            cached = _half_precision(compute(given, *settings))
            stored = io.BytesIO()
            np.save(stored, cached)
            write_file(path, stored.getvalue())
        return cached.astype(np.float32) if cached.dtype == np.float16 else cached


@dataclass(frozen=True)
class _Own(Pretrained):
    """A user's class, as `MODULE:CLASS`. Each worker makes one."""

    @property
    def revision(self) -> str:
        return plugin_digest(load_plugin(self.name, _GROUP, "model"))

    def fetch(self) -> int:
        return 0


@cache
def _made(role: str, name: str) -> Any:
    if not isinstance(model := load_plugin(name, _GROUP, "model")(), ROLES[role]):
        methods = " and ".join(method for method in vars(ROLES[role]) if not method.startswith("_"))
        raise MissingModel(f"{name}: a model for {role} needs the methods {methods}")
    return model


def _is_own(name: str) -> bool:
    return bool(re.fullmatch(r"[\w.]{2,}:[\w.]+", name)) or is_registered(name, _GROUP)


def model_for(role: str, name: str, device: str) -> Pretrained | Packaged:
    if _is_own(name):
        return _Own(name)
    if role == "speaker":
        return SpeakerEncoder()
    return (Tagger if role == "sound" and name.endswith(SUFFIX) else _BUILT_IN[role])(name, device)


def _half_precision(result: Any) -> Any:
    array = np.asarray(result)
    return array.astype(np.float16) if array.dtype.kind == "f" else array


def rounded_as_cached(result: Any) -> Any:
    """A source's embeddings are cached at half precision. An output's must match, or a copy would gain."""
    return _half_precision(result).astype(np.float32)


def parse_spec(spec: str | None) -> dict[str, str] | None:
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
        if role == "speaker" and fold(name) not in ("none", DEFAULTS[role]) and not _is_own(name):
            raise InputError(f"{given_as}: the model for speaker is {DEFAULTS[role]}, none or MODULE:CLASS")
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
    if (chosen := parse_spec(spec)) is None:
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
            models[role] = model_for(role, pinned(name), device)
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
