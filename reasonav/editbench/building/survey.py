"""The first pass over a row: which sub-tracks it could serve, and in which span."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from reasonav.core.cache import Cache
from reasonav.core.errors import MediaError
from reasonav.core.hashing import code_digest, content_digest, digest
from reasonav.editbench.annotation import LEGACY_LENGTHS, LENGTHS
from reasonav.editbench.bench.shortcuts import Guess, Place, guesses
from reasonav.editbench.evidence.bodies import Bodies
from reasonav.editbench.evidence.scene import NeedsModels, Scene, Unfit, need
from reasonav.editbench.evidence.voice import can_measure, voice_models
from reasonav.editbench.evidence.words import Writer
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.inputs.ingredients import Ingredients, open_row
from reasonav.editbench.inputs.recipe import Settings
from reasonav.editbench.inputs.transcripts import read_transcript
from reasonav.editbench.proposal import Proposal
from reasonav.editbench.tracks import TRACKS, is_legacy
from reasonav.editbench.tracks.track import Track
from reasonav.editbench.tracks.writers import AnyWords
from reasonav.media.images import read_image
from reasonav.media.timeline import Window

_SPANS = 16


@dataclass(frozen=True)
class Option:
    """A sample that a span could give. The selection weighs these, as `Candidate` says."""

    strength: float
    aim: int | None
    guesses: tuple[Guess, ...]
    uses: tuple[str, ...]


@dataclass(frozen=True)
class Fit:
    """A span that passes a sub-track's test. The first of its options has the target that the test chose."""

    span: Window
    options: tuple[Option, ...]


@dataclass(frozen=True)
class Survey:
    """For each sub-track tried, the row's best span or why there is none. `key` covers all its inputs."""

    key: str
    fits: dict[str, Fit]
    unfit: dict[str, str]
    needs_models: tuple[str, ...]
    """The `unfit` sub-tracks that it might serve if its stems' kinds were known."""


def survey(
    row: CorpusRow,
    base: Path,
    encoding: str | None,
    settings: Settings,
    writer: Writer | None,
    known: Cache[Survey],
) -> Survey:
    """Measure a row against each sub-track's test.

    The slow writer of new words runs later, for chosen rows only.
    """
    stand_in = AnyWords(writer.any_language) if writer else None
    contents = {column: content_digest(path) for column, path in row.files(base).items()}
    unaligned = contents.get("words") and read_transcript(row.files(base)["words"], encoding).cues
    uses_models = (row.has_undeclared_stems or unaligned) and can_measure()
    voice = (settings.voice, [model.revision for model in voice_models()]) if uses_models else None
    key = digest(
        code_digest("media", "models", "language", "editbench"),
        row.portable(base),
        contents,
        settings.seed,
        settings.thresholds,
        voice,
        stand_in,
        encoding,
    )
    return known.fetch(key, lambda: _survey(key, row, base, encoding, settings, stand_in))


def _survey(
    key: str, row: CorpusRow, base: Path, encoding: str | None, settings: Settings, writer: AnyWords | None
) -> Survey:
    tracks = [TRACKS[row.sub_track]] if row.sub_track else [t for t in TRACKS.values() if not t.legacy]
    ingredients = open_row(row, base, settings.thresholds, encoding)
    if row.ref_image:
        read_image(row.files(base)["ref_image"])
    fits: dict[str, Fit] = {}
    unfit: dict[str, str] = {}
    needs_models: set[str] = set()
    for scene in _scenes(row, ingredients, spans_of(row, ingredients), settings):
        scene = replace(scene, writer=writer)
        for track in tracks:
            try:
                need(scene.mix.any(), "its audio is all zeros where the other ingredients are")
                proposal = track.propose(scene)
            except NeedsModels as reason:  # of all its spans' reasons, the one that the user can act on
                needs_models.add(track.name)
                unfit[track.name] = str(reason)
            except Unfit as reason:
                unfit.setdefault(track.name, str(reason))
            else:
                option = _option(scene, track, proposal)
                if track.name not in fits or option.strength > fits[track.name].options[0].strength:
                    fits[track.name] = Fit(scene.span, (option, *_other_targets(scene, track, proposal)))
    unfit = {name: reason for name, reason in unfit.items() if name not in fits}
    return Survey(key, fits, unfit, tuple(sorted(needs_models - fits.keys())))


def _option(scene: Scene, track: Track, proposal: Proposal) -> Option:
    instances = scene.instances
    anchor = proposal.window.start_frame
    row = scene.row
    places = [
        Place(
            float(instances.area[n, anchor]),
            tuple(instances.centre[n, anchor].tolist()),
            n in proposal.targets,
        )
        for n in range(len(instances or ()))
        if instances and instances.area[n, anchor]
    ]
    uses = [] if proposal.new_words else [proposal.instruction]
    if track.needs_reference:
        uses.append(row.ref_source_id or str(row.ref_image))
    return Option(
        strength=round(float(proposal.strength) * _weight(row, track), 3),
        aim=scene.aim,
        guesses=tuple(guesses(places, proposal.evidence, track.acoustic == "residual")),
        uses=tuple(uses),
    )


def _other_targets(scene: Scene, track: Track, chosen: Proposal) -> Iterator[Option]:
    if track.legacy or scene.row.instruction or not chosen.targets or "video" not in track.modalities:
        return
    for aim in set(scene.editable()).difference(chosen.targets):
        with suppress(Unfit):
            yield _option(aimed := replace(scene, aim=aim), track, track.propose(aimed))


def _weight(row: CorpusRow, track: Track) -> float:
    """A clip's own sound is better than a mixture, for an edit that has no use for stems."""
    uses_stems = track.needs_stems or track.asks(True) != track.asks(False)
    return 0.5 if row.mixed_in and not uses_stems else 1


def spans_of(row: CorpusRow, ingredients: Ingredients) -> list[Window]:
    """Evenly spread spans of the longest length there is, each overlapping the next by half or more."""
    covered = ingredients.covered
    lengths = LEGACY_LENGTHS if is_legacy(row) else LENGTHS
    length = next((length for length in lengths if length <= covered.length), None)
    if length is None:
        shortest = min(ingredients.coverage().items(), key=lambda item: item[1].length)[0]
        raise MediaError(
            f"{ingredients.video.path}: too short: its ingredients share {covered.length} frames "
            f"(the shortest is the {shortest}), and a sample needs {lengths[-1]}",
            "too_short",
        )
    # `edit_frac` is relative to the built clip, so such a row must have one predictable span.
    spare = 0 if row.edit_frac else covered.length - length
    step = min(max(math.ceil(spare / _SPANS), 4), length // 2)
    starts = sorted({*range(0, spare, step), spare})
    return [Window(start, start + length).shifted(covered.start_frame) for start in starts]


def _scenes(
    row: CorpusRow, ingredients: Ingredients, spans: list[Window], settings: Settings
) -> Iterator[Scene]:
    """The mask is decoded once, and only one span of it is held."""
    read = spans[0].start_frame
    whole = Window(read, spans[-1].end_frame)
    stream = ingredients.bodies(ingredients.masks(whole), whole)
    held: deque[Bodies] = deque(maxlen=spans[0].length)
    for span in spans:
        held.extend(islice(stream, span.end_frame - read))
        read = span.end_frame
        yield Scene.measure(row, ingredients, span, list(held), settings)
