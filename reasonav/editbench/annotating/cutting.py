"""The first pass, which needs no model: a video becomes clips that each lie within one shot."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reasonav.core.errors import MediaError
from reasonav.core.hashing import content_digest
from reasonav.editbench.annotating.products import StageCache
from reasonav.editbench.annotating.shots import clips_of, find_shots
from reasonav.editbench.annotation import LENGTHS
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.inputs.ingredients import STEMS, Ingredients, open_row
from reasonav.editbench.inputs.recipe import Thresholds
from reasonav.media.audio import write_wav
from reasonav.media.encode import Encoder, write_video
from reasonav.media.excerpts import read_frames
from reasonav.media.timeline import Window

# The build encodes a clip once more, so this copy should lose next to nothing.
_ENCODER = Encoder("veryfast", 12)


@dataclass(frozen=True)
class CorpusClip:
    """A span of a source video, and its files in the corpus. It has both stems or none."""

    span: Window
    video: str
    stems: tuple[str, ...]


@dataclass(frozen=True)
class Cut:
    clips: tuple[CorpusClip, ...]

    @property
    def files(self) -> list[str]:
        return [name for clip in self.clips for name in (clip.video, *clip.stems)]


def cut(source: CorpusRow, base: Path, cache: StageCache, longest: int, most: int | None) -> Cut:
    """The video's first `most` clips. One that `build` would reject is refused before a model sees it."""

    def make(prefix: str) -> Cut:
        ingredients = open_row(source, base, Thresholds())
        shots = [shot & ingredients.covered for shot in find_shots(read_frames(ingredients.video.path, 128))]
        if not (spans := list(islice(clips_of(shots, longest), most))):
            raise MediaError(
                f"{ingredients.video.path}: too short: its longest shot with sound has "
                f"{max(shot.length for shot in shots)} frames, and a sample needs {min(LENGTHS)}",
                "too_short",
            )
        return _write(ingredients, spans, cache.corpus, prefix)

    contents = {column: content_digest(path) for column, path in source.files(base).items()}
    return cache.fetch("clips", (contents, longest, most), Cut, make)


def _write(ingredients: Ingredients, spans: list[Window], corpus: Path, prefix: str) -> Cut:
    """The video is decoded once for all its clips."""
    frames = ingredients.frames(Window(0, spans[-1].end_frame))
    read = 0
    clips = []
    for span in spans:
        name = f"{prefix}/{span.start_frame:06}"
        mix = ingredients.mix.cut(span)
        pictures = islice(frames, span.start_frame - read, span.end_frame - read)
        write_video(corpus / f"{name}.mp4", pictures, mix, _ENCODER)
        read = span.end_frame
        given = {role: stem.cut(span) for role, stem in ingredients.stems.items()}
        stems = {role: f"{name}.{role.removesuffix('_audio')}.wav" for role in STEMS if given}
        for role, path in stems.items():
            # The missing stem is taken now, from the sound that has not been encoded again.
            write_wav(corpus / path, given.get(role, mix - next(iter(given.values()))))
        clips.append(CorpusClip(span, f"{name}.mp4", tuple(stems.values())))
    return Cut(tuple(clips))
