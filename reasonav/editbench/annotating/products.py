"""A corpus's files, each named by the content and settings that made it, and so made only once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from reasonav.core.cache import Cache
from reasonav.core.files import STATE
from reasonav.core.hashing import digest

FOLDER = "annotated"
# Raise this when the same input would give other files.
_VERSION = 2


class StageOutput(Protocol):
    @property
    def files(self) -> Iterable[str]:
        """The files that it names, relative to the corpus."""


@dataclass(frozen=True)
class StageFiles:
    """The output of a stage that gives only files, or none."""

    files: tuple[str, ...]


P = TypeVar("P", bound=StageOutput)


@dataclass(frozen=True)
class StageCache:
    corpus: Path

    def fetch(self, kind: str, inputs: object, record: type[P], make: Callable[[str], P]) -> P:
        """What `make(prefix)` gives. Its files' names start with `prefix`; it runs again if one is gone."""
        key = digest(_VERSION, inputs)[:16]
        cache = Cache(self.corpus / STATE / kind, record)
        known = cache.get(key)
        if known is not None and all((self.corpus / name).is_file() for name in known.files):
            return known
        return cache.put(key, make(f"{FOLDER}/{kind}/{key}"))
