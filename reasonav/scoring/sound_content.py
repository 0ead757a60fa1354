"""Whether the sound is what was asked for, and is otherwise the same."""

import re
from functools import cached_property
from typing import Literal

import numpy as np

from reasonav.language.goals import Goal
from reasonav.language.lexicon import PEOPLE, VOICES, is_a
from reasonav.language.phrases import source, thing
from reasonav.media.audio import Samples, decibels
from reasonav.media.timeline import FPS, SAMPLE_RATE, Window
from reasonav.metrics.change import Change
from reasonav.metrics.constants import CONTENT, SPEECH
from reasonav.metrics.content import content_match
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.scales import ramp, share
from reasonav.metrics.sound import sound_gone, sound_kept
from reasonav.metrics.words import words_kept, words_match
from reasonav.models.tagger import Tagger
from reasonav.models.vad import CHUNK, Vad, speech_runs
from reasonav.scoring.findings import Findings
from reasonav.scoring.models import ScoringModels, rounded_as_cached
from reasonav.scoring.output import OutputSound
from reasonav.scoring.task import ScoringTask

SoundCheck = Literal["words", "level", "voice", "stem gone", "speech gone", "sound", "unnamed"]
# The checks whose model can be left out: its role, and what then goes unchecked.
_MODEL_OF = {
    "words": ("whisper", "the words"),
    "voice": ("speaker", "the voice"),
    "sound": ("sound", "which sound came or went"),
}


class SoundContent:
    """What the models hear in a source and in its output. Each thing is worked out when first asked for."""

    def __init__(self, task: ScoringTask, track: OutputSound | None, models: ScoringModels) -> None:
        self.task, self.models = task, models
        self.track = track or OutputSound(task.sound, Window(0, task.frames), task.sound)

    @cached_property
    def language(self) -> str:
        """A few words tell little, so where Whisper is unsure, it is the instruction's language."""
        detect = self.models.whisper.spoken_language
        name, probability = self.models.once("whisper", detect, self.task.sound)
        return str(name) if float(probability) >= 0.5 else "en"

    @cached_property
    def said_before(self) -> str:
        return str(
            self.models.once("whisper", self.models.whisper.transcribe, self.task.sound, self.language)
        )

    @cached_property
    def said_after(self) -> str:
        """New words in another script than the source's are in another language, which Whisper must find."""
        new = " ".join(goal.new or "" for goal in self.task.goals if goal.kind == "words")
        other = re.search(r"\w", new) and self.said_before and _is_latin(new) != _is_latin(self.said_before)
        return self.models.whisper.transcribe(self.track.whole, None if other else self.language)

    @cached_property
    def source_speech(self) -> Samples:
        """The target's, if there are stems. No output has a say in it."""
        return self.models.once(
            "speech", _speech_only, self.task.stem if self.task.has_stem else self.task.sound
        )

    @cached_property
    def speech(self) -> tuple[Samples, Samples]:
        """Of source and output, without pauses. Where there are stems, the rest is taken out if it can be."""
        before, after, stem = self.task.sound, self.track.whole, self.task.stem
        if stem is not None and not is_silent(stem):
            part, rest = self.task.window.samples, self.task.sound - stem
            left = np.clip(share(self.track.aligned[part] @ rest[part], rest[part] @ rest[part]), 0, 1)
            if self.task.window.length < FPS:  # too short to know a voice by
                part = slice(None)
            inside = np.zeros_like(rest)
            inside[self.task.window.samples] = left * rest[self.task.window.samples]
            before, after = (before - inside)[part], (self.track.aligned - inside)[part]
        before = self.models.once("speech", _speech_only, before)
        return before if len(before) else self.source_speech, rounded_as_cached(_speech_only(after))

    @cached_property
    def voice_likeness(self) -> float:
        before, after = self.speech
        embed = self.models.speaker.embed
        return float(self.models.once("speaker", embed, before) @ embed(after)) if len(after) else 0.0

    @property
    def speech_gone(self) -> float:
        return float(ramp(1 - len(self.speech[1]) / len(self.speech[0]), *SPEECH.speech_gone))

    def like_text(self, text: str, gone: bool) -> float:
        model, window = self.models.sound, self.task.window
        margin = max(FPS - window.length, 0) // 2
        part = (
            Window(window.start_frame - margin, window.end_frame + margin) & Window(0, self.task.frames)
        ).samples
        before = self.models.once("sound", model.sound, self.task.sound[part])
        after = rounded_as_cached(model.sound(self.track.aligned[part]))
        (wanted,) = self.models.once(
            "sound", model.texts, [text if "sound" in text else f"the sound of {text}"]
        )
        scale = CONTENT.tagger_scale if isinstance(model, Tagger) else CONTENT.clap_scale
        return content_match(before[None], after[None], wanted, gone=gone, scale=scale)

    def can_check(self, role: str, what: str, found: Findings) -> bool:
        """Whether there is a model to check `what`. If not, the findings say so."""
        if role not in self.models.names:
            found.unchecked.append(f"{what}: {self.models.missing[role]}")
        return role in self.models.names


def _is_latin(text: str) -> bool:
    letters = re.findall(r"[^\W\d_]", text)
    return 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)


def _speech_only(samples: Samples) -> Samples:
    runs = speech_runs(Vad().probabilities(samples))
    return np.concatenate(
        [samples[:0], *(samples[run.start_frame * CHUNK : run.end_frame * CHUNK] for run in runs)]
    )


def check_for(goal: Goal, has_stem: bool, partial: bool) -> SoundCheck:
    """How a goal of the sound is checked. `partial` is whether the window is less than the clip."""
    if goal.kind in ("words", "voice"):
        return goal.kind
    if goal.kind == "level" and not goal.target:
        return "level"
    if goal.kind == "sound" and goal.removes and has_stem:
        return "stem gone"
    if goal.kind == "sound" and goal.removes and is_speech(goal.old) and not partial:
        return "speech gone"
    return "sound" if listened_for(goal) else "unnamed"


def is_speech(phrase: str | None) -> bool:
    name = (source(phrase or "") or thing(phrase or "")).name
    return is_a(name, VOICES, PEOPLE) or is_a(phrase, VOICES)


def listened_for(goal: Goal) -> str | None:
    """The sound's name, without where or when it is."""
    phrase = goal.target if goal.kind == "level" else goal.new or goal.old
    named = source(re.sub(r" (?:in|at) the (?:start|beginning|middle|end)$", "", phrase or ""), is_heard=True)
    return (named.name or None) if named else None


def is_less(goal: Goal) -> bool:
    return goal.removes or goal.way in ("quieter", "silent")


def why_unheard(goal: Goal, heard: SoundContent) -> str | None:
    """Why no model can check this goal of the sound, whatever the output."""
    check = check_for(goal, heard.task.has_stem, heard.task.partial)
    if check == "unnamed":
        unsaid = "what the sound was to be: the instruction does not say"
        return unsaid if goal.kind == "other" else f"{goal}: only that the sound changed was measured"
    if check in _MODEL_OF and (role := _MODEL_OF[check][0]) not in heard.models.names:
        return f"{_MODEL_OF[check][1]}: {heard.models.missing[role]}"
    if check in ("voice", "speech gone") and not len(heard.source_speech):
        return "the voice: no speech is detected in the source"
    return None


def check_sound(heard: SoundContent, given: bool, change: Change, found: Findings) -> None:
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


def _changed_at_all(heard: SoundContent, change: Change) -> float:
    return (
        0
        if heard.track.lost
        else max(change.response, float(change.changed[heard.task.window.frames].mean()))
    )


def _match(goal: Goal, heard: SoundContent, change: Change, found: Findings) -> float:
    task, track = heard.task, heard.track
    match check_for(goal, task.has_stem, task.partial):
        case "words":
            if task.has_picture:
                found.unchecked.append("whether the lips follow the new words")
            return words_match(heard.said_before, heard.said_after, goal.new, goal.old)
        case "level":
            before, after = (
                decibels(np.mean(sound[task.window.samples] ** 2)) for sound in (task.sound, track.aligned)
            )
            needed = CONTENT.silent_db if goal.way == "silent" else CONTENT.level_db
            return ramp((after - before) * (-1 if is_less(goal) else 1), *needed)
        case "voice":
            found.unchecked.append("what the new voice is like: only that it is another was measured")
            speaks = ramp(len(heard.speech[1]) / len(heard.speech[0]), *SPEECH.still_speaks)
            return speaks * change.response * (1 - ramp(heard.voice_likeness, *SPEECH.unchanged_voice))
        case "stem gone" if task.stem is not None:
            return sound_gone(task.sound, track.aligned, task.stem)
        case "speech gone":
            return heard.speech_gone
        case _:
            # With a truth, the response is a factor of the score already.
            response = 1 if task.has_truth("audio") else change.response
            return response * heard.like_text(listened_for(goal) or "", gone=is_less(goal))


def _kept(heard: SoundContent, change: Change, found: Findings) -> float:
    task, goals = heard.task, heard.task.goals_of("audio")
    if is_silent(task.sound):
        return 1.0
    if any(goal.kind == "time" for goal in task.goals):
        found.unchecked.append("what is heard through the change of time: only when it is loud was compared")
        return change.preservation
    if any(goal.is_of_all and is_less(goal) for goal in goals) and is_silent(heard.track.aligned):
        return 1.0
    if spoken := [goal for goal in goals if goal.kind in ("words", "voice") and len(heard.speech[0])]:
        if task.has_truth("audio"):
            return change.preservation * _speech_kept(heard, spoken, found)
        found.unchecked.append("the sound behind the speech: there are no stems and no window")
        return _speech_kept(heard, spoken, found)
    if goals:
        replaced = "video" in task.modalities and any(goal.old for goal in goals)
        least = CONTENT.least_kept if replaced and not task.has_truth("audio") else 0
        return float(least + (1 - least) * change.preservation)
    following = task.following("audio")
    if any(goal.kind == "voice" for goal in following) and len(heard.speech[0]) and task.stem is None:
        words = (
            _speech_kept(heard, following, found) if "whisper" in heard.models.names else change.preservation
        )
        return max(sound_kept(task.sound, heard.track.aligned), words)
    if following and all(goal.kind != "voice" for goal in following):
        return change.preservation
    kept = change.preservation if task.stem is not None else sound_kept(task.sound, heard.track.aligned)
    if kept < SPEECH.respoken and len(heard.speech[0]) > SAMPLE_RATE / 2 and "whisper" in heard.models.names:
        kept = max(kept, SPEECH.respoken * _speech_kept(heard, [], found))
    return kept


def _speech_kept(heard: SoundContent, goals: list[Goal], found: Findings) -> float:
    """The words and the voice, but for what the goals change."""
    kept, changing = 1.0, [goal for goal in goals if goal.kind == "words"]
    if all(goal.old or goal.adds for goal in changing) and heard.can_check(
        "whisper", "the other words", found
    ):
        new, old = (" ".join(getattr(goal, part) or "" for goal in changing) for part in ("new", "old"))
        kept *= found.note("other words kept", words_kept(heard.said_before, heard.said_after, new, old))
    if all(goal.kind != "voice" for goal in goals) and heard.can_check(
        "speaker", "whether the voice stayed", found
    ):
        kept *= found.note("voice kept", ramp(heard.voice_likeness, *SPEECH.same_voice))
    return kept
