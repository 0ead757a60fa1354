"""Measurements of words and voices."""

from collections.abc import Sequence

import numpy as np

from reasonav.agent.clip import Soundtrack, Span
from reasonav.agent.measures.reading import Reading, at_least, at_most, between, new_sound
from reasonav.agent.tools.call import ToolCall, ToolResult
from reasonav.agent.tools.speakers import speech_spans
from reasonav.metrics.voice import pitch
from reasonav.metrics.words import words_kept, words_match
from reasonav.models.whisper import TimedWord


def transcribe_again(call: ToolCall, sound: Soundtrack) -> list[TimedWord]:
    """By the Whisper that the tool did not use."""
    return call.resources.perception.words(sound.for_models(sound.mixed), careful=not call.tuning.search)


def _transcripts(call: ToolCall, outcome: ToolResult) -> list[str]:
    return [
        " ".join(word.word for word in transcribe_again(call, sound))
        for sound in (call.clip.sound, new_sound(outcome))
    ]


def speech_seconds(call: ToolCall, sound: Soundtrack, within: Sequence[Span]) -> float:
    return sum((span & own).seconds for span in speech_spans(call, sound) for own in within)


def _words_changed(call: ToolCall, outcome: ToolResult, new: str | None, old: str | None) -> Reading:
    before, after = _transcripts(call, outcome)
    match = words_match(before, after, new, old)
    return at_least(match, 0.8, f"another Whisper hears {after!r}, a match of {match:.2f}")


def words_heard(call: ToolCall, outcome: ToolResult) -> Reading:
    step = call.step
    return _words_changed(call, outcome, step.new, None if step.action == "insert_words" else step.old)


def words_gone(call: ToolCall, outcome: ToolResult) -> Reading:
    if call.step.old is None:
        return speech_gone(call, outcome)
    return _words_changed(call, outcome, None, call.step.old)


def other_words_kept(call: ToolCall, outcome: ToolResult) -> Reading:
    step, (before, after) = call.step, _transcripts(call, outcome)
    kept = words_kept(before, after, step.new or "", "" if step.action == "insert_words" else step.old or "")
    return between(kept, 0.5, 0.9, f"the other words are kept to {kept:.2f}")


def speech_gone(call: ToolCall, outcome: ToolResult) -> Reading:
    before = speech_seconds(call, call.clip.sound, outcome.spans)
    after = speech_seconds(call, new_sound(outcome), outcome.spans)
    return at_most(
        after / max(before, 0.01), 0.15, f"Silero hears {after:.1f} s of speech there, of {before:.1f}"
    )


def speech_kept(call: ToolCall, outcome: ToolResult) -> Reading:
    before = sum(span.seconds for span in speech_spans(call))
    if not before:
        return True, 1.0, "there was no speech"
    share = sum(span.seconds for span in speech_spans(call, new_sound(outcome))) / before
    return at_least(share, 0.85, f"{share:.2f} as much speech is heard")


def voice_changed(call: ToolCall, outcome: ToolResult) -> Reading:
    assert outcome.taken is not None
    sound, kind = call.clip.sound, call.step.new
    voices = outcome.taken, outcome.taken + new_sound(outcome).bed - sound.bed
    old, new = (pitch(sound.for_models(voice)) for voice in voices)
    if kind == "whispered":
        return new is None, float(new is None), "it has no pitch" if new is None else "it still has a pitch"
    if kind == "robotic":
        alike = abs(float(np.corrcoef(voices[0].ravel(), voices[1].ravel())[0, 1]))
        detail = f"only that its waveform is {alike:.2f} like the old was measured"
        return (None if alike <= 0.3 else False), 1 - alike, detail
    if not old or not new:
        return False, 0.0, "it has no pitch to measure"
    shift = 12 * np.log2(new / old) * (1 if kind == "higher" else -1)
    return at_least(shift, (call.step.amount or 4) / 2, f"it is {shift:.1f} semitones {kind}")
