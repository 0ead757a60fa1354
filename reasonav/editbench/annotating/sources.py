"""The videos to annotate: their ids, and the stems that their owner put beside them."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import walk
from reasonav.core.hashing import digest
from reasonav.core.names import collision_key, id_fault
from reasonav.editbench.annotating.products import FOLDER
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.media.folders import find_videos, is_video, printable

_STEM = re.compile(r"(.+)\.(target|residual)\.(wav|flac|ogg|opus|mp3|m4a)", re.IGNORECASE)
_MOST_NAME_BYTES = 80  # for each of the two names in a row's id


@dataclass(frozen=True)
class Sources:
    """Each video as a row of a corpus in `base`."""

    base: Path
    rows: tuple[CorpusRow, ...]


def find_sources(clips: Path, corpus: Path) -> Sources:
    """The videos under the folder `clips`, or that one video. What `corpus` holds is left out."""
    if clips.is_dir():
        base = clips
        names = find_videos(clips)
    elif clips.is_file() and is_video(clips.name):
        base = clips.parent
        names = [clips.name]
    else:
        raise InputError(f"{clips}: {'not a video or a folder' if clips.exists() else 'no such folder'}")
    names = [name for name in names if not (base / name).is_relative_to(corpus / FOLDER)]
    if not names:
        raise InputError(f"{clips}: holds no videos")
    files = walk(base) if clips.is_dir() else sorted(path.name for path in base.iterdir())
    stems = {(found[1], found[2].lower()): found[0] for found in map(_STEM.fullmatch, files) if found}
    bare = {name: name.rpartition(".")[0] for name in names}
    namesakes = Counter(map(collision_key, bare.values()))
    rows = []
    for name in names:
        source = bare[name] if namesakes[collision_key(bare[name])] == 1 else name
        source = " ".join(printable(source).splitlines())
        target, residual = (stems.get((bare[name], role)) for role in ("target", "residual"))
        rows.append(CorpusRow(source, name, target_audio=target, residual_audio=residual))
    return Sources(base, tuple(rows))


def safe_name(name: str) -> str:
    """`name` as part of an id. One that had to be changed gains a digest, to keep it distinct."""
    if not id_fault(name) and len(name.encode()) <= _MOST_NAME_BYTES:
        return name
    kept = re.sub(r"[^\w-]+", "_", name).encode()[: _MOST_NAME_BYTES - 7].decode(errors="ignore")
    return f"{kept}-{digest(name)[:6]}"
