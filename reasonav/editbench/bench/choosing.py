"""Which bench, and which of its samples. `run` and `score` choose alike."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Self, TypeVar

import reasonav
from reasonav.core.errors import InputError
from reasonav.core.fields import (
    Positive,
)
from reasonav.core.files import STATE, StrPath, write_file
from reasonav.core.hashing import digest
from reasonav.core.schemas import peek, to_json
from reasonav.core.tables import is_table
from reasonav.core.text import suggestion
from reasonav.editbench.bench.samples import track_names
from reasonav.editbench.tracks import TRACKS

T = TypeVar("T")


@dataclass(frozen=True)
class _Cached:
    """What a complete pull left in the cache, for use without a network."""

    sub_tracks: tuple[str, ...]
    whole: bool


def on_disk(bench: StrPath, tracks: Sequence[str]) -> Path:
    """The folder or the table itself or, for a Hub id, a bench pulled into the Hugging Face cache."""
    if Path(bench).is_dir() or (Path(bench).is_file() and is_table(Path(bench))):
        return Path(bench).absolute()
    if os.path.lexists(bench):
        raise InputError(f"{bench}: is not a folder; give a bench, a release, a table or a Hub id")
    if not isinstance(bench, str) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@\S+)?", bench):
        raise InputError(f"{bench}: neither a folder nor a Hub id such as me/bench")
    from huggingface_hub import cached_assets_path, is_offline_mode

    from reasonav.release.hub.repo import no_folder_either

    folder = cached_assets_path("reasonav", bench.partition("@")[0], digest(bench)[:16])
    cached = peek(receipt := folder / STATE / "cached.json", _Cached)
    if is_offline_mode():
        if not (cached and (cached.whole or (tracks and set(tracks) <= set(cached.sub_tracks)))):
            raise InputError(
                f"{bench}: is not cached, or only in part, and HF_HUB_OFFLINE is set; "
                "run this once with a network, or pull it into a folder"
            )
        return folder
    whole = not tracks or bool(cached and cached.whole)
    with no_folder_either(bench):
        pulled = reasonav.pull(bench, folder, sub_tracks=() if whole else tracks)
    write_file(receipt, to_json(_Cached(pulled.sub_tracks, whole)))
    return folder


@dataclass(frozen=True)
class Choice:
    """It is false if it takes every sample."""

    sub_tracks: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    limit: Positive | None = None

    @classmethod
    def of(cls, sub_tracks: Collection[str], ids: Collection[str], limit: int | None) -> Self:
        if limit is not None and limit < 1:
            raise InputError(f"the limit must be at least 1, not {limit}")
        tracks, names = ([given] if isinstance(given, str) else given for given in (sub_tracks, ids))
        return cls(tuple(track_names(tracks)), tuple(sorted(set(names))), limit)

    @staticmethod
    def tracks_of(choices: Sequence["Choice"]) -> list[str]:
        """The sub-tracks that these choices keep to; none if they may take any."""
        named = [choice.sub_tracks for choice in choices]
        return sorted({track for tracks in named for track in tracks}) if all(named) else []

    def __bool__(self) -> bool:
        return bool(self.sub_tracks or self.ids or self.limit)

    def __str__(self) -> str:
        flags = [f"--sub-track {name}" for name in self.sub_tracks] + [
            f"--id {name}" for name in self.ids[:3]
        ]
        return " ".join(
            [*flags, *(["..."] if self.ids[3:] else []), *([f"--limit {self.limit}"] if self.limit else [])]
        )

    def taken(self, tracks: Mapping[str, str]) -> set[str]:
        """The ids that it takes, given each sample's sub-track by id."""
        by_track: dict[str, list[str]] = defaultdict(list, {track: [] for track in TRACKS})
        for name in sorted(tracks.keys() & (self.ids or tracks)):
            if not self.sub_tracks or tracks[name] in self.sub_tracks:
                by_track[tracks[name]].append(name)
        in_turn = [name for turn in zip_longest(*by_track.values()) for name in turn if name is not None]
        return set(in_turn[: self.limit])

    def among(self, samples: Sequence[T], named: Callable[[T], tuple[str, str]], bench: object) -> list[T]:
        """Those that it takes, in their order. `named` gives a sample's id and its sub-track."""
        tracks = {name: track for name, track in map(named, samples) if track in (self.sub_tracks or [track])}
        if absent := set(self.sub_tracks) - set(tracks.values()):
            raise InputError(f"{bench}: has no samples of {', '.join(sorted(absent))}")
        if unknown := sorted(set(self.ids) - tracks.keys()):
            within = " in these sub-tracks" if self.sub_tracks else ""
            raise InputError(f"{bench}: has no sample {unknown[0]!r}{within}{suggestion(unknown[0], tracks)}")
        taken = self.taken(tracks)
        return [sample for sample in samples if named(sample)[0] in taken]
