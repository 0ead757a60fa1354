"""Measurements of words and voices."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from reasonav.agent.clip import Soundtrack, Span
from reasonav.agent.measures.reading import Reading, at_least, at_most, new_sound
from reasonav.agent.tools.call import ToolCall, ToolResult
from reasonav.agent.tools.phrases import matches
from reasonav.agent.tools.speakers import speech_spans
from reasonav.agent.tools.spectra import during, level
from reasonav.metrics.words import with_words, word_error_rate, words, words_match
from reasonav.models.whisper import TimedWord


def transcribe_again(call: ToolCall, sound: Soundtrack) -> list[TimedWord]:
    """Transcribe with the careful Whisper, so that all attempts are judged by the same model."""
    return call.resources.perception.words(sound.for_models(sound.mixed), careful=True)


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
    gone = _words_changed(call, outcome, None, call.step.old)
    if gone[0] or outcome.picture:
        return gone
    # Whisper fills in a word that it expects, so look at where it was instead.
    sound = call.clip.sound
    left = new_sound(outcome).bed
    said = call.step.picks(matches(transcribe_again(call, sound), call.step.old, 0.7))
    if not (spans := [match.span for match in said if (match.span & call.span).seconds]):
        return gone
    fall = level(during(sound.bed, spans, sound.rate)) - level(during(left, spans, sound.rate))
    return at_least(fall, 18, f"where another Whisper heard them, the sound fell by {fall:.0f} dB")


def other_words_kept(call: ToolCall, outcome: ToolResult) -> Reading:
    """A word that is now heard as another is no loss, as Whisper guesses from its neighbours."""
    step = call.step
    before, after = _transcripts(call, outcome)
    old = None if step.action == "insert_words" else step.old
    for _ in outcome.spans:
        before = with_words(before, old, step.new, after)
    wanted, heard = words(before), words(after)
    edits = Levenshtein.editops(wanted, heard)
    lost = [wanted[edit.src_pos] for edit in edits if edit.tag == "delete"]
    changed = sum(edit.tag == "replace" for edit in edits)
    is_kept = not lost and changed <= max(1, len(wanted) // 5)
    detail = f"of {len(wanted)} words, {len(lost)} are lost and {changed} are heard as others"
    return (
        is_kept,
        max(1 - len(edits) / max(len(wanted), 1), 0),
        detail + (f": {' '.join(lost)!r}" if lost else ""),
    )


def subtitles_right(call: ToolCall, outcome: ToolResult) -> Reading:
    sound = call.clip.sound
    again = call.resources.perception.words(sound.for_models(sound.mixed), careful=bool(call.tuning.search))
    heard = " ".join(word.word for word in again)
    errors = word_error_rate(heard, outcome.text)
    return at_most(
        errors, 0.2, f"another Whisper hears {heard!r}, which differs in {errors:.2f} of the words"
    )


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
