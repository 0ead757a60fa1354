"""Whether the rest of the sound stayed, beside what was asked of it."""

from reasonav.language.goals import Goal
from reasonav.language.near_misses import is_vocal
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.metrics.change import Change
from reasonav.metrics.constants import CONTENT, LEFTOVERS, SPEECH
from reasonav.metrics.leftovers import not_drowned, speech_is_clean
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.removal import remainder_kept
from reasonav.metrics.scales import at_least, ramp
from reasonav.metrics.sound import sound_fits, sound_kept
from reasonav.metrics.words import words_beyond, words_kept
from reasonav.scoring.findings import Findings
from reasonav.scoring.hearing import Hearing, changes_speech, is_less, is_speech


def rest_kept(heard: Hearing, change: Change, found: Findings) -> float:
    task = heard.task
    goals = heard.task.goals_of("audio")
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
        found.unchecked.append("the sound behind the speech: only whether it grew was measured")
        clean = found.note("speech is clean", speech_is_clean(task.sound, heard.track.whole))
        return at_least(LEFTOVERS.least, clean) * _speech_kept(heard, spoken, found)
    if goals and all(goal.kind == "sound" and goal.removes for goal in goals):
        return _kept_beside_removal(heard, change) * _speech_stays(heard, found)
    if goals:
        replaced = "video" in task.modalities and any(goal.old for goal in goals)
        least = CONTENT.least_kept if replaced and not task.has_truth("audio") else 0
        return at_least(least, _or_fitting(change.preservation, heard)) * _nothing_else_came(heard, found)
    return _kept_unasked(heard, change, found)


def _speech_stays(heard: Hearing, found: Findings) -> float:
    """Without stems, muting all that is heard with a sound would pass for removing it."""
    task = heard.task
    if task.has_stem or "video" in task.modalities or any(is_speech(goal.old) for goal in task.goals):
        return 1.0
    before, after = heard.speaking
    if before.sum() < SAMPLE_RATE:
        return 1.0
    stays = ramp((before & after).sum() / before.sum(), *LEFTOVERS.speech_stays)
    return at_least(LEFTOVERS.least, found.note("speech stays", stays))


def _nothing_else_came(heard: Hearing, found: Findings) -> float:
    """Beside a new sound: no speech that was not asked for, and no level that drowns the rest."""
    task = heard.task
    if not all(goal.kind == "sound" and goal.new for goal in task.goals_of("audio")):
        return 1.0
    kept = found.note("the rest is not drowned", not_drowned(task.sound, heard.track.aligned))
    if not any(is_vocal(goal.new or "") for goal in task.goals):
        before, after = heard.speaking
        speaks = ramp((after & ~before).sum() / SAMPLE_RATE, *LEFTOVERS.new_speech)
        kept *= at_least(LEFTOVERS.least, 1 - found.note("someone speaks unasked", speaks))
    return kept


def _or_fitting(kept: float, heard: Hearing) -> float:
    """A sound that was made anew, but is of the same kind, is better than noise or silence."""
    return at_least(CONTENT.fitting * sound_fits(heard.task.sound, heard.track.aligned), kept)


def _kept_beside_removal(heard: Hearing, change: Change) -> float:
    task = heard.task
    output = heard.track.aligned
    if task.has_stem:
        return heard.removal.kept * change.losses["length"]
    if "video" in task.modalities or task.partial:  # what goes may be all that is heard
        least = 0 if task.partial else CONTENT.least_kept
        return at_least(least, _or_fitting(change.preservation, heard))
    return remainder_kept(task.sound, output) * change.losses["length"] * change.losses.get("level", 1)


def _kept_unasked(heard: Hearing, change: Change, found: Findings) -> float:
    """Where nothing was asked of the sound. It may still follow from the picture's edit."""
    task = heard.task
    following = heard.task.following("audio")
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
    kept = 1.0
    changing = [goal for goal in goals if goal.kind == "words"]
    if not any(goal.is_new_line for goal in changing) and heard.can_check(
        "whisper", "the other words", found
    ):
        new, old = (" ".join(getattr(goal, part) or "" for goal in changing) for part in ("new", "old"))
        others = found.note("other words kept", words_kept(heard.said_before, heard.said_after, new, old))
        kept *= at_least(SPEECH.other_words * bool(len(heard.speech[1])), others)
    if len(changing) == 1 and (new := changing[0].new or "") and "whisper" in heard.models.names:
        former = None if changing[0].is_new_line and not heard.task.partial else changing[0].old or ""
        beyond = found.note("words too many", words_beyond(heard.said_before, heard.said_after, new, former))
        kept *= at_least(LEFTOVERS.least, 1 - beyond)
    if all(goal.kind != "voice" for goal in goals) and heard.can_check(
        "speaker", "whether the voice stayed", found
    ):
        same = found.note("voice kept", ramp(heard.voice_likeness, *SPEECH.same_voice))
        kept *= at_least(SPEECH.other_voice * bool(len(heard.speech[1])), same)
    return kept
