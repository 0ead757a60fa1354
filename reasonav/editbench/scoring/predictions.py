"""One method's outputs, laid out like a bench or named by a pattern."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from reasonav.core.errors import InputError, MediaError
from reasonav.core.text import suggestion
from reasonav.editbench.bench import layout
from reasonav.media.animations import is_animation
from reasonav.media.folders import IMAGE_SUFFIXES, is_sound
from reasonav.media.probe import has_stream
from reasonav.release.stored import folder_files

VIDEO = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mpg", ".webp", ".gif")
_SOUND = (".wav", ".flac", ".mp3", ".ogg", ".m4a")
_OTHER_MEDIA = (".wmv", ".flv", ".ts", ".mpeg", ".aac", ".opus")
# Each part's folders and suffixes. Where a sample has several, the earlier is taken.
_PARTS = {
    "video": (("videos", "."), VIDEO),
    "audio": (("audios", "."), _SOUND),
    "reason_visual_mask": (("reason_visual_mask",), (".png",)),
    "reason_visual": (("reason_visual",), (".png",)),
    "reason_audio": (("reason_audio",), _SOUND),
    "annotation": (("annotations",), (".json",)),
}
_PLACES = {place for places, _ in _PARTS.values() for place in places}
# Looking for the nearest id takes time in proportion to the bench's size.
_MOST_HINTS = 100
_Output = tuple[PurePosixPath, str | None, str]
"""A file or a folder of frames; its part; and the id that it gives."""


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
                if not is_animation(path) and has_stream(path, "audio"):
                    return True
        return False


def read_predictions(
    folder: Path, ids: Collection[str], pattern: str | None = None, inputs: Iterable[Path] = ()
) -> Predictions:
    """With a `pattern`, the clips are those that it names. Files of reasoning keep their places.

    A table's `inputs` may lie in the same folder, and are no outputs.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder of predictions")
    for place in (folder / name for name in _PLACES):
        if place.is_symlink() and not place.exists():
            raise InputError(f"{place}: is a link to {place.readlink()}, which is not there")
    known = {normalize("NFC", name): name for name in ids}  # macOS may give names back decomposed
    root = folder.resolve()
    given = {path.parent.resolve() / path.name for path in inputs}
    paths = [PurePosixPath(name) for name in folder_files(folder) if root / name not in given]
    frames = list(dict.fromkeys(path.parent for path in paths if _is_frame(path)))
    outputs = list(_in_place(paths, frames, known))
    if pattern:
        outputs = [
            *_matching(pattern, paths, frames, known),
            *(o for o in outputs if o[1] not in (None, "video", "audio")),
        ]
    files: dict[str, dict[str, Path]] = {}
    strays: list[str] = []
    unknown: list[_Output] = []
    for path, part, stem in outputs:
        if part is None:
            strays.append(
                f"{path} is not read: predictions have no such folder, or no such kind of file there"
            )
        elif (name := known.get(normalize("NFC", stem))) is None:
            unknown.append((path, part, stem))
        elif (taken := files.setdefault(name, {}).setdefault(part, folder / path)) != folder / path:
            if pattern:
                raise InputError(
                    f"--pattern {pattern}: names both {path} and {taken.relative_to(folder).as_posix()}"
                )
            strays.append(f"{path} is passed over for {taken.relative_to(folder).as_posix()}")
    strays += _unmatched(unknown, files, ids)
    found = sum(bool(parts.keys() & {"video", "audio"}) for parts in files.values())
    if 2 * found < len(ids):
        clips = (path for path in paths if _is_clip(path) and str(path.parent) != "reason_audio")
        offer = _offer([*clips, *frames], known, found)
        if offer and not found:
            raise InputError(
                f"{folder}: no output has a sample's name{' by that pattern' if pattern else ''}; {offer}"
            )
        if pattern and not found:
            raise InputError(f"{folder}: --pattern {pattern} matches no output")
        strays[:0] = [f"Most outputs are missing; {offer}"] if offer else []
    return Predictions(files, frozenset(part for parts in files.values() for part in parts), tuple(strays))


def _unmatched(
    outputs: Sequence[_Output], files: Mapping[str, Mapping[str, Path]], ids: Collection[str]
) -> Iterator[str]:
    """A file may be a misnamed output of a sample that lacks one. The other files are only counted."""
    lacking = {part: [name for name in ids if part not in files.get(name, ())] for part in _PARTS}
    spare = []
    for number, (path, part, stem) in enumerate(outputs):
        if number < _MOST_HINTS and (hint := suggestion(stem, lacking[str(part)], cutoff=0)):
            yield f"{path} matches no sample{hint}"
        else:
            spare.append(path)
    if len(spare) == 1:
        yield f"{spare[0]} matches no sample"
    elif spare:
        yield f"{len(spare):,} files match no sample, such as {spare[0]}"


def _is_clip(path: PurePosixPath) -> bool:
    return path.suffix.lower() in (*VIDEO, *_SOUND, *_OTHER_MEDIA) and not _is_the_benchs(path)


def _is_frame(path: PurePosixPath) -> bool:
    is_picture = path.suffix.lower() in IMAGE_SUFFIXES and bool(re.search(r"\d", path.stem))
    return is_picture and len(path.parts) > 1 and str(path.parent) not in _PLACES and not _is_the_benchs(path)


def _is_the_benchs(path: PurePosixPath) -> bool:
    """A bench's own masks and raw material are no outputs."""
    return path.parts[0] in layout.FOLDERS and path.parts[0] not in _PLACES


def _in_place(
    paths: Sequence[PurePosixPath], frames: Sequence[PurePosixPath], ids: Collection[str]
) -> Iterator[_Output]:
    """Each file that looks like an output, with its part if it lies where one belongs."""
    folders = dict.fromkeys(
        path for path in frames if str(path.parent) in ("videos", ".") and path.name in ids
    )
    unread = dict.fromkeys(path for path in paths if path.parent not in folders)
    for part, (places, suffixes) in _PARTS.items():
        for place, suffix in product(places, suffixes):
            for path in [p for p in unread if str(p.parent) == place and p.suffix.lower() == suffix]:
                del unread[path]
                yield path, part, path.stem
    yield from ((path, "video", path.name) for path in folders)
    yield from ((path, None, path.stem) for path in unread if _is_clip(path))


def _matching(
    pattern: str, paths: Sequence[PurePosixPath], frames: Sequence[PurePosixPath], ids: Collection[str]
) -> Iterator[_Output]:
    if "{id}" not in pattern:
        raise InputError(f"--pattern {pattern}: must hold {{id}}, as in {{id}}_ours.mp4")
    text = re.escape(normalize("NFC", pattern.replace("\\", "/").removeprefix("./").strip("/")))
    name = f"(?P<id>{_any_of(ids)})"
    text = text.replace(r"\*", "[^/]*?").replace(r"\{id\}", name, 1).replace(r"\{id\}", "(?P=id)")
    for path in (*paths, *frames):
        if found := re.fullmatch(text, normalize("NFC", str(path))):
            yield path, "audio" if is_sound(path) else "video", found["id"]


def _any_of(ids: Collection[str]) -> str:
    """An expression for any of these ids, which never splits a number: `1` is not found in `12`."""
    between = r"(?!(?<=\d)\d)"
    return f"{between}(?:{'|'.join(map(re.escape, sorted(ids, key=len, reverse=True)))}){between}"


def _offer(clips: Sequence[PurePosixPath], ids: Collection[str], found: int) -> str | None:
    """The patterns that would find more outputs, in words."""
    name = re.compile(_any_of(ids))
    patterns: Counter[str] = Counter()
    for text in (normalize("NFC", str(path)) for path in clips):
        singly = (f"{text[: one.start()]}{{id}}{text[one.end() :]}" for one in name.finditer(text))
        patterns.update(
            dict.fromkeys((*singly, *(text.replace(one, "{id}") for one in name.findall(text))), 1)
        )
    better = [
        (count, pattern)
        for pattern, count in patterns.most_common(4)
        if count > found and 2 * count >= max(patterns.values())
    ]
    return (
        ", or ".join(f"--pattern {shlex.quote(pattern)} finds {count}" for count, pattern in better) or None
    )
