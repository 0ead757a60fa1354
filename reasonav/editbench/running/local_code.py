"""The user's own code that an editor runs, as against installed packages."""

import ast
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from reasonav.core.hashing import digest, sha256_file

_SCRIPTS = (".py", ".sh", ".bash")
_LARGEST = 2**20


@cache
def _installed() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders] + [Path(__file__).resolve().parents[2]]


def is_small_file(name: str | Path) -> bool:
    return os.path.isfile(name) and Path(name).stat().st_size < _LARGEST  # noqa: PTH113 (it may be any text)


def is_script(name: str | Path) -> bool:
    return is_small_file(name) and (
        Path(name).suffix in _SCRIPTS or Path(name).read_bytes().startswith(b"#!")
    )


def is_local(file: Path) -> bool:
    return not any(map(file.resolve().is_relative_to, _installed()))


def local_modules() -> dict[str, Path]:
    """The files of those that this process has imported, by name."""
    files = {
        name: getattr(module, "__dict__", {}).get("__file__") for name, module in sys.modules.copy().items()
    }
    return {
        name: Path(file) for name, file in files.items() if isinstance(file, str) and _is_local_file(file)
    }


@cache
def _is_local_file(file: str) -> bool:
    return Path(file).is_file() and is_local(Path(file))


def code_digest_of(files: Iterable[Path], folder: Path) -> str:
    """Covers these scripts, and the local ones that they import or call when run in `folder`."""
    search = [folder, *filter(is_local, map(Path, sys.path))]
    found = set[Path]()
    pending = list(files)
    while pending:
        if (file := pending.pop().resolve()) not in found:
            found.add(file)
            pending += filter(is_local, _called_by(file, search))
    return digest(sorted(map(sha256_file, found)))


def scripts_in(words: Sequence[str], folder: Path) -> Iterator[Path]:
    """Those that a command line names, as files or after `-m`."""
    yield from (folder / word for word in words if is_script(folder / word))
    for flag, module in pairwise(words):
        if flag == "-m":
            yield from _module_files([*module.split("."), "__main__"], [folder, *map(Path, sys.path)])


def _called_by(file: Path, search: Sequence[Path]) -> Iterator[Path]:
    source = file.read_bytes()
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):  # a shell script
        words = [word.strip("\"';") for word in source.decode(errors="replace").split()]
        yield from (script for folder in (search[0], file.parent) for script in scripts_in(words, folder))
        return
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = (getattr(node, "module", None) or "").split(".")
            level = getattr(node, "level", 0)
            folders = file.parents[level - 1 : level] if level else [file.parent, *search]
            for imported in node.names:
                yield from _module_files([*filter(None, package), *imported.name.split(".")], folders)


def _module_files(names: Sequence[str], folders: Iterable[Path]) -> Iterator[Path]:
    """A module's file and those of the packages around it, in any of these folders."""
    for place in folders:
        for name in names:
            place /= name
            yield from filter(os.path.isfile, (Path(f"{place}.py"), place / "__init__.py"))
