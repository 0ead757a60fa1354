"""Results kept on disk under a key made of content and settings."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from reasonav.core.files import remove, walk, write_file
from reasonav.core.schemas import peek, to_json

T = TypeVar("T")


@dataclass(frozen=True)
class Cache(Generic[T]):
    """A folder with one JSON record for each key. An entry that cannot be read counts as absent."""

    folder: Path
    record: type[T]

    def get(self, key: str) -> T | None:
        return peek(self.folder / f"{key}.json", self.record)

    def put(self, key: str, value: T) -> T:
        write_file(self.folder / f"{key}.json", to_json(value))
        return value

    def fetch(self, key: str, compute: Callable[[], T]) -> T:
        value = self.get(key)
        return self.put(key, compute()) if value is None else value

    def keep(self, keys: Collection[str]) -> None:
        """Drop every other entry."""
        remove(self.folder, [name for name in walk(self.folder) if name.removesuffix(".json") not in keys])
