"""A user's folder of sounds or of voices, with each file's credit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reasonav.core.errors import InputError, MediaError, Rejection, listing
from reasonav.core.hashing import sha256_file
from reasonav.core.names import resolve
from reasonav.core.runner import Failure, Runner
from reasonav.core.tables import read_table
from reasonav.editbench.annotation import MixedIn
from reasonav.editbench.evidence.stems import Stem
from reasonav.editbench.inputs.recipe import Thresholds
from reasonav.media.audio import read_sound
from reasonav.media.folders import find_index, find_sounds, label_of, printable
from reasonav.media.timeline import Window


@dataclass(frozen=True)
class Recording:
    """`events` are its separate sounds, in frames."""

    path: Path
    label: str | None
    credit: MixedIn
    sha256: str = ""
    events: tuple[Window, ...] = ()


@dataclass(frozen=True)
class Library:
    """The `usable` recordings, why each other is not, and the source ids of those that could not be read."""

    usable: Sequence[Recording] = ()
    rejected: Sequence[Rejection] = ()
    unread: Collection[str] = ()


def read_library(given: Path, runner: Runner, encoding: str | None = None) -> Library:
    """From an index, if there is one."""
    if not given.exists():
        raise InputError(f"{given}: no such file or folder")
    found = []
    rejected = []
    if table := find_index(given):
        for row in read_table(table, ("file",), encoding):
            cells = {name: " ".join(str(cell).split()) for name, cell in row.cells.items()}
            if row.fault or "file" not in cells:
                rejected.append(
                    Rejection(table.name, f"{row.place}: {row.fault or 'no file'}", code="invalid_row")
                )
            else:
                found.append(_listed(resolve(str(row.cells["file"]), table.parent.absolute()), cells))
    else:
        found = [_listed(given.absolute() / name, {"label": label_of(name)}) for name in find_sounds(given)]
    usable = []
    unread = set()
    for recording, outcome in runner.map(_measured, found, "Measuring sounds"):
        if isinstance(outcome, Failure):
            unread.add(recording.credit.source_id)
            rejected.append(
                Rejection(printable(recording.path.name), printable(outcome.message), code=outcome.code)
            )
        else:
            usable.append(outcome)
    if not usable:
        raise InputError(f"{given}: has no usable sound{listing((why.reason for why in rejected), 3)}")
    return Library(usable, rejected, unread)


def _listed(path: Path, cells: dict[str, str]) -> Recording:
    credit = cells.get("credit") or ", ".join(
        cells[name] for name in ("title", "author", "url") if name in cells
    )
    source = cells.get("source_id") or " ".join(printable(path.stem).split())
    label = " ".join(printable(cells.get("label", "")).replace("_", " ").lower().split())
    return Recording(
        path, label or None, MixedIn(source, credit or None, cells.get("license") or cells.get("licence"))
    )


def _measured(recording: Recording) -> Recording:
    limits = Thresholds()
    sound = read_sound(recording.path).starting(0)
    samples = sound.cut(Window(0, max(sound.covers.length, 1)))
    if not (events := Stem.measure(samples, limits.silence_db).events(limits.event_gap_frames)):
        raise MediaError(f"{recording.path}: is silent", "silent_audio")
    return replace(recording, sha256=sha256_file(recording.path), events=tuple(events))
