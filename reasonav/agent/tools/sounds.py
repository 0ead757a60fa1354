"""Level, noise, and sources taken out, put in or changed."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from reasonav.agent.clip import Soundtrack, Span
from reasonav.agent.tools.call import Lacking, Missed, ToolCall, ToolResult
from reasonav.agent.tools.ordering import ordered_sound
from reasonav.agent.tools.sources import Source, find_source, separated_voice, steady
from reasonav.agent.tools.spectra import Spectrum, amplified, during, gate, gates, level, placed, sounding
from reasonav.core.hashing import seeded
from reasonav.language.lexicon import HUMMERS, HUMS, is_a, stems
from reasonav.media.audio import Samples
from reasonav.media.folders import find_sounds
from reasonav.media.native import read_mono, transposed

VOICE_CHANGES = ("higher", "deeper", "robotic", "whispered")
_QUIET_CLIP_DB = -28


def gain(call: ToolCall) -> ToolResult:
    """`amount` dB, of everything or of the target."""
    return reworked(call, lambda samples: amplified(samples, call.step.amount or 0))


def mute(call: ToolCall) -> ToolResult:
    return reworked(call.with_step(target=None), np.zeros_like)


def remove_sound(call: ToolCall) -> ToolResult:
    return reworked(call, np.zeros_like)


def reworked(call: ToolCall, change: Callable[[Samples], Samples]) -> ToolResult:
    """The sound with a linear `change` made to the target, or else to everything, in the step's stretches."""
    sound = call.clip.sound
    if call.step.target:
        source = find_source(call)
        return _swapped(sound, source, change(source.samples))
    if sound.silent:
        raise Missed("silent", "the clip is silent")
    inside = gates(call.spans, len(sound.bed), sound.rate)
    changed = sound.mapped(lambda samples: samples + (change(samples) - samples) * inside)
    return ToolResult(sound=changed, spans=call.spans, taken=sound.bed * inside)


def _swapped(sound: Soundtrack, source: Source, new: Samples) -> ToolResult:
    change = new - source.samples
    named = {name: stem + change if name == source.stem else stem for name, stem in sound.stems.items()}
    changed = replace(sound, bed=sound.bed + change, stems=named)
    return ToolResult(
        sound=changed,
        spans=source.spans,
        taken=source.samples,
        stem=source.stem,
        notes=(f"took {source.how}",),
    )


def denoise(call: ToolCall) -> ToolResult:
    sound = call.clip.sound
    if sound.silent:
        raise Missed("silent", "the clip is silent")
    spectrum = Spectrum(sound.bed, sound.rate)
    voice = separated_voice(call)
    if voice is None:
        mask = steady(spectrum, spectrum.background(), call.tuning.strength)
        noise = spectrum.part(mask)
        how = "the steady background"
    else:
        noise = sound.bed - voice
        how = "all but the voice"
    source = Source(noise * gates(call.spans, len(noise), sound.rate), call.spans, how)
    return _swapped(sound, source, np.zeros_like(noise))


def sound_files(folder: Path | None, description: str) -> list[Path]:
    """The files whose paths share the most words with the description, and at least half of its."""
    names = find_sounds(folder) if folder else []
    wanted = stems(description)
    shared = {name: len(wanted & stems(name.rpartition(".")[0])) for name in names}
    best = max(shared.values(), default=0)
    return [folder / name for name in names if folder and 0 < shared[name] == best >= len(wanted) / 2]


def _new_sound(call: ToolCall, seconds: float) -> tuple[Samples, str, str | None]:
    """The sound, a note of where it came from, and its file's name if that says all that was asked for."""
    description = str(call.step.new)
    rate = call.clip.sound.rate
    named = None
    if files := sound_files(call.resources.sounds, description):
        file = files[call.tuning.seed % len(files)]
        samples = read_mono(file, rate)
        note = f"used {file.name}"
        named = file.name if stems(description) <= stems(f"{file.parent.name} {file.stem}") else None
    elif "sound" in call.resources.generative:
        samples = ordered_sound(call, "sound", description, seconds)
        note = "used the sound tool"
    else:
        raise Lacking(f"needs a sound tool (--tools) or a file named for {description!r} (--sounds)")
    if not len(samples := sounding(samples, rate, 25)):
        raise Missed("generator", f"{note}, which gave silence")
    return samples, note, named


def _layer(call: ToolCall, samples: Samples, span: Span, level_db: float) -> Samples:
    """The sound within the span. One that goes on by its nature is looped."""
    sound = call.clip.sound
    length = len(sound.bed[span.at(sound.rate)])
    if is_a(call.step.new, HUMMERS, HUMS):
        samples = np.resize(np.concatenate([samples, samples[::-1]]), (length, 1))
    samples = samples[:length]
    samples = amplified(samples, level_db + call.tuning.level_db - level(samples))
    return placed(samples, span.start, sound.bed, sound.rate) * gate(span, len(sound.bed), sound.rate)


def add_sound(call: ToolCall) -> ToolResult:
    """At the clip's level, or under it for a background; `amount` dB more."""
    sound = call.clip.sound
    span = call.span
    is_steady = is_a(call.step.new, HUMMERS, HUMS)
    # A sound that comes with an event starts with it, and lasts as long as it needs.
    if call.step.timing == "during" and not is_steady:
        span = Span(span.start, call.clip.seconds)
    samples, note, file = _new_sound(call, span.seconds)
    wanted = max(level(sound.bed), _QUIET_CLIP_DB) - (6 if is_steady else 0)
    layer = _layer(call, samples, span, wanted + (call.step.amount or 0))
    return ToolResult(sound=sound.adding(call.step.id, layer), spans=(span,), file=file, notes=(note,))


def replace_sound(call: ToolCall) -> ToolResult:
    """The new sound stands wherever the old one was, at its level."""
    sound = call.clip.sound
    source = find_source(call)
    samples, note, file = _new_sound(call, max(span.seconds for span in source.spans))
    layers = (_layer(call, samples, s, level(during(source.samples, [s], sound.rate))) for s in source.spans)
    outcome = _swapped(sound, source, np.zeros_like(sound.bed))
    assert outcome.sound is not None
    changed = outcome.sound.adding(call.step.id, sum(layers, np.zeros_like(sound.bed)))
    return replace(outcome, sound=changed, file=file, notes=(*outcome.notes, note))


def change_voice(call: ToolCall) -> ToolResult:
    """A pitch shift of `amount` semitones, or the voice's harmonics flattened or replaced by breath."""
    sound = call.clip.sound
    source = find_source(call.with_step(target=call.step.target or "voice"))
    voice = source.samples
    kind = call.step.new
    if kind in ("higher", "deeper"):
        semitones = (call.step.amount or 4) * call.tuning.strength * (1 if kind == "higher" else -1)
        new = transposed(voice, sound.rate, semitones)
    else:
        spectrum = Spectrum(voice, sound.rate)
        random = np.random.default_rng(seeded("breath").getrandbits(32))
        # Every window in the same phase buzzes at the rate of the windows; random phase has no pitch.
        phase = 1 if kind == "robotic" else np.exp(2j * np.pi * random.random(spectrum.power.shape))
        new = spectrum.sound(np.abs(spectrum.values) * phase)
    new = amplified(new, level(voice) - level(new) - (4 if kind == "whispered" else 0))
    return _swapped(sound, source, new)
