"""Where a model's weights come from: a folder, or one commit on the Hub. Each default is pinned."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from reasonav.core.errors import MissingModel
from reasonav.core.hashing import content_digest
from reasonav.core.progress import no_hub_bars

PINNED = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "HuggingFaceTB/SmolLM2-360M": "f8027fd0eaeea54caa13c31d31b9fdc459c38b49",
    "HuggingFaceTB/SmolVLM2-256M-Video-Instruct": "9cda5c165b28c68a52e9bb542d2b89f0f6963709",
    "facebook/audiobox-aesthetics": "9b1dd8e5df9af7216e836a98974fe3b82c56ded6",
    "facebook/detr-resnet-50": "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "facebook/dinov2-base": "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "laion/larger_clap_general": "ada0c23a36c4e8582805bb38fec3905903f18b41",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "facebook/wav2vec2-base-960h": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "rhasspy/piper-voices": "787e2bde51f316fdd6727dbe37b765f37c766413",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
# Files that are not on the Hub: each one's address and SHA-256.
PINNED_FILES = {
    "resemblyzer": (
        "https://files.pythonhosted.org/packages/d9/b5/"
        "d897d5de5b2123a1ad5d32e8e007d83f76582f5c32c60992577263bd7c7e/Resemblyzer-0.1.4-py3-none-any.whl",
        "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f",
    ),
    "yamnet.tflite": (
        "https://raw.githubusercontent.com/tensorflow/tflite-support/dd3362ea685bb7ab1f7268c81ec567d3b720ae57/"
        "tensorflow_lite_support/cc/test/testdata/task/audio/yamnet_audio_classifier_with_metadata.tflite",
        "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de",
    ),
}
_SETTINGS = ("*.json", "*.txt", "*.model", "*.jinja")
# A repository may hold the same weights in several formats. Only the first that it has is fetched.
_WEIGHTS = ("model.safetensors", "model-*.safetensors", "pytorch_model.bin", "pytorch_model-*.bin")


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Fetch or load a model quietly. One that cannot be had stops the run, as it would fail every sample."""
    from huggingface_hub.errors import HFValidationError, HTTPError

    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        yield
    except (OSError, HTTPError, HFValidationError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise MissingModel(f"{name}: the model cannot be loaded: {cause}") from error


def _is_local(name: str) -> bool:
    return os.path.lexists(name)


def short_name(name: str) -> str:
    """The name to record. A local model's is not its path, which would show someone's disk."""
    return Path(name).resolve().name if _is_local(name) else name.partition("@")[0]


def revision(name: str) -> str:
    """The commit of `OWNER/NAME[@REV]`, or a digest of a local model: what `folder_of` gives."""
    return str(content_digest(Path(name))) if _is_local(name) else _commit(name)


@cache
def _commit(name: str) -> str:
    repo, _, asked = name.partition("@")
    if re.fullmatch("[0-9a-f]{40}", asked := asked or PINNED.get(repo, "main")):
        return asked
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with loading(name):
        cached = try_to_load_from_cache(repo, "config.json", revision=asked)
        file = cached if isinstance(cached, str) else hf_hub_download(repo, "config.json", revision=asked)
    return Path(file).parent.name


def pinned(name: str, commit: str | None = None) -> str:
    """A name that gives the same weights anywhere and at any time: those of `commit`, or else today's."""
    if _is_local(name) or "/" not in name:
        return name
    repo = short_name(name)
    commit = commit or revision(name)
    return repo if PINNED.get(repo) == commit else f"{repo}@{commit}"


def folder_of(name: str) -> Path:
    """The folder to load the model from, downloaded if need be."""
    if _is_local(name) and not Path(name).is_dir():
        raise MissingModel(f"{name}: the model cannot be loaded: it is no folder of a model")
    return Path(name) if _is_local(name) else _snapshot(short_name(name), revision(name))


@cache
def _snapshot(repo: str, commit: str) -> Path:
    from huggingface_hub import snapshot_download

    with loading(repo), no_hub_bars():
        for weights in _WEIGHTS:
            patterns = [*_SETTINGS, weights]
            folder = Path(
                snapshot_download(repo, revision=commit, allow_patterns=patterns, ignore_patterns="*/*")
            )
            if any(folder.glob(weights)):
                return folder
    raise MissingModel(f"{repo}: the model cannot be loaded: its weights are not to be had")


def weight_bytes(name: str) -> int:
    """The size of the model's weights, which are downloaded if need be."""
    folder = folder_of(name)
    return max(sum(file.stat().st_size for file in folder.glob(weights)) for weights in _WEIGHTS)


def pinned_file(name: str) -> Path:
    """One of `PINNED_FILES`, kept in Hugging Face's cache so that one folder holds every model."""
    import pooch
    from huggingface_hub import cached_assets_path, is_offline_mode

    address, sha256 = PINNED_FILES[name]
    file = cached_assets_path("reasonav", "models", name) / sha256
    if is_offline_mode() and not file.is_file():
        raise MissingModel(f"{name}: the model cannot be loaded: it is not cached, and HF_HUB_OFFLINE is set")
    pooch.get_logger().setLevel("WARNING")
    try:
        with loading(name):
            return Path(pooch.retrieve(address, sha256, file.name, file.parent))
    except ValueError as error:
        raise MissingModel(f"{name}: the model cannot be loaded: its download has another SHA-256") from error


def needs_token(name: str) -> bool:
    """Whether the Hub gives this model only to a user who is logged in."""
    from huggingface_hub import auth_check, is_offline_mode
    from huggingface_hub.errors import HTTPError, RepositoryNotFoundError

    if _is_local(name) or short_name(name) in PINNED or is_offline_mode():
        return False
    try:
        auth_check(short_name(name), token=False)
    except (HTTPError, OSError) as error:
        return isinstance(error, RepositoryNotFoundError)
    return False
