"""Matching a training set's names with the ids and paths that a bench was made from."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote

from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import read_origin

_Parts = tuple[str, ...]
_Found = tuple[str, Literal["id", "path"], str]

# What separates the fields of a cell, or the path and the values of a web address.
_BETWEEN_FIELDS = re.compile(r"\s*[,;|\t\n?&#=]\s*")
_TOKEN = re.compile(r"[\w-]+(?:\.\d[\w-]*)*")
# Each place where a YouTube id could stand, as in `ID_000030.mp4`. AudioSet's files put a Y before it.
_WITHIN = re.compile(r"(?<![A-Za-z0-9])(?=([\w-]{11})(?![A-Za-z0-9])|Y([\w-]{11})(?![A-Za-z0-9]))", re.ASCII)


def _parts(name: str) -> _Parts:
    """A path's names, with either slash and in either Unicode form, without `.` and `..`."""
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _tails(parts: _Parts) -> list[_Parts]:
    return [parts[start:] for start in range(len(parts))]


def _is_distinctive(name: str) -> bool:
    """Whether an id is unlike any word or small number, and so can be looked for within other text."""
    if name.isdigit():
        return len(name) >= 8
    return (len(name) >= 6 and any(map(str.isdigit, name))) or (
        len(name) == 11 and name[1:] != name[1:].lower()
    )


class Names:
    """Ids are compared with their case, as YouTube's differ by it. Paths are compared by their ends."""

    def __init__(self, bench: Path, annotations: Iterable[Annotation]) -> None:
        self._ids: dict[_Parts, dict[str, str]] = defaultdict(dict)
        self._paths: dict[_Parts, dict[str, str]] = defaultdict(dict)
        self._ends: dict[_Parts, dict[str, str]] = defaultdict(dict)
        self._named_alone: dict[_Parts, dict[str, str]] = defaultdict(dict)
        self._distinctive: dict[str, list[str]] = defaultdict(list)
        for annotation in annotations:
            source = annotation.source_id  # which may itself be an address
            own = {
                annotation.id,
                *annotation.source_ids,
                *(_TOKEN.findall(source)[-1:] if "://" in source else ()),
            }
            for name in filter(_is_distinctive, own):
                self._distinctive[name].append(annotation.id)
            self._ids[_parts(annotation.id)][annotation.id] = "id"
            for name in annotation.source_ids:
                self._ids[_parts(name)][annotation.id] = (
                    "source id" if name == source else "id of the sound mixed in"
                )
            origin = bench / layout.origin_path(annotation.id)
            paths = {"meta": annotation.meta, "video": origin.is_file() and read_origin(origin).row.video}
            for role, path in paths.items():
                if path:
                    self._paths[_parts(path)][annotation.id] = f"{role} {path}"
                    if role == "meta" and len(_parts(path)) == 1:  # a release may keep no more of it
                        self._named_alone[_parts(path)][annotation.id] = f"{role} {path}"
                    for tail in _tails(_parts(path))[:-1]:
                        self._ends[tail][annotation.id] = f"{role} {path}"

        self._stems = {parts[-1].partition(".")[0] for parts in (*self._ids, *self._paths) if parts}

    def find(self, name: str) -> Iterator[_Found]:
        """Each sample that the cell `name` stands for or holds, by what, and why."""
        text = unquote(name)
        fields = (field for field in _BETWEEN_FIELDS.split(text) if field != name)
        found = {(s, by): f"part of {why}" for field in fields for s, by, why in self._named(field)}
        found |= {(sample, by): why for sample, by, why in self._named(name)}
        tokens = (*_TOKEN.findall(text), *chain(*_WITHIN.findall(text))) if self._distinctive else ()
        for sample in {s for token in tokens for s in self._distinctive.get(token, ())} - {
            s for s, _ in found
        }:
            found[sample, "id"] = "it holds the id or the source id"
        return ((sample, by, why) for (sample, by), why in found.items())

    def _named(self, name: str) -> Iterator[_Found]:
        if not (parts := _parts(name)) or parts[-1].partition(".")[0] not in self._stems:
            return
        for sample, what in self._ids.get(parts, {}).items():
            yield sample, "id", f"it is the {what}"
        # A bare `clip.mp4` names only itself: with a folder, the same ending is the same file.
        known = [self._paths.get(tail, {}) for tail in (parts, *_tails(parts)[1:-1])]
        for samples in (*known, self._ends.get(parts, {}), self._named_alone.get(parts[-1:], {})):
            for sample, what in samples.items():
                yield sample, "path", f"it is the {what}"
        # The `.0` of an id such as `clip_0.0_3.0` is no suffix.
        suffix = PurePosixPath(parts[-1]).suffix
        file = parts[-1].removesuffix(suffix) if any(map(str.isalpha, suffix)) else parts[-1]
        for tail in {*_tails(parts), *_tails((*parts[:-1], file))} - {parts}:
            for sample, what in self._ids.get(tail, {}).items():
                yield sample, "path", f"it is named after the {what}"
