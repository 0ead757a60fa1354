"""What an edit left of the sound that was to go, and what it brought that nobody asked for."""

import cv2
import numpy as np

from reasonav.media.audio import Samples, decibels, frame_power
from reasonav.media.timeline import SAMPLES_PER_FRAME
from reasonav.metrics.constants import LEFTOVERS
from reasonav.metrics.scales import Floats, falloff, ramp, share
from reasonav.metrics.spectrogram import loudness, noise_floor, power, spectra

_MOMENT_FRAMES = 7


def _waveform(old: Samples, output: Samples, above_background: bool) -> tuple[Floats, Floats]:
    """Around each frame: the factor at which `old` is in the output, and its loudness there."""
    ours, theirs = spectra(old), spectra(output)
    before, after = power(ours), power(theirs)
    quieter = min(np.sqrt(share(after.sum(), before.sum())), 1)
    weights = loudness(before, noise_floor(before, before))
    if above_background:  # what a filter has taken away says nothing of the rest
        weights *= after > before * quieter**2 / 100
        weights *= before > LEFTOVERS.above_background * np.percentile(before, 20, axis=0)
    clear = weights / (after + before + 1e-20)
    found, whole, loud = (
        cv2.blur(cells.sum(axis=1), (1, _MOMENT_FRAMES)).ravel()
        for cells in (power(theirs, ours) * clear, before * clear, weights)
    )
    return np.abs(found) / (whole * quieter + 1e-12), loud


def voice_left(voice: Samples, output: Samples) -> float:
    """How surely the old voice, as it was, is still heard all along, as under a new one or a hum."""
    factors, loud = _waveform(voice, output, above_background=True)
    return float(ramp(share(ramp(factors, *LEFTOVERS.voice) @ loud, loud.sum()), *LEFTOVERS.all_along))


def nothing_went(source: Samples, output: Samples) -> float:
    """How surely all of the source is still there at every moment, beneath whatever was added."""
    factors, loud = _waveform(source, output, above_background=False)
    audible = loud >= loud.max() / 4
    return float(ramp(factors[audible].min(), *LEFTOVERS.whole))


def speech_is_clean(source: Samples, output: Samples) -> float:
    """1, less any new noise behind the speech, heard in each band's quiet moments, and less any clipping."""

    def background(sound: Samples) -> float:
        cells = power(spectra(sound[: len(sound) // SAMPLES_PER_FRAME * SAMPLES_PER_FRAME]))
        quiet = np.percentile(cells, 10, axis=0).sum()
        loud = np.percentile(cells.sum(axis=1), 95)
        return float(max(decibels(quiet) - decibels(loud), -LEFTOVERS.unheard_db))

    def clipped(sound: Samples) -> float:
        return float(np.mean(np.abs(sound) > LEFTOVERS.near_peak * np.abs(sound).max()))

    if len(output) < SAMPLES_PER_FRAME:
        return 0.0
    noisier = ramp(background(output) - background(source), *LEFTOVERS.background_db)
    return float((1 - noisier) * (1 - ramp(clipped(output) - clipped(source), *LEFTOVERS.clipped)))


def not_drowned(source: Samples, output: Samples) -> float:
    """Whether an added sound leaves the source audible. Beside near silence, any level will do."""
    before, after = (decibels(np.percentile(frame_power(sound), 95)) for sound in (source, output))
    beyond = after - max(before, LEFTOVERS.usual_db) - LEFTOVERS.louder_db
    return falloff(max(beyond, 0), LEFTOVERS.louder_db / 2)
