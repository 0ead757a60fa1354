"""Whether the sound is what was asked for."""

import re
from statistics import fmean
from typing import Literal

import numpy as np

from reasonav.language.goals import Goal
from reasonav.language.lexicon import TRANSLATE
from reasonav.language.phrases import source
from reasonav.language.voices import voice_ways
from reasonav.media.audio import decibels
from reasonav.media.timeline import FPS
from reasonav.metrics.change import Change
from reasonav.metrics.constants import CONTENT, LEFTOVERS, SPEECH
from reasonav.metrics.leftovers import nothing_went, voice_left
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.removal import depth_of_removal
from reasonav.metrics.scales import at_least, ramp
from reasonav.metrics.words import words, words_match
from reasonav.scoring.findings import Findings
from reasonav.scoring.hearing import Hearing, changes_speech, is_less, is_speech
from reasonav.scoring.sound_rest import rest_kept

SoundCheck = Literal["words", "level", "voice", "stem gone", "speech gone", "sound", "unnamed"]
# The checks whose model can be left out: its role, and what then goes unchecked.
_MODEL_OF = {
    "words": ("whisper", "the words"),
    "voice": ("speaker", "the voice"),
    "sound": ("sound", "which sound came or went"),
}


def check_for(goal: Goal, has_stem: bool, partial: bool) -> SoundCheck:
    """How a goal of the sound is checked. `partial` is whether the window is less than the clip."""
    if changes_speech(goal) and goal.way != "silent":
        return "words" if goal.kind == "words" else "voice"
    if goal.kind == "level" and not goal.target:
        return "level"
    if goal.kind == "sound" and goal.removes and has_stem:
        return "stem gone"
    if goal.kind == "sound" and goal.removes and is_speech(goal.old) and not partial:
        return "speech gone"
    return "sound" if listened_for(goal) and not re.match(TRANSLATE, goal.new or "") else "unnamed"


def listened_for(goal: Goal) -> str | None:
    """The sound's name, without where or when it is."""
    phrase = goal.target if goal.kind == "level" else goal.new or goal.old
    named = source(re.sub(r" (?:in|at) the (?:start|beginning|middle|end)$", "", phrase or ""), is_heard=True)
    return (named.name or None) if named else None


def why_unheard(goal: Goal, heard: Hearing) -> str | None:
    """Why no model can check this goal of the sound, whatever the output."""
    check = check_for(goal, heard.task.has_stem, heard.task.partial)
    if check == "unnamed":
        unsaid = "what the sound was to be: the instruction does not say"
        return unsaid if goal.kind == "other" else f"{goal}: only that the sound changed was measured"
    if check in _MODEL_OF and (role := _MODEL_OF[check][0]) not in heard.models.names:
        return f"{_MODEL_OF[check][1]}: {heard.models.missing[role]}"
    if check == "sound" and not heard.models.sound.knows(name := listened_for(goal) or ""):
        return f"which sound came or went: the model knows no sound like “{name}”"
    if check in ("voice", "speech gone") and not len(heard.source_speech):
        return "the voice: no speech is detected in the source"
    return None


def check_sound(heard: Hearing, given: bool, change: Change, found: Findings) -> None:
    """`given` is whether the output has a sound of its own."""
    task = heard.task
    goals = heard.task.goals_of("audio")
    for goal in goals:
        if why := why_unheard(goal, heard):
            found.leave_unchecked(goal, _changed_at_all(heard, change), why)
        elif not given or heard.track.lost:
            found.verify(goal, 0.0)
        else:
            found.verify(goal, _match(goal, heard, change, found))
    if given and (goals or not is_silent(task.sound)):
        found.kept["audio"] = found.note("sound kept", rest_kept(heard, change, found))


def _changed_at_all(heard: Hearing, change: Change) -> float:
    return (
        0
        if heard.track.lost
        else max(change.response, float(change.changed[heard.task.window.frames].mean()))
    )


def _match(goal: Goal, heard: Hearing, change: Change, found: Findings) -> float:
    task = heard.task
    track = heard.track
    match check_for(goal, task.has_stem, task.partial):
        case "words":
            said = words_match(heard.said_before, heard.said_after, goal.new, goal.old)
            # Words that are to stay keep their waveform, so the old words must fill the window.
            going = set(words(goal.old or "")) - set(words(goal.new or ""))
            fills = goal.is_new_line or task.window.length <= (len(going) + 0.5) * FPS / 3
            return said and said * (_old_voice_gone(heard, found) if fills else 1)
        case "level":
            before, after = (
                decibels(np.mean(sound[task.window.samples] ** 2)) for sound in (task.sound, track.aligned)
            )
            needed = CONTENT.silent_db if goal.way == "silent" else CONTENT.level_db
            return ramp((after - before) * (-1 if is_less(goal) else 1), *needed)
        case "voice":
            speaks = ramp(len(heard.speech[1]) / len(heard.speech[0]), *SPEECH.still_speaks)
            return speaks and speaks * _voice_match(goal, heard, change, found)
        case "stem gone":
            return heard.removal.gone
        case "speech gone":
            return heard.speech_gone
        case _:
            # With a stem or window, the score already has a factor for whether the sound changed.
            return (1 if task.has_truth("audio") else change.response) * _sound_match(goal, heard)


def _old_voice_gone(heard: Hearing, found: Findings) -> float:
    task = heard.task
    part = heard.task.window.samples
    old = task.stem if task.stem is not None and task.has_stem else task.sound
    left = found.note("the old voice is still there", voice_left(old[part], heard.track.aligned[part]))
    return at_least(LEFTOVERS.least, 1 - left)


def _voice_match(goal: Goal, heard: Hearing, change: Change, found: Findings) -> float:
    ways = voice_ways(goal)
    moved = fmean(found.note(f"voice {way}", heard.voice_moved(way)) for way in ways) if ways else 1
    if not ways or set(ways) - {"louder", "quieter"}:
        moved *= _old_voice_gone(heard, found)
    if ways and {"faster", "slower", "louder", "quieter"} >= set(ways):
        moved *= found.note("pitch kept", heard.pitch_kept)
    if set(ways) - {"male", "female"}:
        return moved
    if not ways:
        found.unchecked.append("what the new voice is like: only that it is another was measured")
    return moved * change.response * (1 - ramp(heard.voice_likeness, *SPEECH.unchanged_voice))


def _sound_match(goal: Goal, heard: Hearing) -> float:
    task = heard.task
    name = listened_for(goal) or ""
    named = heard.is_named(name, gone=is_less(goal))
    if goal.removes:
        depth = depth_of_removal(task.sound, heard.track.aligned)
        return at_least(CONTENT.unnamed_gone, named) * depth * (1 - heard.still_heard(name))
    if not goal.old or task.has_stem:
        return named
    part = task.window.samples
    old = source(goal.old, is_heard=True)
    heard_again = heard.still_heard(old.name) if old and heard.models.sound.knows(old.name) else 0
    stays = max(nothing_went(task.sound[part], heard.track.aligned[part]), heard_again / 2)
    return named * at_least(LEFTOVERS.least, 1 - stays)
