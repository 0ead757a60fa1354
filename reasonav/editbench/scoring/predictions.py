"""One method's outputs, laid out like a bench."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from reasonav.core.errors import InputError, MediaError
from reasonav.core.text import suggestion
from reasonav.editbench.bench import layout
from reasonav.media.probe import has_stream
from reasonav.release.stored import folder_files

VIDEO = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mpg")
_SOUND = (".wav", ".flac", ".mp3", ".ogg", ".m4a")
_OTHER_MEDIA = (".gif", ".wmv", ".flv", ".ts", ".mpeg", ".aac", ".opus")
# Each folder's part and suffixes. Where a sample has several, the earlier is taken.
_PLACES = {
    "videos": ("video", VIDEO),
    ".": ("video", VIDEO),
    "audios": ("audio", _SOUND),
    "reason_visual_mask": ("reason_visual_mask", (".png",)),
    "reason_visual": ("reason_visual", (".png",)),
    "reason_audio": ("reason_audio", _SOUND),
    "annotations": ("annotation", (".json",)),
}
# Looking for the nearest id takes time in proportion to the bench's size.
_MOST_HINTS = 100


@dataclass(frozen=True)
class Predictions:
    """Each sample's files by part, the parts that any sample has, and the files that match no sample."""

    files: Mapping[str, Mapping[str, Path]]
    parts: frozenset[str]
    strays: tuple[str, ...]

    def writes_sound(self) -> bool:
        """Whether there is a sound for any sample, as a file or as a track."""
        if "audio" in self.parts:
            return True
        for path in (parts["video"] for parts in self.files.values() if "video" in parts):
            with suppress(MediaError):  # it is reported when it is scored
                if has_stream(path, "audio"):
                    return True
        return False


def read_predictions(folder: Path, ids: Collection[str]) -> Predictions:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of predictions")
    for place in (folder / name for name in _PLACES):
        if place.is_symlink() and not place.exists():
            raise InputError(f"{place}: is a link to {place.readlink()}, which is not there")
    known = {normalize("NFC", name): name for name in ids}  # macOS may give names back decomposed
    files: dict[str, dict[str, Path]] = {}
    strays: list[str] = []
    for path, part in _outputs(folder):
        if part is None:
            strays.append(
                f"{path} is not read: predictions have no such folder, or no such kind of file there"
            )
        elif (name := known.get(normalize("NFC", path.stem))) is None:
            hint = suggestion(path.stem, ids, cutoff=0) if len(strays) < _MOST_HINTS else ""
            strays.append(f"{path} matches no sample{hint}")
        elif (taken := files.setdefault(name, {}).setdefault(part, folder / path)) != folder / path:
            strays.append(f"{path} is passed over for {taken.relative_to(folder).as_posix()}")
    return Predictions(files, frozenset(part for parts in files.values() for part in parts), tuple(strays))


def _outputs(folder: Path) -> Iterator[tuple[PurePosixPath, str | None]]:
    """Each file that looks like an output, with its part if it lies where one belongs."""
    unread = dict.fromkeys(map(PurePosixPath, folder_files(folder)))
    for place, (part, suffixes) in _PLACES.items():
        for suffix in suffixes:
            for path in [p for p in unread if str(p.parent) == place and p.suffix.lower() == suffix]:
                del unread[path]
                yield path, part
    # A bench's own masks and raw material are no outputs, and nor are a method's logs.
    for path in unread:
        ignored = path.parts[0] in layout.FOLDERS and path.parts[0] not in _PLACES
        if path.suffix.lower() in (*VIDEO, *_SOUND, *_OTHER_MEDIA) and not ignored:
            yield path, None
