"""What every pretrained model shares: the extra that it needs, its device, and loading it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import version
from typing import Any, ClassVar

from reasonav.core.devices import DEVICE, HUB_TOKEN, Needs
from reasonav.core.errors import InputError, MissingExtra, require_extra
from reasonav.models.precision import halve, halved_attention, uses_bfloat16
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


def load(kind: Any, name: str, device: str, *, halved: str | None = None, **options: Any) -> Any:
    """A model of the transformers class `kind`, ready for inference on `device`.

    `halved` is a pattern for the names of its parts that may multiply in bfloat16.
    """
    import torch
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    place = torch_device(device)
    halved = halved if uses_bfloat16(place) else None
    if halved and place == "cpu":
        options["attn_implementation"] = halved_attention()
    with loading(name):
        model = kind.from_pretrained(folder_of(name), dtype=torch.float32, **options)
    model.to(place).eval().requires_grad_(False)
    for path, layer in model.named_modules():
        if halved and fnmatchcase(path, halved):
            halve(layer)
    return model


def loader(
    model_class: str, processor_class: str, purpose: str, *modules: str, halved: str | None = None
) -> Callable[[str, str], tuple[Any, Any]]:
    """A function that loads a model and its processor, of these transformers classes, once in a process."""

    @cache
    def load_both(name: str, device: str) -> tuple[Any, Any]:
        require_models(purpose, *modules)
        import transformers

        return load(getattr(transformers, model_class), name, device, halved=halved), processor_of(
            processor_class, name
        )

    return load_both


@cache
def processor_of(kind: str, name: str) -> Any:
    """A model's processor or tokenizer, of this transformers class."""
    import transformers

    with loading(name):
        return getattr(transformers, kind).from_pretrained(folder_of(name))


def unit(embeddings: Any) -> Any:
    """A tensor's last axis at unit length, as an array."""
    return (embeddings / embeddings.norm(dim=-1, keepdim=True).clamp(min=1e-12)).cpu().numpy()
