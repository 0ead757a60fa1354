"""What tells one editor function from another, so that their outputs are not mixed."""

import importlib.util
import inspect
from argparse import Namespace
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from types import CodeType, SimpleNamespace
from typing import Any

from reasonav.core.hashing import content_digest


def file_of(module: str, folder: Path) -> Path | None:
    """Found without importing it, which would load its model in this process too."""
    if module.endswith(".py"):
        return folder / module
    package, *inner = module.split(".")
    spec = importlib.machinery.PathFinder.find_spec(package, [str(folder)]) or importlib.util.find_spec(
        package
    )
    for name in inner:
        spec = spec and importlib.machinery.PathFinder.find_spec(name, spec.submodule_search_locations or [])
    return Path(spec.origin) if spec and spec.origin else None


def unwrapped(editor: Any) -> Any:
    """The plain function that a partial, a method or a callable object comes to, if it comes to one."""
    if isinstance(editor, partial):
        return unwrapped(editor.func)
    if inspect.ismethod(editor):
        return unwrapped(editor.__func__)
    return unwrapped(editor.__call__) if inspect.ismethod(editor.__call__) else editor


def files_of(editor: Any) -> list[Path]:
    """The function's own file, and those of what it uses from elsewhere. A notebook has none of its own."""
    function = unwrapped(editor)
    used = inspect.getclosurevars(function).globals.values() if inspect.isfunction(function) else ()
    files = (getattr(inspect.getmodule(value), "__file__", None) for value in (function, *used))
    return [Path(file) for file in files if file]


def settings_of(function: Any) -> list[object]:
    """Its code and file, and the plain values in its arguments, instance, defaults, closure and globals."""
    if isinstance(function, partial):
        return [*settings_of(function.func), _plain([function.args, function.keywords])]
    if inspect.ismethod(function):
        return [*settings_of(function.__func__), _plain(getattr(function.__self__, "__dict__", None))]
    if not inspect.isfunction(function):
        return settings_of(function.__call__) if inspect.ismethod(function.__call__) else [type(function)]
    source = getattr(inspect.getmodule(function), "__file__", None)  # a notebook has none
    seen = inspect.getclosurevars(function)
    values = [function.__code__, function.__defaults__, function.__kwdefaults__, seen.nonlocals, seen.globals]
    return [function.__qualname__, source and content_digest(Path(source)), _plain(values)]


def _plain(value: Any, depth: int = 6) -> object:
    """Anything else, such as a model, counts by its class alone."""
    if value is None or isinstance(value, str | bytes | int | float | Path):
        return value
    if isinstance(value, CodeType):
        value = (value.co_code, value.co_consts, value.co_names)
    elif is_dataclass(value) or isinstance(value, Namespace | SimpleNamespace):
        value = getattr(value, "__dict__", value)
    if depth and isinstance(value, dict):
        return sorted((repr(_plain(key, 0)), repr(_plain(own, depth - 1))) for key, own in value.items())
    if depth and isinstance(value, list | tuple):
        return [_plain(own, depth - 1) for own in value]
    return type(value).__qualname__
