"""An output's sound beside its source's: its delay, and what of it stayed or went.

A cell of the spectrogram belongs to the target or to the rest where one of them has most of its power.
"""

from dataclasses import dataclass

import numpy as np

from reasonav.media.align import find_lag
from reasonav.media.audio import Samples, decibels
from reasonav.media.timeline import SAMPLES_PER_FRAME
from reasonav.metrics.change import Frames, window_flags
from reasonav.metrics.constants import ALIGNMENT, SOUND
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.scales import Flags, Floats, falloff, ramp, share
from reasonav.metrics.spectrogram import (
    detail_likeness,
    equaliser,
    level_delay,
    loudness,
    median,
    noise_floor,
    power,
    presence,
    spectra,
)

MOST_DELAY = 2400


def validate(*sounds: Samples) -> None:
    for sound in sounds:
        if sound.ndim != 1 or len(sound) < SAMPLES_PER_FRAME or not np.isfinite(sound).all():
            raise ValueError("a sound must be one channel of finite samples, at least 40 ms long")


def fitted(samples: Samples, length: int, delay: int = 0) -> Samples:
    """`length` samples from `delay` on, silent where the sound does not reach."""
    part = np.pad(samples, (max(-delay, 0), 0))[max(delay, 0) :][:length].astype(np.float32, copy=False)
    return np.pad(part, (0, length - len(part)))


def sound_delay(source: Samples, output: Samples, target: Samples | None = None) -> int:
    """By how many samples the output is late, up to 150 ms either way.

    The waveform of all but the `target` suggests one delay, and the levels another, as a vocoder keeps no
    waveform. One is believed only if the spectrograms then agree, and better than without it.

    Args:
        source: 16 kHz mono.
        output: the same.
        target: the stem of the source that was to change.

    Returns:
        Samples at 16 kHz; negative if the output is early.

    Examples:
        >>> noise = np.random.default_rng(0).normal(0, 0.1, 32000)
        >>> round(sound_delay(noise, np.roll(noise, 160)))
        160
    """
    validate(source, output)
    length = len(source) // SAMPLES_PER_FRAME * SAMPLES_PER_FRAME
    rest = source if target is None or is_silent(source - target) else source - target
    ours = spectra(fitted(source, length))
    given = fitted(output, length)
    by_waveform = -int(find_lag(given, rest[:length], MOST_DELAY))
    laid = fitted(output, length, by_waveform)
    if (
        share(abs(laid @ rest[:length]), np.linalg.norm(laid) * np.linalg.norm(rest))
        < ALIGNMENT.delay_waveform
    ):
        by_waveform = 0
    by_level = level_delay(ours, spectra(given), MOST_DELAY)
    if not by_waveform and abs(by_level) < 80:
        return 0
    before = power(ours)

    def fit(delay: int) -> float:
        after = power(spectra(fitted(output, length, delay)))
        alike, weights = detail_likeness(before, after, np.ones_like(before))
        return float(np.average(alike, weights=weights))

    # The levels give no exact delay, so they must do clearly better than the waveform.
    handicaps = {by_level: ALIGNMENT.delay_lead, by_waveform: 0, 0: 0}
    fits = {delay: fit(delay) - handicap for delay, handicap in handicaps.items()}
    best = max(fits, key=lambda delay: (fits[delay], -abs(delay)))
    return best if fits[best] >= ALIGNMENT.delay_likeness else 0


def detail_kept(before: Floats, after: Floats, among: Flags | Floats) -> float:
    alike, weights = detail_likeness(before, after, among)
    return float(np.average(ramp(alike, *SOUND.likeness), weights=weights))


def sound_kept(source: Samples, output: Samples, *, window: Frames | None = None) -> float:
    """How far the output is the same sound as its source, apart from gain, equalisation and 150 ms of delay.

    Args:
        source: 16 kHz mono.
        output: the same.
        window: frames of 640 samples to ignore.

    Returns:
        1 for the same sound, also through a vocoder, and 0 for another. Only silence keeps silence.

    Examples:
        >>> noise = np.random.default_rng(0).normal(0, 0.1, (2, 32000))
        >>> sound_kept(noise[0], noise[0] / 2), round(sound_kept(noise[0], noise[1]), 1)
        (1.0, 0.0)
    """
    count = len(source) // SAMPLES_PER_FRAME
    length = count * SAMPLES_PER_FRAME
    delay = sound_delay(source, output)
    ours = spectra(fitted(source, length))
    theirs = spectra(fitted(output, length, delay))
    before = power(ours)
    if is_silent(source):
        return 1 - float(ramp(np.log10(power(theirs).sum(axis=1).mean() + 1e-12), -6, -4))
    among = np.broadcast_to(~window_flags(window, count, slack=1)[:, None] if window else True, before.shape)
    after = power(theirs) / 10 ** (equaliser(ours, theirs, among, ~among) / 10)
    beneath = presence(theirs, ours, among * loudness(before, noise_floor(before, before)))
    return max(detail_kept(before, after, among), float(ramp(beneath, *SOUND.beneath)))


def sound_fits(source: Samples, output: Samples) -> float:
    """How far two sounds are of one kind, in their level, their tone and how much their loudness varies."""
    before, after = (power(spectra(sound)) for sound in (source, output))
    if is_silent(output):
        return 0.0
    tone = decibels(after.mean(axis=0) + after.mean() * 1e-4) - decibels(
        before.mean(axis=0) + before.mean() * 1e-4
    )
    varying = [
        decibels(cells.sum(axis=1) + cells.sum(axis=1).mean() * 1e-3).std() + 1 for cells in (before, after)
    ]
    level = decibels(after.sum()) - decibels(before.sum())
    return (
        falloff(tone.std(), SOUND.half_tone_db)
        * min(varying)
        / max(varying)
        * falloff(level, SOUND.half_gain_db)
    )


def sound_gone(source: Samples, output: Samples, target: Samples) -> float:
    """How far a stem has left the output. Only cells in which it has most of the power can tell.

    Args:
        source: 16 kHz mono.
        output: 16 kHz mono, on the same clock.
        target: the stem of the source that was to go.

    Returns:
        From 0 to 1, which is 20 dB down or under the rest.

    Examples:
        >>> rest, tone = np.random.default_rng(0).normal(0, 0.01, 32000), 0.3 * np.sin(np.arange(32000) * 0.4)
        >>> round(sound_gone(rest + tone, rest, tone), 2), sound_gone(rest + tone, rest + tone, tone)
        (1.0, 0.0)
    """
    validate(source, output, target)
    length = len(source) // SAMPLES_PER_FRAME * SAMPLES_PER_FRAME
    mix, out, own = (spectra(fitted(sound, length)) for sound in (source, output, target))
    before = power(mix)
    rest = power(mix - own)
    everywhere = np.ones(length // SAMPLES_PER_FRAME, bool)
    roles = roles_of(power(own), rest, everywhere, ~everywhere)
    weights = loudness(before, noise_floor(before, before))
    moved = decibels(power(out)) - decibels(before)
    gain = median(moved.ravel(), (weights * roles.others).ravel())
    possible = (decibels(before) - decibels(rest)).clip(1, 20)
    gone = (weights * ((gain - moved) / possible).clip(0, 1)).sum(where=roles.target)
    return float(ramp(share(gone, weights.sum(where=roles.target)), *SOUND.gone))


@dataclass(frozen=True)
class Roles:
    """The cells of the window that are the target's and the rest's, and the cells outside it."""

    target: Flags
    others: Flags
    outside: Flags
    separable: bool

    @property
    def known(self) -> Flags:
        """Those that are known to have to stay."""
        return self.others | self.outside


def roles_of(own: Floats, rest: Floats, inside: Flags, outside: Flags, all_stays: bool = True) -> Roles:
    """With `all_stays`, a sound that has no target is all of the rest."""
    inside, outside = (np.broadcast_to(flags[:, None], own.shape) for flags in (inside, outside))
    part = own / np.maximum(own + rest, 1e-12)
    if part.max() > 0:
        target = inside & (part >= min(SOUND.target_share, SOUND.best_share * part.max()))
        return Roles(target, inside & (part <= 1 - SOUND.rest_share), outside, separable=True)
    return Roles(inside, inside & all_stays, outside, separable=False)
