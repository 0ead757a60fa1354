"""Measurements of level, noise and sources, by `reasonav.metrics` where it has one."""

import numpy as np
from scipy.signal import correlate, welch

from reasonav.agent.measures.presence import sounds_like
from reasonav.agent.measures.reading import Reading, at_least, at_most, new_sound
from reasonav.agent.measures.speech import speech_gone
from reasonav.agent.tools.call import ToolCall, ToolResult
from reasonav.agent.tools.effects import FILTER_BANDS, PEAK
from reasonav.agent.tools.spectra import during, level
from reasonav.language.lexicon import HUMMERS, HUMS, PEOPLE, VOICES, is_a, is_noise
from reasonav.media.audio import Samples, decibels
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME, to_frame
from reasonav.metrics import sound_change, sound_gone


def _edited(call: ToolCall, outcome: ToolResult) -> tuple[Samples, Samples]:
    """The step's stretches, before and after."""
    before, after = (
        during(sound.mixed, outcome.spans, sound.rate) for sound in (call.clip.sound, new_sound(outcome))
    )
    return before, after


def _short_levels(samples: Samples, rate: int) -> np.ndarray:
    parts = np.array_split(samples, max(round(len(samples) / rate / 0.04), 1))
    return decibels(np.array([np.square(part).mean() for part in parts]))


def level_right(call: ToolCall, outcome: ToolResult) -> Reading:
    """Without its stem, only the whole can be measured, which one source moves by less than its own gain."""
    old, new = _edited(call, outcome)
    change = level(new) - level(old)
    wanted = call.step.amount or 0
    if outcome.stem and (stem := outcome.taken) is not None:
        added = np.vdot(new_sound(outcome).bed - call.clip.sound.bed, stem) / np.vdot(stem, stem)
        change = float(decibels(np.square(1 + added)))
    elif call.step.target:
        return at_least(change * np.sign(wanted), abs(wanted) / 10, f"the whole moved by {change:+.1f} dB")
    return at_most(abs(change - wanted), 1, f"it moved by {change:+.1f} dB, {abs(change - wanted):.1f} off")


def silent(call: ToolCall, outcome: ToolResult) -> Reading:
    left = float(np.median(_short_levels(_edited(call, outcome)[1], call.clip.sound.rate)))
    return at_least(-left, 70, f"it is {-left:.0f} dB under full scale")


def noise_lower(call: ToolCall, outcome: ToolResult) -> Reading:
    old, new = (
        np.percentile(_short_levels(part, call.clip.sound.rate), 15) for part in _edited(call, outcome)
    )
    return at_least(old - new, 10, f"the pauses fell by {old - new:.1f} dB")


def foreground_kept(call: ToolCall, outcome: ToolResult) -> Reading:
    old, new = (_short_levels(part, call.clip.sound.rate) for part in _edited(call, outcome))
    loud = old >= np.percentile(old, 85)
    loss = float(np.mean(old[loud] - new[loud]))
    return at_most(loss, 4, f"the loudest moments fell by {loss:.1f} dB")


def source_gone(call: ToolCall, outcome: ToolResult) -> Reading:
    assert outcome.taken is not None
    sound = call.clip.sound
    name = str(call.step.target)
    after = new_sound(outcome).bed
    if not outcome.stem and is_a(name, PEOPLE, VOICES):
        return speech_gone(call, outcome)
    if not (outcome.stem or is_noise(name)):
        # The model would name the last traces too, however faint.
        left = sound.for_models(during(after, outcome.spans, sound.rate))
        is_audible = level(left) > level(during(sound.bed, outcome.spans, sound.rate)) - 20
        if is_audible and (heard := sounds_like(call, left, name))[0]:
            return False, 0.5, f"it is still heard: {heard[2]}"
    if not outcome.stem and is_a(name, HUMMERS, HUMS):
        return noise_lower(call, outcome)
    gone = sound_gone(*map(sound.for_models, (sound.bed, after, outcome.taken)))
    return at_least(
        gone, 0.8, f"{'the stem' if outcome.stem else 'what was taken for it'} is gone to {gone:.2f}"
    )


def sound_heard(call: ToolCall, outcome: ToolResult) -> Reading:
    sound = new_sound(outcome)
    without, whole = map(sound.for_models, (sound.mixed - sound.layers[call.step.id], sound.mixed))
    count = len(whole) // SAMPLES_PER_FRAME
    start = min(to_frame(outcome.spans[0].start), count - 1)
    window = start, int(np.clip(to_frame(outcome.spans[-1].end), start + 1, count))
    response = sound_change(without, whole, window=window, ask="add").response
    return at_least(response, 0.5, f"its response is {response:.2f}")


def sound_named(call: ToolCall, outcome: ToolResult) -> Reading:
    if outcome.file:
        return True, 1.0, f"its file is named {outcome.file!r}"
    sound = new_sound(outcome)
    name = str(call.step.new)
    layer = sound.for_models(during(sound.layers[call.step.id], outcome.spans, sound.rate))
    return sounds_like(call, layer, name)


def sound_fades(call: ToolCall, outcome: ToolResult) -> Reading:
    old, new = (
        np.array_split(part, 6)[:: 1 if call.step.new == "in" else -1] for part in _edited(call, outcome)
    )
    quiet, loud = (level(new[end]) - level(old[end]) for end in (0, -1))
    return at_least(
        loud - quiet, 6 if call.step.target else 10, f"its gain runs from {quiet:+.0f} dB to {loud:+.0f}"
    )


def filter_heard(call: ToolCall, outcome: ToolResult) -> Reading:
    name = str(call.step.new)
    edited = _edited(call, outcome)
    if name == "normalised":
        peak = float(np.abs(edited[1]).max())
        return at_most(abs(peak - PEAK), 0.05, f"its peak is {peak:.2f}, {abs(peak - PEAK):.2f} off")
    old, new = map(call.clip.sound.for_models, edited)
    if name in FILTER_BANDS:
        (low, high), sign = FILTER_BANDS[name]
        (hertz, before), (_, after) = (
            welch(part, SAMPLE_RATE, nperseg=min(len(part), 512)) for part in (old, new)
        )
        inside = (low <= hertz) & (hertz < high)
        moved = decibels(1e6 * after) - decibels(1e6 * before)
        tilt = sign * float(moved[inside].mean() - moved[~inside].mean())
        return at_least(
            tilt,
            3,
            f"from {low} to {high} Hz it {'rose' if sign > 0 else 'fell'} by {tilt:.0f} dB beside the rest",
        )
    # What was added to the source must be like it at some delay, and come after it.
    added = new - old * (new @ old) / max(old @ old, 1e-12)
    later, earlier = (
        np.square(correlate(a, b)[len(old) + SAMPLE_RATE // 50 :]).sum()
        for a, b in ((added, old), (old, added))
    )
    strength = level(added) - level(old)
    if later <= earlier:
        return None, 0.5, "what was added cannot be told to follow the sound, which is too steady"
    return at_least(
        strength + 20, 5, f"what follows the sound is {strength + 20:.0f} dB above being lost under it"
    )
