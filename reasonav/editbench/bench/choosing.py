"""Which bench, and which of its samples. `run` and `score` choose alike."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Self, TypeVar

import reasonav
from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.core.hashing import digest
from reasonav.core.text import suggestion
from reasonav.editbench.bench.samples import track_names
from reasonav.editbench.tracks import TRACKS

T = TypeVar("T")


def on_disk(bench: StrPath, tracks: Sequence[str]) -> Path:
    """The folder itself or, for a Hub id, a bench pulled into the Hugging Face cache."""
    if Path(bench).is_dir():
        return Path(bench).absolute()
    if not isinstance(bench, str) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@\S+)?", bench):
        raise InputError(f"{bench}: neither a folder nor a Hub id such as me/bench")
    from huggingface_hub import cached_assets_path

    from reasonav.release.hub.repo import no_folder_either

    folder = cached_assets_path("reasonav", bench.partition("@")[0], digest(bench, tracks)[:16])
    with no_folder_either(bench):
        reasonav.pull(bench, folder, sub_tracks=tracks)
    return folder


@dataclass(frozen=True)
class Choice:
    sub_tracks: list[str]
    ids: set[str]
    limit: int | None

    @classmethod
    def of(cls, sub_tracks: Collection[str], ids: Collection[str], limit: int | None) -> Self:
        if limit is not None and limit < 1:
            raise InputError(f"the limit must be at least 1, not {limit}")
        tracks, names = ([given] if isinstance(given, str) else given for given in (sub_tracks, ids))
        return cls(track_names(tracks), set(names), limit)

    def among(self, samples: Sequence[T], named: Callable[[T], tuple[str, str]], bench: object) -> list[T]:
        """Those that it takes, in their order. `named` gives a sample's id and its sub-track."""
        tracks = {name: track for name, track in map(named, samples) if track in (self.sub_tracks or [track])}
        if absent := set(self.sub_tracks) - set(tracks.values()):
            raise InputError(f"{bench}: has no samples of {', '.join(sorted(absent))}")
        if unknown := sorted(self.ids - tracks.keys()):
            within = " in these sub-tracks" if self.sub_tracks else ""
            raise InputError(f"{bench}: has no sample {unknown[0]!r}{within}{suggestion(unknown[0], tracks)}")
        by_track: dict[str, list[str]] = defaultdict(list, {track: [] for track in TRACKS})
        for name in sorted(self.ids or tracks):
            by_track[tracks[name]].append(name)
        in_turn = [name for turn in zip_longest(*by_track.values()) for name in turn if name is not None]
        taken = set(in_turn[: self.limit])
        return [sample for sample in samples if named(sample)[0] in taken]
