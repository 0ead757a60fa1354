"""What every pretrained model shares: the extra that it needs, its device, and a record of its weights."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

from reasonav.core.devices import DEVICE
from reasonav.core.errors import InputError, MissingExtra, require_extra
from reasonav.core.hashing import content_digest


def require_models(purpose: str, *modules: str) -> None:
    """Raise `MissingExtra` unless torch, transformers and these `modules` are installed."""
    require_extra("models", purpose, "torch", "transformers", *modules)


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Load a model quietly. One that cannot be had stops the run, as it would fail every sample."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        yield
    except OSError as error:
        cause = str(error).partition("\n")[0]
        raise MissingExtra(f"{name}: the model cannot be loaded: {cause}", "missing_model") from error


def revision(name: str, file: str = "config.json") -> str:
    """The commit of a Hub model, or a digest of a local one, to record and to key caches with."""
    if Path(name).exists():
        return str(content_digest(Path(name)))
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with loading(name):
        cached = try_to_load_from_cache(name, file)
        path = Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    return path.parents[file.count("/")].name


def revisions(*models: Any) -> list[str | None]:
    """For a cache's key. One that cannot be had is None, so that work without it is done again with it."""
    found: list[str | None] = []
    for model in models:
        try:
            require_models(model.name)
            found.append(model.revision)
        except MissingExtra:
            found.append(None)
    return found


def torch_device(name: str = "auto") -> str:
    """`auto` is the accelerator if there is one. A device that was asked for and is absent is an error."""
    import torch

    if (name := DEVICE.get() if name == "auto" else name) == "auto":
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        return accelerator.type if accelerator else "cpu"
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"the device {name!r} cannot be used: {str(error).splitlines()[0]}") from error
    return name


def check_device(name: str, engine: str = "local") -> None:
    """A wrong one is the user's to mend, and no fault of each sample. A cluster's are not on this machine."""
    if engine == "local" and name not in ("auto", "cpu"):
        require_models(f"the device {name}")
        torch_device(name)


@dataclass(frozen=True)
class Pretrained:
    """A model's Hub name or folder, and its device. It holds no weights, so it can be sent to a worker.

    Each process loads the weights when it first needs them, and keeps them.
    """

    name: str
    device: str = "auto"

    @property
    def revision(self) -> str:
        return revision(self.name)


@dataclass(frozen=True)
class Packaged:
    """A model whose weights come with the package `name`. It runs on the CPU."""

    name: ClassVar[str]
    purpose: ClassVar[str]
    modules: ClassVar[tuple[str, ...]]

    @classmethod
    def require(cls) -> None:
        require_extra("models", cls.purpose, *cls.modules)

    @property
    def revision(self) -> str:
        self.require()
        return version(self.name)


def load(kind: Any, name: str, device: str, *, fast: bool = False, **options: Any) -> Any:
    """A model of the transformers class `kind`, ready for inference on `device`.

    If `fast`, it multiplies in bfloat16 where the device can, which takes about a third of the time.
    """
    import torch
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    place = torch.device(torch_device(device))
    halved = fast and has_bfloat16(place.type)
    if halved and place.type == "cpu":  # torch's fused attention gains nothing from bfloat16 there
        options["attn_implementation"] = _plain_attention()
    with loading(name):
        model = kind.from_pretrained(name, **options).to(place).float().eval().requires_grad_(False)
    if halved:
        for layer in model.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
                layer.bfloat16()
        model.forward = torch.autocast(place.type, torch.bfloat16)(model.forward)
    return model


def loader(model_class: str, processor_class: str, purpose: str, *modules: str) -> Callable[..., Any]:
    """A function that loads a model and its processor, of these transformers classes, once in a process."""

    @cache
    def load_both(name: str, device: str, fast: bool = False) -> tuple[Any, Any]:
        require_models(purpose, *modules)
        import transformers

        model = load(getattr(transformers, model_class), name, device, fast=fast)
        with loading(name):
            return model, getattr(transformers, processor_class).from_pretrained(name)

    return load_both


@cache
def _plain_attention() -> str:
    """Registers attention as two products. Unlike transformers' eager one, it stays in bfloat16."""
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.masking_utils import eager_mask

    def attend(
        _: Any, query: Any, key: Any, value: Any, attention_mask: Any, scaling: float, **__: Any
    ) -> Any:
        if (groups := query.shape[1] // key.shape[1]) > 1:
            key, value = key.repeat_interleave(groups, 1), value.repeat_interleave(groups, 1)
        scores = (query * scaling) @ key.mT
        scores = scores if attention_mask is None else scores + attention_mask
        return (scores.softmax(-1) @ value).transpose(1, 2).contiguous(), None

    AttentionInterface.register("plain", attend)
    AttentionMaskInterface.register("plain", eager_mask)
    return "plain"


def has_bfloat16(device: str) -> bool:
    import torch

    if device == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def unit(embeddings: Any) -> Any:
    """A tensor's last axis at unit length, as an array."""
    return (embeddings / embeddings.norm(dim=-1, keepdim=True).clamp(min=1e-12)).cpu().numpy()
