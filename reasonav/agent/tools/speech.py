"""Replace, delete or insert words: Whisper says where, and a voice says the new ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reasonav.agent.clip import Soundtrack, Span
from reasonav.agent.tools.call import Missed, ToolCall, ToolResult
from reasonav.agent.tools.ordering import ordered_sound
from reasonav.agent.tools.phrases import matches
from reasonav.agent.tools.sources import separated
from reasonav.agent.tools.speakers import speech_spans
from reasonav.agent.tools.spectra import (
    Spectrum,
    amplified,
    during,
    gate,
    gates,
    level,
    placed,
    sounding,
)
from reasonav.agent.tools.timing import cut
from reasonav.media.audio import Samples
from reasonav.media.native import stretched
from reasonav.metrics.voice import pitch
from reasonav.models.whisper import TimedWord

# How like the phrase a place must sound, by how hard we look.
_LIKENESS = (0.85, 0.75, 0.55)
_FASTEST, _SLOWEST = 1.7, 1.25
_LOW_VOICE_HERTZ, _BLEEP_HERTZ = 160, 1000
# In seconds, of the pause that is cut with a word.
_BREATH = 0.04


class _Speaker:
    """The voice that a step is about: apart from the rest where that is possible, else as it is mixed."""

    def __init__(self, call: ToolCall) -> None:
        self.call = call
        self.sound = call.clip.sound
        self._apart = separated(call.with_step(target=call.step.target or "voice"))
        self.stem = self._apart.stem if self._apart else None
        self.samples = self._apart.samples if self._apart else self.sound.bed
        heard = self.sound.for_models(self.samples)
        self.words: Sequence[TimedWord] = call.resources.perception.words(heard, call.tuning.search > 0)
        self.notes = [f"heard {' '.join(word.word for word in self.words)!r}"]
        if call.step.which and not self.stem and "separation" not in call.resources.generative:
            self.notes.append(
                "with no stem or separation tool, any other voice is lost while this one is edited"
            )

    def find(self, phrase: str | None) -> list[Span]:
        """Where the phrase is said within the step's span; without one, all that is said there."""
        call = self.call
        step = self.call.step
        words = [word for word in self.words if (Span(word.start, word.end) & call.span).seconds]
        if not words:
            raise Missed("words", "no speech was heard")
        if phrase is None:
            return [Span(words[0].start, words[-1].end) & call.span]
        found = step.picks(matches(words, phrase, _LIKENESS[call.tuning.search]))
        if not found:
            raise Missed("words", f"{phrase!r} was not found: {self.notes[0]}")
        self.notes += [f"took {match.heard!r} for {phrase!r}" for match in found if match.likeness < 1]
        return [match.span for match in found]

    def room(self, span: Span) -> Span:
        """The span with the pauses around it."""
        before = [word.end for word in self.words if word.end <= span.start + 1e-6]
        after = [word.start for word in self.words if word.start >= span.end - 1e-6]
        return Span(max(before, default=0.0), min(after, default=self.call.clip.seconds))

    def taken(self, spans: Sequence[Span]) -> Samples:
        """The voice in these spans. The background stays."""
        call = self.call
        voice = self.samples
        if not self._apart:
            spectrum = Spectrum(voice, self.sound.rate)
            voice = spectrum.part(spectrum.above(spectrum.background(spectrum.within(speech_spans(call)))))
        return voice * gates(map(self.with_edges, spans), len(voice), self.sound.rate)

    def with_edges(self, span: Span) -> Span:
        """With the words' onset and decay, as far as there is a pause."""
        return span.padded(0.05, self.call.clip.seconds) & self.room(span)

    def say(self, text: str, seconds: float, style: str = "") -> Samples:
        """As loud as the speaker, in the voice nearer to theirs."""
        call = self.call
        rate = self.sound.rate
        if style or "voice" in call.resources.generative:
            said = ordered_sound(call, "voice", text, seconds, style)
        else:
            spoken = during(self.samples, [Span(word.start, word.end) for word in self.words], rate)
            low = (pitch(self.sound.for_models(spoken)) or 0) < _LOW_VOICE_HERTZ if len(spoken) else True
            said = call.resources.perception.speak(text, low, rate)[:, None]
        if not len(said := sounding(said, rate)):
            raise Missed("generator", f"the voice made no sound for {text!r}")
        return said

    def matched(self, said: Samples, span: Span, like: Sequence[Span]) -> Samples:
        """A layer with `said` filling the span, at the speaker's level in the spans `like`."""
        rate = self.sound.rate
        said = stretched(said, rate, round(span.seconds * rate))
        wanted = max(level(during(self.samples, like, rate)), -45) + self.call.tuning.level_db
        layer = placed(amplified(said, wanted - level(said)), span.start, self.sound.bed, rate)
        return layer * gate(span, len(layer), rate)

    def result(self, sound: Soundtrack, spans: Sequence[Span], taken: Samples | None = None) -> ToolResult:
        return ToolResult(
            sound=sound, spans=tuple(spans), taken=taken, stem=self.stem, notes=tuple(self.notes)
        )


def find_words(call: ToolCall, phrase: str) -> list[Span]:
    return _Speaker(call).find(phrase)


def delete_words(call: ToolCall) -> ToolResult:
    """Picture and sound are cut together. Of the pauses around the words, the longer stays."""
    speaker = _Speaker(call)
    clip = call.clip
    spans = [speaker.with_edges(span) for span in speaker.find(call.step.old)]
    for span in reversed(spans):
        room = speaker.room(span)
        is_before_shorter = span.start - room.start < room.end - span.end
        start, end = (
            (room.start + _BREATH, span.end) if is_before_shorter else (span.start, room.end - _BREATH)
        )
        # Silence at the clip's ends is no pause between words, and stays.
        start = min(start, span.start) if room.start else span.start
        end = max(end, span.end) if room.end < call.clip.seconds else span.end
        done = cut(replace(call, clip=clip, event=None).with_step(start=start, end=end))
        assert done.picture and done.sound
        clip = replace(clip, picture=done.picture, sound=done.sound)
    return replace(
        speaker.result(clip.sound, spans), picture=clip.picture, expected_seconds=done.expected_seconds
    )


def silence_words(call: ToolCall) -> ToolResult:
    """The clip keeps its length."""
    speaker = _Speaker(call)
    spans = speaker.find(call.step.old)
    taken = speaker.taken(spans)
    sound = replace(speaker.sound, bed=speaker.sound.bed - taken)
    return speaker.result(sound, spans, taken)


def bleep_words(call: ToolCall) -> ToolResult:
    """Nothing is left under the tone."""
    speaker = _Speaker(call)
    sound = call.clip.sound
    spans = [speaker.with_edges(span) for span in speaker.find(call.step.old)]
    inside = gates(spans, len(sound.bed), sound.rate)
    tone = np.sin(2 * np.pi * _BLEEP_HERTZ * np.arange(len(sound.bed)) / sound.rate).astype(np.float32)[
        :, None
    ]
    layer = amplified(tone, level(during(sound.bed, spans, sound.rate)) - level(tone)) * inside
    changed = sound.adding(call.step.id, np.broadcast_to(layer, sound.bed.shape), sound.bed * (1 - inside))
    return speaker.result(changed, spans, sound.bed * inside)


def replace_words(call: ToolCall) -> ToolResult:
    speaker = _Speaker(call)
    return _respoken(speaker, speaker.find(call.step.old), str(call.step.new))


def generate_voice(call: ToolCall) -> ToolResult:
    """The same words in the voice that `new` describes."""
    speaker = _Speaker(call)
    (span,) = speaker.find(None)
    text = " ".join(word.word for word in speaker.words if (Span(word.start, word.end) & span).seconds)
    return _respoken(speaker, [span], text, str(call.step.new))


def _respoken(speaker: _Speaker, spans: list[Span], text: str, style: str = "") -> ToolResult:
    """New words take the old ones' time. They spill into a pause only where they would be rushed."""
    call = speaker.call
    sound = speaker.sound
    said = speaker.say(text, spans[0].seconds, style)
    layer = np.zeros_like(sound.bed)
    filled = []
    natural = len(said) / sound.rate
    for span in spans:
        room = speaker.room(span)
        seconds = min(float(np.clip(span.seconds, natural / _FASTEST, natural * _SLOWEST)), room.seconds)
        start = min(span.start, room.end - seconds)
        layer += speaker.matched(said, Span(start, start + seconds), [span])
        filled.append(Span(start, max(start + seconds, span.end)))
        speaker.notes.append(f"said {text!r} at {natural / seconds:.2f} times its natural speed")
    taken = speaker.taken(spans)
    changed = sound.adding(call.step.id, layer, sound.bed - taken)
    return speaker.result(changed, filled, taken)


def insert_words(call: ToolCall) -> ToolResult:
    """Into a pause. Where that is too short, the speech after it is put off, and hurried if it must be."""
    speaker = _Speaker(call)
    step = call.step
    sound = call.clip.sound
    seconds = call.clip.seconds
    spoken = [Span(word.start, word.end) for word in speaker.words]
    said = speaker.say(str(step.new), call.span.seconds)
    natural = len(said) / sound.rate
    at = call.span.start
    if step.old or (spoken and step.start is None):
        anchor = speaker.find(step.old)[0]
        at = anchor.start if step.place == "before" else anchor.end
    room = speaker.room(Span(at, at))
    if step.place == "before":
        at = max(at - natural, room.start)
    later = None
    if room.end < seconds and room.end - at < natural / _FASTEST:
        later = Span(min(room.end, spoken[-1].end), spoken[-1].end)
    share = min((seconds - at) / (natural + later.seconds) if later else (room.end - at) / natural, 1.0)
    if share < 1 / (2 * _FASTEST):
        raise Missed("room", f"there is no room for {step.new!r} at {at:.2f} s")
    span = Span(at, at + natural * share)
    bed = sound.bed
    if later:
        taken = speaker.taken([later])
        moved = stretched(taken[later.at(sound.rate)], sound.rate, round(later.seconds * share * sound.rate))
        bed = bed - taken + placed(moved, span.end, bed, sound.rate)
        speaker.notes.append(f"put off the later words by {span.end - later.start:.2f} s")
    layer = speaker.matched(said, span, spoken or [Span(0, seconds)])
    return speaker.result(sound.adding(step.id, layer, bed), [span])
