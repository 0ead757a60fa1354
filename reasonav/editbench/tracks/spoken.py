"""The tests of sub-tracks that change what is said."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from reasonav.editbench.annotation import Evidence, Speech
from reasonav.editbench.evidence.scene import NeedsModels, Scene, Unfit, need
from reasonav.editbench.evidence.words import agreement_of, occurrences, sentences, text_of, window_of
from reasonav.editbench.proposal import NewWords, Proposal
from reasonav.editbench.tracks import english, rewording
from reasonav.editbench.tracks.naming import name_over
from reasonav.editbench.tracks.rewording import LEAST_REWRITE, WordChange
from reasonav.editbench.tracks.sounding import Rivalry, loud_ambience, second_voice
from reasonav.language.goals import Goal
from reasonav.language.reader import read_goals
from reasonav.media.timeline import FPS, Window

_LEAST_FRAMES = 4
_EDGE_FRAMES = 2


def quoted_change(scene: Scene, instruction: str | None, given: Window | None) -> WordChange | None:
    """The change in an instruction: words that are said once, within `given`, and what takes their place."""
    given_goals = scene.row.goals if instruction == scene.row.instruction else None
    goals = given_goals or read_goals(instruction or "", None, scene.span.length / FPS)
    swaps = [(goal.old, goal.new) for goal in goals if goal.kind == "words" and goal.old and goal.new]
    heard = scene.heard
    for old, new in swaps if len(swaps) == 1 else ():
        places = [
            place
            for place in occurrences(old, scene.words)
            if heard.start <= place.start
            and place.stop <= heard.stop
            and (given is None or (given & window_of(scene.words[place])).length)
        ]
        if len(places) == 1:
            return WordChange(places[0], new)
    return None


def speech_of(scene: Scene, change: WordChange) -> Speech:
    words = scene.words
    heard = scene.heard
    place = change.place
    wanted = (text_of(words[heard.start : place.start]), change.new, text_of(words[place.stop : heard.stop]))
    return Speech(text_of(words[place]), change.new, text_of(words[heard]), " ".join(filter(None, wanted)))


def _need_sound_words(scene: Scene, change: WordChange) -> None:
    said = scene.words[change.place]
    spoken = window_of(scene.words[change.place])
    inner = Window(_EDGE_FRAMES, scene.span.length - _EDGE_FRAMES)
    need(inner.holds(spoken), "the words may be cut by the clip's start or end")
    need(agreement_of(said) >= scene.limits.least_check, "two passes do not agree on the words")
    sentence = next(found for found in sentences(scene.words) if change.place.stop <= found.stop)
    need(
        not english.is_coarse(" ".join(word.word for word in scene.words[sentence])),
        "its sentence is offensive",
    )


def _propose(scene: Scene, change: WordChange, rivalry: Rivalry | None) -> Proposal:
    said = scene.words[change.place]
    heard = scene.heard
    need(heard.start <= change.place.start and change.place.stop <= heard.stop, "the words are cut off")
    spoken = window_of(said) & scene.whole
    window = scene.given_window or spoken
    original = text_of(said)
    if not scene.row.instruction:
        need(window.holds(spoken), "no words that can be changed lie within edit_frac")
        need(spoken.length >= _LEAST_FRAMES, "the words are too brief")
        need(len(occurrences(original, scene.words[heard])) == 1, "the words are said more than once")
        _need_sound_words(scene, change)
    need(
        not scene.stems or scene.stems.target.active[window.frames].any(), "the target is silent at its words"
    )
    name = name_over(scene, scene.target(), window)
    strength, evidence = (
        rivalry(scene, window) if rivalry else (min(spoken.length / (0.3 * FPS * len(said)), 1), ())
    )
    speaker = english.speaker(name)
    rest = f", and leave {english.the_rest(scene.row, scene.kind('residual'))} unchanged" if rivalry else ""
    goal = Goal("audio", "words", speaker, old=original, new=change.new)
    instruction = english.phrase(scene, "words", goal, rest=rest)
    evidence += (Evidence.declared("words", original), Evidence.measured("word_count", len(said)))
    if agreement_of(said) < 1:
        evidence += (Evidence.measured("word_agreement", agreement_of(said)),)
    written = None
    if change.writer:
        written = NewWords(change.place.start, change.place.stop, change.new, change.writer)
        evidence += (Evidence("writer", None, change.writer, "derived"),)
    return Proposal(
        strength,
        window,
        instruction,
        evidence + name.evidence(window),
        (scene.target(),),
        speech=speech_of(scene, change),
        new_words=written,
        goals=(goal,),
        referred_by=name.kind,
    )


def _written(scene: Scene, place: slice) -> WordChange:
    """The writer is shown the one sentence."""
    assert scene.writer
    sentence = next(found for found in sentences(scene.words) if place.stop <= found.stop)
    within = slice(place.start - sentence.start, place.stop - sentence.start)
    if not (new := scene.writer.propose(scene.words[sentence], within, scene.chance(f"words {place.start}"))):
        raise Unfit("none of its words has a replacement that reads well")
    return WordChange(place, new, scene.writer.name)


def _first_that_fits(
    scene: Scene, changes: Iterable[WordChange], lengths: range, rivalry: Rivalry | None = None
) -> Proposal:
    need(scene.words[scene.heard], "needs word times")
    need(scene.row.target_kind != "sound", "its target is no voice")
    scene.target()
    if scene.row.instruction:
        changes = filter(None, [quoted_change(scene, scene.row.instruction, scene.given_window)])
        unfit = Unfit("its instruction must quote the old words, said once, and the new")
    else:
        unfit = Unfit("none of its words has a replacement that is sure to fit")
        if (scene.row.language or "en") != "en" and not scene.new_words:
            need(
                scene.writer and scene.writer.any_language,
                "only a chat model as --writer has words that are not English",
            )
            changes = (change for change in changes if not change.new)
        if kept := scene.new_words:
            changes = [WordChange(slice(kept.first, kept.last), kept.text, kept.writer)]
    for change in changes:
        try:
            need(change.length in lengths, f"needs a change of {lengths[0]} to {lengths[-1]} words")
            proposal = _propose(scene, change, rivalry)
            return proposal if change.new else _propose(scene, _written(scene, change.place), rivalry)
        except NeedsModels:  # these words would do, and no others would do better
            raise
        except Unfit as reason:
            unfit = reason
    raise unfit


def word_swap(scene: Scene, rivalry: Rivalry | None = None) -> Proposal:
    changes = rewording.swaps(scene.words, scene.chance("words"))
    if scene.writer:
        changes = chain(rewording.open_swaps(scene.words, scene.chance("words")), changes)
    return _first_that_fits(scene, changes, range(1, LEAST_REWRITE), rivalry)


def swap_under_voice(scene: Scene) -> Proposal:
    return word_swap(scene, second_voice)


def swap_under_ambience(scene: Scene) -> Proposal:
    return word_swap(scene, loud_ambience)


def sentence_rewrite(scene: Scene) -> Proposal:
    count = len(scene.words[scene.heard])
    need(not 0 < count < 6, "needs 6 or more words")
    changes = rewording.rewrites(scene.words, scene.chance("words"))
    if scene.writer:
        changes = chain(rewording.open_rewrites(scene.words, scene.chance("words")), changes)
    proposal = _first_that_fits(scene, changes, range(LEAST_REWRITE, count))
    return replace(proposal, strength=proposal.strength * min(count / 10, 1))
