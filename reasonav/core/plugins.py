"""A user's function or class, by `MODULE:NAME`, `FILE.py:NAME` or the name of an entry point."""

import importlib.util
import inspect
import pkgutil
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from reasonav.core.errors import InputError
from reasonav.core.hashing import content_digest, digest


@cache
def is_registered(name: str, group: str) -> bool:
    return bool(entry_points(group=group, name=name))


def import_file(file: Path, name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _plugin_module(file: Path) -> ModuleType:
    """Under a name of its own, as another module may have its file's. Workers are sent its code."""
    module = import_file(file, f"plugin_{digest(str(file))[:12]}")
    cloudpickle.register_pickle_by_value(module)
    return module


def load_plugin(name: str, group: str, what: str) -> Any:
    """A module is looked for in the working folder too. Workers that start later find it there."""
    module, _, attribute = name.rpartition(":")
    file = Path(module).absolute() if module.endswith(".py") else None
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        if registered := next(iter(entry_points(group=group, name=name)), None):
            found = registered.load()
        else:
            found = getattr(_plugin_module(file), attribute) if file else pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(
            f"the {what} {name!r} cannot be loaded: {error}; give MODULE:FUNCTION, with the module in this "
            f"folder or on PYTHONPATH, or the name of an entry point in {group}"
        ) from error
    if not callable(found):
        raise InputError(f"the {what} {name!r} is not a function; give MODULE:FUNCTION")
    return found


def plugin_digest(plugin: Any) -> str:
    """Of the file that defines it or, for one typed into a prompt, of its code."""
    file = getattr(inspect.getmodule(plugin), "__file__", None)
    code = getattr(plugin, "__code__", None)
    return str((file and content_digest(Path(file))) or digest(code and code.co_code.hex()))[:16]
