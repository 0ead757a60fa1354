"""A user's editor: a Python function, or a command."""

import importlib.util
import inspect
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from reasonav.core.commands import filled
from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.hashing import content_digest, digest
from reasonav.core.text import suggestion
from reasonav.editbench.running.batch import Ending
from reasonav.editbench.running.identity import file_of, settings_of
from reasonav.editbench.running.outputs import Outputs
from reasonav.editbench.running.tasks import EditInput

EditFunction = Callable[[EditInput, Path], Any]


class EditorUnusable(InputError):
    fatal = True


def _import_file(path: Path) -> ModuleType:
    """Under its own name if that is free, so that the editor's own processes can import it too."""
    name = path.stem if path.stem not in sys.modules else f"editor_{digest(str(path))[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def _load(name: str, folder: Path) -> EditFunction:
    """A class is made once, so that it can load its model as it starts."""
    module, _, attribute = name.rpartition(":")
    file = folder / module if module.endswith(".py") else None
    sys.path.insert(0, str(file.parent if file else folder))
    try:
        found = attrgetter(attribute)(_import_file(file) if file else importlib.import_module(module))
        editor = found() if inspect.isclass(found) else found
    except Exception as error:
        raise EditorUnusable(
            f"the editor {name!r} cannot be loaded: {type(error).__name__}: {error}"
        ) from error
    if not callable(editor):
        raise EditorUnusable(f"the editor {name!r} is not a function")
    return editor


@dataclass(frozen=True)
class FunctionEditor:
    """`function` is one, or its name as `MODULE:NAME` or `FILE.py:NAME`, looked for in `folder` first."""

    function: str | EditFunction
    folder: Path

    def __post_init__(self) -> None:
        if isinstance(self.function, str) and not all(self.function.rpartition(":")):
            raise InputError(
                f"the editor {self.function!r} must be written as MODULE:FUNCTION or FILE.py:FUNCTION"
            )

    @property
    def identity(self) -> str:
        """Its name, file and settings. Weights, and the modules that it imports, are not looked into."""
        if isinstance(function := self.function, str):
            file = file_of(function.rpartition(":")[0], self.folder)
            return digest(function, file and content_digest(file))
        return digest(repr(settings_of(function)))

    def paths(self, name: str) -> list[str]:
        return Outputs.paths(name)

    def prepare(self) -> None:
        self._loaded()

    def _loaded(self) -> EditFunction:
        return _load(self.function, self.folder) if isinstance(self.function, str) else self.function

    def __call__(self, sample: EditInput, folder: Path) -> Ending:
        outputs = Outputs(sample.video.with_name("outputs"))
        returned = self._loaded()(sample, outputs.video)
        if not isinstance(returned, Mapping | str | os.PathLike | None):  # `shutil.copy` gives a path
            raise InputError(f"the editor returned a {type(returned).__name__}, not a dict or None")
        outputs.deliver(folder, sample.id, returned if isinstance(returned, Mapping) else {})
        return Ending("ok")


@dataclass(frozen=True)
class CommandEditor:
    arguments: tuple[str, ...]

    @classmethod
    def parse(cls, template: str) -> "CommandEditor":
        """Split once, before anything is filled in. No shell runs it."""
        try:
            arguments = shlex.split(template.replace("\\", "\\\\") if os.name == "nt" else template)
        except ValueError as error:
            raise InputError(f"the command cannot be split into arguments: {error}") from error
        if not any("{output}" in argument for argument in arguments):
            raise InputError("the command must write its edit to {output}, and does not name that")
        known = [*(field.name for field in fields(EditInput)), "output", "region", "sound", "window"]
        for name in re.findall(r"(?<!\$)\{([a-z_]+)\}", template):
            if name not in known:
                raise InputError(f"the command names {{{name}}}, which is no field{suggestion(name, known)}")
        return cls(tuple(arguments))

    @property
    def identity(self) -> str:
        """Its arguments, and the scripts and small files among them."""
        files = (Path(argument) for argument in self.arguments if len(argument) < 256)
        return digest(
            self.arguments, [content_digest(p) for p in files if p.is_file() and p.stat().st_size < 2**20]
        )

    def paths(self, name: str) -> list[str]:
        return Outputs.paths(name)

    def prepare(self) -> None:
        if not shutil.which(self.arguments[0]):
            raise EditorUnusable(f"{self.arguments[0]}: no such program")

    def __call__(self, sample: EditInput, folder: Path) -> Ending:
        outputs = Outputs(sample.video.with_name("outputs"))
        values = vars(sample) | outputs.reasoning | {"output": outputs.video}
        done = subprocess.run(filled(self.arguments, values), stdin=subprocess.DEVNULL, check=False)
        if done.returncode:
            raise ReasonAVError(f"{self.arguments[0]} exited with {done.returncode}")
        outputs.deliver(
            folder, sample.id, {name: path for name, path in outputs.reasoning.items() if path.exists()}
        )
        return Ending("ok")
