"""What every pretrained model shares: the extra that it needs, its device, and loading it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any, ClassVar

from reasonav.core.devices import DEVICE, HUB_TOKEN, Needs
from reasonav.core.errors import InputError, MissingExtra, require_extra
from reasonav.models.weights import folder_of, loading, needs_token, revision, weight_bytes


def require_models(purpose: str, *modules: str) -> None:
    """Raise `MissingExtra` unless torch, transformers and these `modules` are installed."""
    require_extra("models", purpose, "torch", "transformers", *modules)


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

    def fetch(self) -> int:
        """Download it if need be, and return the bytes of its weights."""
        return weight_bytes(self.name)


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

    def fetch(self) -> int:
        """Its weights are too small to count."""
        self.require()
        return 0


def available(models: Iterable[Pretrained | Packaged]) -> list[Pretrained | Packaged]:
    """Those that can be had, downloaded."""
    found = []
    for model in models:
        with suppress(MissingExtra):
            require_models(model.name)
            model.fetch()
            found.append(model)
    return found


def prepare_workers(models: Iterable[Pretrained | Packaged], device: str, engine: str) -> Needs:
    """Download the models once, before any worker starts, and say what a worker needs to hold them."""
    distinct = {model.name: model for model in models}
    if not distinct:
        return Needs()
    check_device(device, engine)
    weights = sum(model.fetch() for model in distinct.values())
    on_hub = (name for name, model in distinct.items() if isinstance(model, Pretrained))
    private = engine == "ray" and any(map(needs_token, on_hub))
    return Needs(device, max(weights, 1), variables=[HUB_TOKEN] if private else [])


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
        model = (
            kind.from_pretrained(folder_of(name), **options).to(place).float().eval().requires_grad_(False)
        )
    if halved:
        for layer in model.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
                layer.bfloat16()
        model.forward = torch.autocast(place.type, torch.bfloat16)(model.forward)
    return model


def lowered(model: Any) -> Any:
    """A context in which to call a part of a model that may have been loaded `fast`."""
    import torch

    is_halved = any(weight.dtype == torch.bfloat16 for weight in model.parameters())
    return torch.autocast(model.device.type, torch.bfloat16, is_halved)


def loader(model_class: str, processor_class: str, purpose: str, *modules: str) -> Callable[..., Any]:
    """A function that loads a model and its processor, of these transformers classes, once in a process."""

    @cache
    def load_both(name: str, device: str, fast: bool = False) -> tuple[Any, Any]:
        require_models(purpose, *modules)
        import transformers

        model = load(getattr(transformers, model_class), name, device, fast=fast)
        with loading(name):
            return model, getattr(transformers, processor_class).from_pretrained(folder_of(name))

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
