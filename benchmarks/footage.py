"""The plain clips in `../shared`, in two halves. Only the first may be looked at while a rule is made."""

from pathlib import Path

from benchmarks.harness import SHARED

_PATTERNS = (
    "media/plain/*",
    "media/wild/*",
    "media/video/*",
    "edits/jav/*-source.*",
    "edits/dubbing/*-source.*",
)
_NO_CLIP = (".vtt", ".align")
# These were known to give false samples before the halves were drawn.
_SEEN = ("child_and_dog", "small_dog", "jav-person-0b42", "jav-talk-0bb3", "jav-talk-1d47")
# Each shows the footage of another clip.
_REPEATS = ("crowd_indoor_vp8_opus", "jav-background-1749d")


def clips(held_out: bool) -> list[Path]:
    """Every other clip in order of name is held out."""
    found = [path for pattern in _PATTERNS for path in sorted(SHARED.glob(pattern))]
    found = [path for path in found if path.suffix not in _NO_CLIP and not path.name.startswith(_REPEATS)]
    seen = [path for path in found if path.name.startswith(_SEEN)]
    unseen = [path for path in found if path not in seen]
    return unseen[::2] if held_out else [*seen, *unseen[1::2]]
