"""A user's editor: a Python function, or a command."""

import importlib
import inspect
import os
import shlex
import shutil
import subprocess
import sys
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from reasonav.core.commands import check_fields, filled
from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.hashing import content_digest, digest, sha256_file
from reasonav.core.plugins import import_file
from reasonav.editbench.running.identity import file_of, files_of, settings_of, unwrapped
from reasonav.editbench.running.local_code import (
    code_digest_of,
    is_local,
    is_script,
    is_small_file,
    local_modules,
    scripts_in,
)
from reasonav.editbench.running.outputs import Outputs
from reasonav.editbench.running.records import Ending
from reasonav.editbench.running.tasks import EditInput

EditFunction = Callable[[EditInput, Path], Any]


class EditorUnusable(InputError):
    fatal = True


def _import_file(path: Path) -> ModuleType:
    """Under its own name if that is free, so that the editor's own processes can import it too."""
    name = path.stem if path.stem not in sys.modules else f"editor_{digest(str(path))[:12]}"
    return import_file(path, name)


# The user's modules that loading an editor has brought into this process.
_imported: set[str] = set()


@lru_cache(1)
def _load(name: str, folder: Path, run: str) -> EditFunction:
    """Once for each `run`, from the code as it is now. A class is made, so that it can load its model."""
    module, _, attribute = name.rpartition(":")
    file = folder / module if module.endswith(".py") else None
    sys.path.insert(0, str(file.parent if file else folder))
    while _imported:
        sys.modules.pop(_imported.pop(), None)
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        found = attrgetter(attribute)(_import_file(file) if file else importlib.import_module(module))
        editor = found() if inspect.isclass(found) else found
    except Exception as error:
        raise EditorUnusable(
            f"the editor {name!r} cannot be loaded: {type(error).__name__}: {error}"
        ) from error
    finally:
        _imported.update(local_modules().keys() - before)
    if not callable(editor):
        raise EditorUnusable(f"the editor {name!r} is not a function")
    return editor


@cache
def _digest_when_imported(file: Path) -> str:
    return sha256_file(file)


@dataclass(frozen=True)
class FunctionEditor:
    """`function` is one, or its name as `MODULE:NAME` or `FILE.py:NAME`, looked for in `folder` first."""

    function: str | EditFunction
    folder: Path
    run: str = field(default_factory=lambda: uuid.uuid4().hex)
    caller: int = field(default_factory=os.getpid)

    def __post_init__(self) -> None:
        if isinstance(self.function, str) and not all(self.function.rpartition(":")):
            raise InputError(
                f"the editor {self.function!r} must be written as MODULE:FUNCTION or FILE.py:FUNCTION"
            )

    @property
    def identity(self) -> str:
        """Its name, file and settings."""
        if isinstance(function := self.function, str):
            file = file_of(function.rpartition(":")[0], self.folder)
            return digest(function, file and content_digest(file))
        return digest(repr(settings_of(function)))

    @property
    def code(self) -> str:
        if isinstance(function := self.function, str):
            file = file_of(function.rpartition(":")[0], self.folder)
            return code_digest_of([file] if file and file.is_file() else [], self.folder)
        return code_digest_of(filter(is_local, filter(Path.is_file, files_of(function))), self.folder)

    def paths(self, name: str) -> list[str]:
        return Outputs.paths(name)

    def prepare(self) -> None:
        function = unwrapped(self._loaded())
        if self._is_in_worker and inspect.isfunction(function) and function.__module__ == "__main__":
            # So that the processes which it starts find what the user's script defines.
            vars(sys.modules["__main__"]).update(function.__globals__)
        self._imports()

    @property
    def _is_in_worker(self) -> bool:
        return os.getpid() != self.caller

    def _loaded(self) -> EditFunction:
        return (
            _load(self.function, self.folder, self.run) if isinstance(self.function, str) else self.function
        )

    def _imports(self) -> dict[str, str]:
        """In a worker every local module is the editor's, even one that no `import` statement names."""
        files = local_modules().values() if self._is_in_worker else ()
        return {str(file.absolute()): _digest_when_imported(file) for file in files}

    def __call__(self, sample: EditInput, folder: Path) -> Ending:
        outputs = Outputs(sample.video)
        returned = self._loaded()(sample, outputs.edit)
        if not isinstance(returned, Mapping | str | os.PathLike | None):  # `shutil.copy` gives a path
            raise InputError(f"the editor returned a {type(returned).__name__}, not a dict or None")
        outputs.deliver(folder, sample.id, returned if isinstance(returned, Mapping) else {})
        return Ending("ok", read=self._imports())


@dataclass(frozen=True)
class CommandEditor:
    arguments: tuple[str, ...]
    files: Mapping[str, str]
    """The SHA-256 of each other small file that it names, such as its settings."""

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
        check_fields(arguments, known, "the command")
        named = (part for argument in arguments[1:] for part in (argument, argument.partition("=")[2]))
        files = (Path(name).absolute() for name in named if is_small_file(name) and not is_script(name))
        return cls(tuple(arguments), {str(file): sha256_file(file) for file in files})

    @property
    def identity(self) -> str:
        """Its arguments, and the scripts among them."""
        return digest(self.arguments, [sha256_file(Path(name)) for name in self.arguments if is_script(name)])

    @property
    def code(self) -> str:
        words = [shutil.which(self.arguments[0]) or "", *" ".join(self.arguments).split(), *self.arguments]
        return code_digest_of(scripts_in(words, Path.cwd()), Path.cwd())

    def paths(self, name: str) -> list[str]:
        return Outputs.paths(name)

    def prepare(self) -> None:
        if not shutil.which(self.arguments[0]):
            raise EditorUnusable(f"{self.arguments[0]}: no such program")

    def __call__(self, sample: EditInput, folder: Path) -> Ending:
        outputs = Outputs(sample.video)
        values = vars(sample) | outputs.reasoning | {"output": outputs.edit}
        done = subprocess.run(filled(self.arguments, values), stdin=subprocess.DEVNULL, check=False)
        if done.returncode:
            raise ReasonAVError(f"{self.arguments[0]} exited with {done.returncode}")
        outputs.deliver(
            folder, sample.id, {name: path for name, path in outputs.reasoning.items() if path.exists()}
        )
        # One that it writes itself, such as its log, is no part of it.
        read = {file: sha256 for file, sha256 in self.files.items() if content_digest(Path(file)) == sha256}
        return Ending("ok", read=read)
