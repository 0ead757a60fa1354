"""What the models hear in a source and in its output."""

import re
from dataclasses import replace
from functools import cached_property

import numpy as np

from reasonav.language.goals import Goal
from reasonav.language.lexicon import PEOPLE, VOICES, is_a, stems
from reasonav.language.near_misses import OTHER_SOUNDS
from reasonav.language.phrases import source, thing
from reasonav.media.audio import Samples
from reasonav.media.timeline import FPS, Window
from reasonav.metrics.constants import CONTENT, SPEECH, VOICE
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.removal import Removal
from reasonav.metrics.scales import Flags, Floats, falloff, ramp, share
from reasonav.metrics.voice import Voice, pitch, voice_match
from reasonav.metrics.which_sound import at_usual_level, excess, probes, sound_match
from reasonav.metrics.words import with_words, words
from reasonav.models.vad import CHUNK, Vad, speech_runs
from reasonav.scoring.findings import Findings
from reasonav.scoring.models import ScoringModels, rounded_as_cached
from reasonav.scoring.output import OutputSound
from reasonav.scoring.task import ScoringTask

_Probabilities = tuple[Floats, Floats, Floats, Floats]


class Hearing:
    """Each thing is worked out when first asked for."""

    def __init__(self, task: ScoringTask, track: OutputSound | None, models: ScoringModels) -> None:
        self.task = task
        self.models = models
        self.track = track or OutputSound(task.sound, Window(0, task.frames), task.sound)
        self._heard: dict[tuple[str, bool], _Probabilities] = {}

    @cached_property
    def language(self) -> str:
        """A few words tell little, so where Whisper is unsure, it is the instruction's language."""
        detect = self.models.whisper.spoken_language
        name, probability = self.models.once("whisper", detect, self.task.sound)
        return str(name) if float(probability) >= 0.5 else "en"

    @cached_property
    def is_dubbed(self) -> bool:
        """Whether the output is in another language.

        Whisper, if told the source's, would translate it back.
        """
        name, probability = self.models.whisper.spoken_language(self.track.whole)
        return probability >= 0.5 and name != self.language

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

    @property
    def wanted_transcript(self) -> str:
        """The task's, or else the source's as it is heard, with the words that the goals change."""
        if self.task.transcript:
            return self.task.transcript
        wanted = self.said_before
        for goal in (goal for goal in self.task.goals if goal.kind == "words"):
            wanted = (
                (goal.new or "")
                if goal.is_new_line
                else with_words(wanted, goal.old, goal.new, self.said_after)
            )
        return wanted

    @cached_property
    def source_speech(self) -> Samples:
        """The source's speech: the target's stem if there is one. It does not depend on the output."""
        return self.models.once(
            "speech", speech_only, self.task.stem if self.task.has_stem else self.task.sound
        )

    @property
    def is_about_speech(self) -> bool:
        """Whether a voice is the target, and is to stay heard."""
        return any(map(changes_speech, self.task.goals_of("audio")))

    @cached_property
    def voices(self) -> tuple[Samples, Samples]:
        """Of source and output, on one clock. Where a voice has a stem, the rest is taken out."""
        before = self.task.sound
        after = self.track.aligned
        stem = self.task.stem
        if stem is None or is_silent(stem) or (self.task.goals_of("audio") and not self.is_about_speech):
            return before, after
        rest = np.zeros_like(before)
        part = self.task.window.samples
        rest[part] = (before - stem)[part]
        left = np.clip(share(after @ rest, rest @ rest), 0, 1)
        return before - rest, after - left * rest

    @cached_property
    def speech(self) -> tuple[Samples, Samples]:
        """The `voices` without pauses."""
        before, after = self.voices if self.task.has_stem else (self.task.sound, self.track.whole)
        if self.task.has_stem and self.task.window.length >= FPS:  # less is too short to know a voice by
            before, after = before[self.task.window.samples], after[self.task.window.samples]
        before = self.models.once("speech", speech_only, before)
        return before if len(before) else self.source_speech, rounded_as_cached(speech_only(after))

    @property
    def removal(self) -> Removal:
        assert self.task.stem is not None
        return Removal.of(self.task.sound, self.track.aligned, self.task.stem)

    def voice_moved(self, way: str) -> float:
        before, after = map(Voice.of, self.speech)
        if way in ("faster", "slower") and "whisper" in self.models.names:  # leaving words out is not faster
            said = share(len(words(self.said_after)), len(words(self.said_before)))
            after = replace(after, seconds=after.seconds / (said or 1))
        return voice_match(before, after, way)

    @property
    def pitch_kept(self) -> float:
        before, after = (pitch(speech) for speech in self.speech)
        return falloff(12 * np.log2(after / before), VOICE.half_semitones) if before and after else 1.0

    @cached_property
    def speaking(self) -> tuple[Flags, Flags]:
        """Whether there is speech at each sample, of source and output."""
        return Vad().speech(self.task.sound), Vad().speech(self.track.aligned)

    @cached_property
    def voice_likeness(self) -> float:
        before, after = self.speech
        embed = self.models.speaker.embed
        return float(self.models.once("speaker", embed, before) @ embed(after)) if len(after) else 0.0

    @property
    def speech_gone(self) -> float:
        return float(ramp(1 - len(self.speech[1]) / len(self.speech[0]), *SPEECH.speech_gone))

    def _log_probabilities(self, name: str, gone: bool) -> _Probabilities:
        """As `sound_match` takes them, of the window."""
        if (name, gone) in self._heard:
            return self._heard[name, gone]
        part = self.task.window_of_at_least(FPS).samples
        model = self.models.sound
        without, within = self.task.sound[part], self.track.aligned[part]
        if gone:
            without, within = within, without
        names = [name, *(other for other in OTHER_SOUNDS if not stems(other) & stems(name))]
        heard = model.log_probabilities([without, within, at_usual_level(excess(within, without))], names)
        usual = self.models.once("sound", model.log_probabilities, probes(), names).mean(axis=0)
        self._heard[name, gone] = heard[0], heard[1], heard[2], usual
        return self._heard[name, gone]

    def is_named(self, name: str, gone: bool) -> float:
        """How surely the sound that came, or that is `gone`, is this one and no other."""
        return sound_match(*self._log_probabilities(name, gone))

    def still_heard(self, name: str) -> float:
        """How much of the sound's probability in the source remains.

        A sound that was barely heard proves nothing.
        """
        after, before, *_ = (np.exp(heard[0]) for heard in self._log_probabilities(name, True))
        return float(min(after / max(before, CONTENT.heard), 1))

    def can_check(self, role: str, what: str, found: Findings) -> bool:
        """Whether there is a model to check `what`. If not, the findings say so."""
        if role not in self.models.names:
            found.unchecked.append(f"{what}: {self.models.missing[role]}")
        return role in self.models.names


def _is_latin(text: str) -> bool:
    letters = re.findall(r"[^\W\d_]", text)
    return 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)


def speech_only(samples: Samples) -> Samples:
    runs = speech_runs(Vad().probabilities(samples))
    return np.concatenate(
        [samples[:0], *(samples[run.start_frame * CHUNK : run.end_frame * CHUNK] for run in runs)]
    )


def is_speech(phrase: str | None) -> bool:
    name = (source(phrase or "") or thing(phrase or "")).name
    return is_a(name, VOICES, PEOPLE) or is_a(phrase, VOICES)


def is_less(goal: Goal) -> bool:
    return goal.removes or goal.way in ("quieter", "silent")


def changes_speech(goal: Goal) -> bool:
    return goal.kind in ("words", "voice") or (goal.kind == "level" and is_speech(goal.target))
