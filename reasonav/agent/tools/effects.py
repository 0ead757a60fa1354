"""Fades, and filters on the sound."""

from dataclasses import replace

import cv2
import numpy as np
from scipy.signal import butter, fftconvolve, sosfiltfilt

from reasonav.agent.clip import Span
from reasonav.agent.tools.call import ToolCall, ToolResult
from reasonav.agent.tools.framing import repainted
from reasonav.agent.tools.sounds import reworked
from reasonav.media.audio import Samples

# The frequencies that each filter raises or, with -1, lowers.
FILTER_BANDS = {
    "muffled": ((1000, 8000), -1),
    "telephone": ((300, 3400), 1),
    "more bass": ((0, 200), 1),
    "less bass": ((0, 200), -1),
    "more treble": ((3000, 8000), 1),
    "less treble": ((3000, 8000), -1),
}
FILTERS = ("echo", "reverb", "normalised", *FILTER_BANDS)
_FADE_SECONDS, _SHELF_DB, PEAK = 1.0, 9, 0.9
_ECHO_SECONDS, _ECHO_GAIN, _REVERB_SECONDS = 0.25, 0.45, 1.5


def _fading(call: ToolCall) -> Span:
    """The step's stretch. One that has none takes the first or the last second."""
    span = call.span
    step = call.step
    length = min(step.amount or _FADE_SECONDS, span.seconds)
    if step.new == "in":
        return span if step.end else Span(span.start, span.start + length)
    return span if step.start is not None or step.event else Span(span.end - length, span.end)


def _gains(call: ToolCall, times: np.ndarray) -> np.ndarray:
    """Before a fade in and after a fade out, nothing is left."""
    span = _fading(call)
    return np.interp(times, (span.start, span.end), (0, 1) if call.step.new == "in" else (1, 0))


def fade_sound(call: ToolCall) -> ToolResult:
    sound = call.clip.sound
    gains = _gains(call, np.arange(len(sound.bed)) / sound.rate).astype(np.float32)[:, None]
    return replace(reworked(call.over_whole_clip(), lambda samples: samples * gains), spans=(_fading(call),))


def fade_picture(call: ToolCall) -> ToolResult:
    picture = call.clip.picture
    first = 1 if call.step.new == "out" else 0  # so that the last picture is black
    gains = _gains(call, (first + np.arange(picture.length)) / float(picture.rate))
    faded = repainted(
        call.over_whole_clip(), lambda index, frame: cv2.convertScaleAbs(frame, alpha=gains[index])
    )
    return replace(faded, spans=(_fading(call),))


def filter_sound(call: ToolCall) -> ToolResult:
    sound = call.clip.sound
    name = str(call.step.new)
    if name == "normalised":
        factor = np.float32(PEAK / max(np.abs(sound.mixed).max(), 1e-4))
        return reworked(call, lambda samples: samples * factor)
    apply = _shaped if name in FILTER_BANDS else _echoed
    return reworked(
        call, lambda samples: apply(samples, name, sound.rate, call.tuning.strength).astype(np.float32)
    )


def _shaped(samples: Samples, name: str, rate: int, strength: float) -> np.ndarray:
    (low, high), sign = FILTER_BANDS[name]

    def below(hertz: float) -> np.ndarray:
        return sosfiltfilt(butter(2, min(hertz, 0.45 * rate), fs=rate, output="sos"), samples, axis=0)

    if name == "telephone":
        return below(high) - below(low)
    if name == "muffled":
        return below(0.8 * low / strength)
    band = samples - below(low) if low else below(high)
    return samples + band * (10 ** (sign * _SHELF_DB * strength / 20) - 1)


def _echoed(samples: Samples, name: str, rate: int, strength: float) -> np.ndarray:
    times = np.arange(round(_REVERB_SECONDS * rate)) / rate
    if name == "echo":
        response = np.zeros(len(times))
        repeats = np.arange(1, 5)
        response[np.rint(repeats * _ECHO_SECONDS * rate).astype(int)] = _ECHO_GAIN**repeats
    else:
        response = (
            np.random.default_rng(0).normal(size=len(times))
            * 1000 ** (-times / _REVERB_SECONDS)
            * (times > 0.02)
        )
        response *= 0.6 / np.linalg.norm(response)
    return samples + strength * fftconvolve(samples, response[:, None], axes=0)[: len(samples)]
