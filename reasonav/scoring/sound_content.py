"""Whether the sound is what was asked for, and is otherwise the same."""

import re
from statistics import fmean
from typing import Literal

import numpy as np

from reasonav.language.goals import Goal
from reasonav.language.lexicon import TRANSLATE
from reasonav.language.phrases import source
from reasonav.language.voices import voice_ways
from reasonav.media.audio import decibels
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.metrics.change import Change
from reasonav.metrics.constants import CONTENT, SPEECH
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.removal import depth_of_removal, remainder_kept
from reasonav.metrics.scales import at_least, ramp
from reasonav.metrics.sound import sound_fits, sound_kept
from reasonav.metrics.words import words_kept, words_match
from reasonav.scoring.findings import Findings
from reasonav.scoring.hearing import Hearing, changes_speech, is_less, is_speech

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
    task, goals = heard.task, heard.task.goals_of("audio")
    for goal in goals:
        if why := why_unheard(goal, heard):
            found.leave_unchecked(goal, _changed_at_all(heard, change), why)
        elif not given or heard.track.lost:
            found.verify(goal, 0.0)
        else:
            found.verify(goal, _match(goal, heard, change, found))
    if given and (goals or not is_silent(task.sound)):
        found.kept["audio"] = found.note("sound kept", _kept(heard, change, found))


def _changed_at_all(heard: Hearing, change: Change) -> float:
    return (
        0
        if heard.track.lost
        else max(change.response, float(change.changed[heard.task.window.frames].mean()))
    )


def _match(goal: Goal, heard: Hearing, change: Change, found: Findings) -> float:
    task, track = heard.task, heard.track
    match check_for(goal, task.has_stem, task.partial):
        case "words":
            return words_match(heard.said_before, heard.said_after, goal.new, goal.old)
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
            # With a truth, the response is a factor of the score already.
            return (1 if task.has_truth("audio") else change.response) * _sound_match(goal, heard)


def _voice_match(goal: Goal, heard: Hearing, change: Change, found: Findings) -> float:
    ways = voice_ways(goal)
    moved = fmean(found.note(f"voice {way}", heard.voice_moved(way)) for way in ways) if ways else 1
    if set(ways) - {"male", "female"}:
        return moved
    if not ways:
        found.unchecked.append("what the new voice is like: only that it is another was measured")
    return moved * change.response * (1 - ramp(heard.voice_likeness, *SPEECH.unchanged_voice))


def _sound_match(goal: Goal, heard: Hearing) -> float:
    task, name = heard.task, listened_for(goal) or ""
    named = heard.is_named(name, gone=is_less(goal))
    if goal.removes:
        depth = depth_of_removal(*(sound[task.window.samples] for sound in (task.sound, heard.track.aligned)))
        return at_least(CONTENT.unnamed_gone, named) * depth * (1 - heard.still_heard(name))
    old = source(goal.old, is_heard=True) if goal.old and not task.has_stem else None
    stays = heard.still_heard(old.name) if old and heard.models.sound.knows(old.name) else 0
    return named * (1 - stays / 2)


def _kept(heard: Hearing, change: Change, found: Findings) -> float:
    task, goals = heard.task, heard.task.goals_of("audio")
    if is_silent(task.sound):
        return 1.0
    if any(goal.kind == "time" for goal in task.goals):
        found.unchecked.append("what is heard through the change of time: only when it is loud was compared")
        return change.preservation
    if any(goal.is_of_all and is_less(goal) for goal in goals) and is_silent(heard.track.aligned):
        return 1.0
    if spoken := [goal for goal in goals if changes_speech(goal) and len(heard.speech[0])]:
        if task.has_truth("audio"):
            return _or_fitting(change.preservation, heard) * _speech_kept(heard, spoken, found)
        found.unchecked.append("the sound behind the speech: there are no stems and no window")
        return _speech_kept(heard, spoken, found)
    if goals and all(goal.kind == "sound" and goal.removes for goal in goals):
        return _kept_beside_removal(heard, change)
    if goals:
        replaced = "video" in task.modalities and any(goal.old for goal in goals)
        least = CONTENT.least_kept if replaced and not task.has_truth("audio") else 0
        return at_least(least, _or_fitting(change.preservation, heard))
    return _kept_unasked(heard, change, found)


def _or_fitting(kept: float, heard: Hearing) -> float:
    """A sound that was made anew, but is of the same kind, is better than noise or silence."""
    return at_least(CONTENT.fitting * sound_fits(heard.task.sound, heard.track.aligned), kept)


def _kept_beside_removal(heard: Hearing, change: Change) -> float:
    task, output = heard.task, heard.track.aligned
    if task.has_stem:
        return heard.removal.kept * change.losses["length"]
    if "video" in task.modalities or task.partial:  # what goes may be all that is heard
        least = 0 if task.partial else CONTENT.least_kept
        return at_least(least, _or_fitting(change.preservation, heard))
    return remainder_kept(task.sound, output) * change.losses["length"] * change.losses.get("level", 1)


def _kept_unasked(heard: Hearing, change: Change, found: Findings) -> float:
    """Where nothing was asked of the sound. It may still follow from the picture's edit."""
    task, following = heard.task, heard.task.following("audio")
    if following and all(goal.kind != "voice" for goal in following):
        return _or_fitting(change.preservation, heard)
    kept = change.preservation if task.stem is not None else sound_kept(task.sound, heard.track.aligned)
    speaks = len(heard.speech[0]) > SAMPLE_RATE / 2 and "whisper" in heard.models.names
    if following and task.stem is None:  # it may be another voice
        return max(kept, _speech_kept(heard, following, found) if speaks else change.preservation)
    if kept < SPEECH.respoken and speaks:
        return max(kept, SPEECH.respoken * _speech_kept(heard, [], found))
    return _or_fitting(kept, heard)


def _speech_kept(heard: Hearing, goals: list[Goal], found: Findings) -> float:
    """The words and the voice, but for what the goals change."""
    kept, changing = 1.0, [goal for goal in goals if goal.kind == "words"]
    if all(goal.old or goal.adds for goal in changing) and heard.can_check(
        "whisper", "the other words", found
    ):
        new, old = (" ".join(getattr(goal, part) or "" for goal in changing) for part in ("new", "old"))
        others = found.note("other words kept", words_kept(heard.said_before, heard.said_after, new, old))
        kept *= at_least(SPEECH.other_words * bool(len(heard.speech[1])), others)
    if all(goal.kind != "voice" for goal in goals) and heard.can_check(
        "speaker", "whether the voice stayed", found
    ):
        same = found.note("voice kept", ramp(heard.voice_likeness, *SPEECH.same_voice))
        kept *= at_least(SPEECH.other_voice * bool(len(heard.speech[1])), same)
    return kept
