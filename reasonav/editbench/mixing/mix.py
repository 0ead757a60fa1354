"""`reasonav mix`: a corpus in, and out the same rows and their mixtures."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from reasonav.core.errors import InputError, ReasonAVError, Rejection, listing
from reasonav.core.files import StrPath, write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.hashing import code_digest, content_digest, digest
from reasonav.core.names import way_to
from reasonav.core.output import output_folder
from reasonav.core.runner import Failure, Runner
from reasonav.editbench.annotating.sources import safe_name
from reasonav.editbench.evidence.scene import Unfit, need
from reasonav.editbench.inputs.corpus import TABLE, CorpusRow, corpus_lines, read_corpus
from reasonav.editbench.inputs.ingredients import open_row
from reasonav.editbench.inputs.recipe import Thresholds
from reasonav.editbench.mixing.layering import Layers, layers
from reasonav.editbench.mixing.library import Library, Recording, read_library
from reasonav.editbench.tracks.english import is_in_view
from reasonav.media.assemble import Copied, NewPicture, NewSound, assemble, can_copy
from reasonav.media.audio import Samples, to_pcm, write_wav
from reasonav.media.excerpts import every_frame, whole_window
from reasonav.media.probe import VideoInfo
from reasonav.media.timeline import SAMPLE_RATE

_FOLDER = "mixed"


@dataclass(frozen=True)
class Mixed:
    """`rows` are the new ones. Those `skipped` suit no mixture, and those `rejected` have a fault."""

    corpus: Path
    rows: tuple[str, ...]
    skipped: tuple[Rejection, ...]
    rejected: tuple[Rejection, ...]
    notes: tuple[str, ...]


def mix(
    corpus: StrPath,
    output: StrPath,
    *,
    sounds: StrPath | None = None,
    voices: StrPath | None = None,
    seed: int = 0,
    workers: int | None = None,
    engine: str = "local",
    encoding: str | None = None,
) -> Mixed:
    """Lay sounds or voices over clean clips, for exact stems.

    Args:
        corpus: a table of clips, or a folder with a `corpus.jsonl`.
        output: the folder to write. Its corpus has the given rows and the mixtures.
        sounds: a folder of labelled recordings, or its index: a table with the column `file`.
        voices: the same, of other speakers.
        seed: of every random choice.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        encoding: of tables and transcripts that are not Unicode; by default, `cp1252`.

    Returns:
        The new `corpus`, its new `rows`, and the rows that were `skipped` or `rejected`.

    Examples:
        >>> reasonav.mix("corpus", "mixed", sounds="sounds", voices="voices").rows  # doctest: +SKIP
    """
    if not (sounds or voices):
        raise InputError("there is nothing to lay over the clips; give --sounds, --voices or both")
    table = read_corpus(Path(corpus), encoding)
    inputs = [
        table.path,
        sounds,
        voices,
        *(path for row in table.rows for path in row.files(table.base).values()),
    ]
    with (
        output_folder(output, FolderKind.MIXED, (TABLE, _FOLDER), inputs, adopt=_own_files) as out,
        Runner(workers, engine) as runner,
    ):
        noises, speech = (
            read_library(Path(given), runner, encoding) if given else Library() for given in (sounds, voices)
        )
        rows = [_relative_to(out.path, row, table.base) for row in table.rows]
        rejected = list(table.rejected)
        skipped = []
        library = [[replace(one, path=Path()) for one in held.usable] for held in (noises, speech)]
        settings = digest(code_digest("media", "language", "editbench"), library, seed, encoding)
        keys = {_part(row.id): digest(settings, row, _contents(row, out.path)) for row in rows}
        whole = out.current(keys)
        notes = []
        earlier = {part: read_corpus(out.path / part).rows for part in keys if out.is_intact(part)}
        used = {row.mixed_in.source_id for held in earlier.values() for row in held if row.mixed_in}
        # Without it, rows would draw other recordings, and the next build would change their samples.
        if lacking := sorted(used.intersection([*noises.unread, *speech.unread])):
            whole |= earlier.keys()
            notes.append(f"earlier mixtures stay as they were, as {', '.join(lacking[:5])} cannot be read")
        work = partial(
            _mix_row,
            base=out.path,
            encoding=encoding,
            sounds=noises.usable,
            voices=speech.usable,
            seed=seed,
            scratch=out.scratch,
        )
        for row, outcome in runner.map(work, [row for row in rows if _part(row.id) not in whole], "Mixing"):
            if not isinstance(outcome, Failure):
                out.put(_part(row.id), outcome, key=keys[_part(row.id)])
            elif outcome.code == Unfit.code:
                skipped.append(Rejection(row.id, outcome.message, code=outcome.code))
            else:
                rejected.append(Rejection(row.id, outcome.message, code=outcome.code))
        # A row with a fault, such as a source that is out of reach, keeps the mixtures that it has.
        ids = {row.id for row in rows} - {why.id for why in skipped} | {why.id for why in table.rejected}
        parts = sorted(
            part for part in map(_part, filter(None, ids)) if out.files(part) and (out.path / part).exists()
        )
        new = [row for part in parts for row in read_corpus(out.path / part).rows]
        own = {row.id for row in rows}  # a corpus that was mixed before has them already
        if not (new := [row for row in new if row.id not in own]):
            reasons = listing(f"{why.id}: {why.reason}" for why in (*rejected, *skipped))
            raise ReasonAVError(f"{corpus}: no row could be mixed:{reasons}")
        out.write(TABLE, {TABLE: corpus_lines([*rows, *new])})
        out.remove(
            path for part in out.record.parts.keys() - {TABLE, *parts} for path in sorted(out.files(part))
        )
    return Mixed(
        out.path / TABLE,
        tuple(row.id for row in new),
        tuple(skipped),
        (*rejected, *noises.rejected, *speech.rejected),
        tuple(notes),
    )


def _part(name: str) -> str:
    """A row's mixtures, as rows whose paths start at the corpus."""
    return f"{_FOLDER}/{safe_name(name)}/rows.jsonl"


def _own_files(folder: Path) -> dict[str, list[str]]:
    """Each row's mixtures name their files. A table is ours if it lies beside some."""
    parts = {}
    for table in folder.glob(f"{_FOLDER}/*/rows.jsonl"):
        part = table.relative_to(folder).as_posix()
        rows = tuple[CorpusRow, ...]()
        with suppress(InputError):
            rows = read_corpus(table).rows
        made = (path for row in rows for path in (row.video, row.target_audio, row.residual_audio))
        parts[part] = [part, *(path for path in made if path and Path(path).parent == Path(part).parent)]
    return parts | ({TABLE: [TABLE]} if parts else {})


def _relative_to(folder: Path, row: CorpusRow, base: Path) -> CorpusRow:
    return replace(row, **{column: way_to(path, folder) for column, path in row.files(base).items()})  # type: ignore[arg-type]


def _contents(row: CorpusRow, base: Path) -> list[str | None]:
    return [content_digest(path) for path in row.files(base.resolve()).values()]


def _mix_row(
    row: CorpusRow,
    base: Path,
    encoding: str | None,
    sounds: Sequence[Recording],
    voices: Sequence[Recording],
    seed: int,
    scratch: Path,
) -> Path:
    need(not (row.target_audio or row.residual_audio), "it has stems already")
    need(not (row.instruction or row.sub_track), "it is pinned, or has its own instruction")
    ingredients = open_row(row, base.resolve(), Thresholds(), encoding)
    own = ingredients.mix.cut(whole_window(ingredients.video))
    words = ingredients.words
    # Barks over a clip with a dog in it would be taken for that dog's.
    sounds = [sound for sound in sounds if not is_in_view(sound.label, ingredients.identities)]
    staged = Path(mkdtemp(dir=scratch))
    found = layers(row, own, words, sounds, voices, seed)
    rows = [_write(replace(row, words=words or None), ingredients.video, own, one, staged) for one in found]
    write_file(staged / _part(row.id), corpus_lines(rows))
    return staged


def _write(row: CorpusRow, video: VideoInfo, own: Samples, layered: Layers, staged: Path) -> CorpusRow:
    """The stems are rounded first and the clip's sound is stored as floats, so they add up to it exactly."""
    stems = np.array([own, layered.residual])
    overload = max(np.abs(stems).max() / 0.95, np.abs(stems.sum(axis=0)).max() / 0.95, 1)
    stems = to_pcm(stems / overload) / np.float32(2**15)
    suffix = next((suffix for suffix in (".mov", ".mkv") if can_copy(video.path, "video", suffix)), None)
    rate = Fraction(len(video.times) / video.duration).limit_denominator(1001)
    picture = Copied(video.path, video.start) if suffix else NewPicture(every_frame(video, 1280), rate)
    prefix = f"{_FOLDER}/{safe_name(row.id)}/{layered.name}"
    clip = prefix + (suffix or ".mkv")
    target = f"{prefix}.target.wav"
    residual = f"{prefix}.residual.wav"
    assemble(staged / clip, picture, NewSound(stems.sum(axis=0)[:, None], SAMPLE_RATE), lossless=True)
    for path, stem in zip((target, residual), stems, strict=True):
        write_wav(staged / path, stem)
    return replace(
        row,
        id=f"{safe_name(row.id)}_{layered.name}",
        source_id=row.source,
        video=clip,
        target_audio=target,
        residual_audio=residual,
        target_kind="voice",
        residual_kind=layered.residual_kind,
        residual_label=layered.residual_label,
        stem_origin="mixed",
        mixed_in=layered.recording.credit,
    )
