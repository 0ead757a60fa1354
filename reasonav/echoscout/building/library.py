"""A folder of labelled sounds. `schemas/echoscout_sound.schema.json` defines a row of its index."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from reasonav.core.errors import InputError, MediaError, Omission
from reasonav.core.files import write_file
from reasonav.core.names import portable_path, resolve
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import peek
from reasonav.core.tables import read_table
from reasonav.echoscout.building.report import Credit, RootReport
from reasonav.echoscout.building.rows import parse_row, plain_label
from reasonav.echoscout.building.splits import Shares, SplitItem, assign_splits
from reasonav.echoscout.episodes import MARKER, SPLITS, Split
from reasonav.echoscout.sound.recording import MIN_FRAMES, Stretch, stretches
from reasonav.media.audio import read_sound, wav_bytes
from reasonav.media.folders import find_index, find_sounds, label_of

# Stricter than what is audible in a mix, so that a file's own background does not pass for its sound.
_FOREGROUND_DB = 20
_SILENT_PEAK = 1e-3


@dataclass(frozen=True)
class SoundRow:
    file: str
    label: str
    source_id: str | None = None
    split: Split | None = None
    license: str | None = None
    licence: str | None = None


@dataclass(frozen=True)
class LibrarySound:
    """A sound of the root, which is named for its content, and the stretches in which it really sounds."""

    path: str
    label: str
    source_id: str
    stretches: tuple[Stretch, ...]


@dataclass(frozen=True)
class Library:
    clips: dict[Split, list[LibrarySound]]
    credits: tuple[Credit, ...] = ()
    rejected: tuple[Omission, ...] = ()


def take_sounds(
    given: Path, root: Path, staged: Path, shares: Shares, seed: int, runner: Runner, encoding: str | None
) -> Library:
    """Copy each usable sound into a root as 16 kHz mono, and deal them into splits, label by label."""
    base, rows, rejected = _rows(given.absolute(), encoding)
    copies = defaultdict(list)
    earlier = peek(root / MARKER, RootReport)
    in_use = {credit.file for credit in earlier.sounds} if earlier else set()
    for row, outcome in runner.map(partial(_take, base=base, staged=staged), rows, "Measuring sounds"):
        file = resolve(row.file, base)
        if isinstance(outcome, Failure) and portable_path(file, base) in in_use:
            raise InputError(
                f"{outcome.message}; {root} has this sound and would lose it, so it stays as it was. "
                "Mend the file, or take the sound out"
            )
        if isinstance(outcome, Failure):
            rejected.append(Omission.of(portable_path(file, base), outcome.message, file))
        else:
            copies[outcome.path].append((portable_path(file, base), row, outcome))
    items = []
    clips = {}
    credits = []
    for path, held in sorted(copies.items()):
        held.sort(key=lambda copy: copy[0])
        if len(labels := {clip.label for _, _, clip in held}) > 1:
            rejected += [Omission(n, f"the same sound is labelled {sorted(labels)}") for n, _, _ in held]
            continue
        items += [SplitItem(name, (path, clip.source_id), row.split, clip.label) for name, row, clip in held]
        name, row, clips[held[0][0]] = held[0]
        credits.append(Credit(path, name, row.license or row.licence))
    if not clips:
        raise InputError(
            f"{given}: has no usable sound" + "".join(f"; {r.id}: {r.reason}" for r in rejected[:3])
        )
    splits = assign_splits(items, shares, seed)
    dealt = {split: [clip for name, clip in clips.items() if splits[name] == split] for split in SPLITS}
    return Library(dealt, tuple(credits), tuple(rejected))


def _rows(given: Path, encoding: str | None) -> tuple[Path, list[SoundRow], list[Omission]]:
    """From an index, if there is one; else a file is labelled `label/name.wav` or `label__name.wav`."""
    if not given.exists():
        raise InputError(f"{given}: no such file or folder")
    found: list[SoundRow | Omission]
    if table := find_index(given):
        base = table.parent
        found = [
            parse_row(row, table, "echoscout_sound", SoundRow)
            for row in read_table(table, ("file", "label"), encoding)
        ]
    else:
        base = given
        found = [_named(name) for name in find_sounds(given)]
    return base, [r for r in found if isinstance(r, SoundRow)], [r for r in found if isinstance(r, Omission)]


def _named(name: str) -> SoundRow | Omission:
    if label := plain_label(label_of(name)):
        return SoundRow(name, label)
    return Omission(
        name, "has no label; name it label__name, put it in a label's folder, or add an index.csv"
    )


def _take(row: SoundRow, base: Path, staged: Path) -> LibrarySound:
    file = resolve(row.file, base)
    samples = read_sound(file).samples
    samples = samples - samples.mean()
    if (peak := np.abs(samples).max()) < _SILENT_PEAK:
        raise MediaError(f"{file}: is silent")
    usable = tuple(s for s in stretches(samples, _FOREGROUND_DB) if s.audible >= MIN_FRAMES)
    if not usable:
        raise MediaError(f"{file}: never sounds for {MIN_FRAMES * 40} ms without a long pause")
    wav = wav_bytes(samples * (0.9 / peak))
    name = hashlib.sha256(wav).hexdigest()[:16]
    write_file(staged / f"sounds/{name}.wav", wav)
    return LibrarySound(f"sounds/{name}.wav", plain_label(row.label), row.source_id or name, usable)
