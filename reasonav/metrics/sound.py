"""Which sound changed and when, beyond gain, equalisation and resynthesis.

A cell of the spectrogram belongs to the target or to the rest where one of them has most of its power.
"""

from dataclasses import dataclass, replace
from math import prod
from typing import Literal

import numpy as np

from reasonav.media.align import find_lag
from reasonav.media.audio import Samples, decibels
from reasonav.media.timeline import SAMPLES_PER_FRAME
from reasonav.metrics.change import Change, Frames, length_kept, window_flags
from reasonav.metrics.reasoning import is_silent
from reasonav.metrics.scales import Flags, Floats, beyond, falloff, ramp, share
from reasonav.metrics.spectrogram import (
    Levels,
    detail_likeness,
    equaliser,
    level_delay,
    loudness,
    median,
    noise_floor,
    only_scaled,
    power,
    presence,
    spectra,
)

Ask = Literal["change", "add", "remove", "filter", "keep"]

MOST_DELAY = 2400
_TARGET_SHARE, _REST_SHARE = 0.7, 0.8
# The shares of loudness that must change for no response, and for a full one.
_OF_TARGET, _OF_WINDOW, _OF_MOMENT = (0.08, 0.4), (0.05, 0.2), (0.1, 0.5)
_MOMENT_FRAMES = 8
# Where nothing else moves, this part of a moment's shares is enough; with this much noise, all is needed.
_IF_EXACT, _NOISY = 0.3, 0.04
# The shares of all else that may change for full preservation, and for none.
_DAMAGE = (0.06, 0.5)
# The likeness of detail of two unrelated sounds, and of a sound and its resynthesis.
_LIKENESS = (0.1, 0.5)
_HALF_KEPT_DB = 20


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
    waveform. One is believed only if the spectrograms then agree better.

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
    ours, given = spectra(fitted(source, length)), fitted(output, length)
    by_waveform = -int(find_lag(given, rest[:length], MOST_DELAY))
    by_level = level_delay(ours, spectra(given), MOST_DELAY)
    if not by_waveform and abs(by_level) < 80:
        return 0
    before = power(ours)

    def fit(delay: int) -> float:
        after = power(spectra(fitted(output, length, delay)))
        alike, weights = detail_likeness(before, after, np.ones_like(before))
        return float(np.average(alike, weights=weights))

    # The levels give no exact delay, so they must do clearly better than the waveform.
    handicaps = {by_level: 0.03, by_waveform: 0.0, 0: 0.0}
    return max(handicaps, key=lambda delay: (fit(delay) - handicaps[delay], -abs(delay)))


def _detail_kept(before: Floats, after: Floats, among: Flags | Floats) -> float:
    alike, weights = detail_likeness(before, after, among)
    return float(np.average(ramp(alike, *_LIKENESS), weights=weights))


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
    length, delay = count * SAMPLES_PER_FRAME, sound_delay(source, output)
    ours, theirs = spectra(fitted(source, length)), spectra(fitted(output, length, delay))
    before = power(ours)
    if is_silent(source):
        return 1 - float(ramp(np.log10(power(theirs).sum(axis=1).mean() + 1e-12), -6, -4))
    among = np.broadcast_to(~window_flags(window, count, slack=1)[:, None] if window else True, before.shape)
    after = power(theirs) / 10 ** (equaliser(ours, theirs, among, ~among) / 10)
    beneath = presence(theirs, ours, among * loudness(before, noise_floor(before, before)))
    return max(_detail_kept(before, after, among), float(ramp(beneath, 0.3, 0.7)))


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
    before, rest, everywhere = power(mix), power(mix - own), np.ones(length // SAMPLES_PER_FRAME, bool)
    roles = _roles(power(own), rest, everywhere, ~everywhere, "remove", has_stem=True)
    weights = loudness(before, noise_floor(before, before))
    moved = decibels(power(out)) - decibels(before)
    gain = median(moved.ravel(), (weights * roles.others).ravel())
    possible = (decibels(before) - decibels(rest)).clip(1, 20)
    gone = (weights * ((gain - moved) / possible).clip(0, 1)).sum(where=roles.target)
    return float(ramp(share(gone, weights.sum(where=roles.target)), 0.2, 0.9))


@dataclass(frozen=True)
class _Roles:
    """The cells of the window that are the target's and the rest's, and the cells outside it."""

    target: Flags
    others: Flags
    outside: Flags
    separable: bool

    @property
    def known(self) -> Flags:
        """Those that are known to have to stay."""
        return self.others | self.outside


def _roles(own: Floats, rest: Floats, inside: Flags, outside: Flags, ask: Ask, has_stem: bool) -> _Roles:
    inside, outside = (np.broadcast_to(flags[:, None], own.shape) for flags in (inside, outside))
    part = own / np.maximum(own + rest, 1e-12)
    if part.max() > 0:
        target = inside & (part >= min(_TARGET_SHARE, 0.9 * part.max()))
        return _Roles(target, inside & (part <= 1 - _REST_SHARE), outside, separable=True)
    return _Roles(inside, inside & (ask == "add" or has_stem), outside, separable=False)


def sound_change(
    source: Samples,
    output: Samples,
    *,
    window: Frames | None = None,
    target: Samples | None = None,
    ask: Ask = "change",
    covers: Frames | None = None,
) -> Change:
    """Whether the target's sound changed within the window, and all else stayed.

    Args:
        source: 16 kHz mono.
        output: the same, on the same clock; `sound_delay` finds an output's delay.
        window: the frames of 640 samples that were to change; by default, all.
        target: the stem of the source that was to change, as long as the source. Without one, any sound in
            the window may be the target.
        ask: whether a sound was to `change`, or one to be added (`add`) or removed (`remove`); whether all of
            the sound was to change in level or tone (`filter`); or whether nothing was asked (`keep`).
        covers: the frames that the output reaches; by default, as many as its length gives.

    Returns:
        Its `response` and `preservation` from 0 to 1, and the frames that `changed`.

    Examples:
        >>> source = np.random.default_rng(0).normal(0, 0.02, 32000)
        >>> beep = 0.3 * np.sin(np.arange(32000) * 0.4) * (np.arange(32000) < 16000)
        >>> sound_change(source, source + beep, window=(0, 25), ask="add").response
        1.0
        >>> sound_change(source, source * 3, window=(0, 25)).response
        0.0
    """
    validate(source, output, *([] if target is None else [target]))
    count = len(source) // SAMPLES_PER_FRAME
    length = count * SAMPLES_PER_FRAME
    start, end = covers or (0, min(round(len(output) / SAMPLES_PER_FRAME), count))
    covered = (np.arange(count) >= start) & (np.arange(count) < end)
    inside, outside = window_flags(window, count) & covered, ~window_flags(window, count, slack=1) & covered
    mix, out = spectra(fitted(source, length)), spectra(fitted(output, length))
    own = np.zeros_like(mix) if target is None else spectra(fitted(target, length))
    before = power(mix)
    roles = _roles(power(own), power(mix - own), inside, outside, ask, target is not None)
    # With nothing that is known to stay, most of the sound is taken to.
    unknown = not roles.separable and (ask == "keep" or not roles.known.any())
    rest = roles.known | roles.target if unknown else roles.known

    removing = ask == "remove"
    gains = equaliser(mix, out, rest, roles.target & ~rest, removing)
    # In a band that is filtered out altogether, nothing is left to compare.
    after = np.where(gains < gains.max() - 35, before, power(out) / 10 ** (gains / 10))
    levels = Levels.compare(before, after, rest)
    bands = levels.former_weight.sum(axis=0)
    gain = share(bands @ gains**2, bands.sum()) ** 0.5
    scale = 10 ** (share(bands @ gains, bands.sum()) / 20)

    def part(moved: Floats, among: Flags | Floats, weight: Floats = levels.weight, least: float = 0) -> float:
        """Of the loudness of these cells, counted as `least` if it is less."""
        return share((weight * moved * among).sum(), max((weight * among).sum(), least))

    # A new sound may cover the rest, so long as the rest is still there beneath it. A vocoder leaves no
    # waveform to find there, so its output is judged by the part of the rest that is not covered.
    moved, bare = levels.louder + levels.quieter, rest * (1 - levels.louder)
    beneath = float(ramp(presence(out, mix - own, rest * levels.louder) / scale, 0.3, 0.7))
    uncovered = part(bare, rest, levels.former_weight)
    detail = _detail_kept(before, after, bare) * ramp(uncovered, 0.1, 0.5)
    vocoded = 1 - ramp(presence(out, mix - own, bare * levels.former_weight) / scale, 0.3, 0.7)
    spoilt = levels.quieter + levels.louder * (1 if removing else 1 - max(beneath, detail * vocoded))
    # Beside a loud target, a change in near silence is no great loss.
    least = 0.1 * float(levels.weight.sum(where=roles.target)) if roles.separable else 0.0
    # What is lost counts by how loud it was, however loud the new sound over it is.
    lost = levels.weight if removing else levels.former_weight
    beside, elsewhen = part(spoilt, roles.others, lost, least), part(moved, roles.outside, least=least)
    damage = max(beside, elsewhen)

    # Levels alone cannot tell one steady noise from another.
    same = max(detail, beneath * ramp(1 - uncovered, 0.1, 0.4))
    if unknown and ask != "keep":
        same = float(ramp(same, 0.15, 0.7))  # the edit itself is among these cells
    heard = min(share(levels.former_weight.sum(where=rest), max(2 * least, 1e-9)), 1)
    losses = {
        "beside" if beside >= elsewhen else "elsewhen": float(1 - ramp(damage, *_DAMAGE)),
        "detail": float(1 - heard * (1 - same)),
        "length": length_kept(end - start, count),
    }
    if target is None and ask == "keep":  # unseparated, only part of the window can belong to what is edited
        losses["anywhere"] = float(1 - ramp(part(moved, roles.target), 0.5, 0.9))

    # Only a sound that was to be turned up or down has been edited by that alone.
    new = 1 - only_scaled(mix, out) if ask == "change" else 1
    louder, quieter = levels.louder * new, levels.quieter * new
    edited = {"remove": quieter, "add": louder}.get(ask, louder + quieter)
    if roles.separable and ask == "change":  # a target that is only covered has not been changed
        covering = presence(out, own, roles.target * levels.louder) / scale
        edited = edited - louder * ramp(covering, 0.4, 0.8)
    shares = _OF_TARGET if roles.separable else _OF_WINDOW
    response = 0.0 if unknown else ramp(beyond(part(edited, roles.target), damage), *shares)
    if not roles.separable:
        response = max(
            response, _peak_response(replace(levels, louder=louder, quieter=quieter), inside, outside, ask)
        )
    if ask == "filter":
        response = max(response, ramp(gain, 0.5, 3))
    else:
        losses["level"] = falloff(gain, _HALF_KEPT_DB)

    loud = levels.weight.sum(axis=1)
    faint = 0.03 * np.percentile(loud, 90) + 1e-12
    changed = covered * ramp((levels.weight * moved).sum(axis=1) / np.maximum(0.15 * loud, faint), 0.7, 1.3)
    during = changed[:, None]
    aim = ramp(part(edited, roles.target * during), *shares)
    aim *= 1 - ramp(part(spoilt, roles.others * during, lost, least * changed.mean()), *_DAMAGE)
    noticeable = (levels.weight * roles.target).sum(axis=1) > np.maximum(0.3 * loud, faint)
    return Change(
        float(response), prod(losses.values()), float(aim), changed, noticeable, gain, losses, levels.moved
    )


def _peak_response(levels: Levels, inside: Flags, outside: Flags, ask: Ask) -> float:
    """The response in the window's most changed moment, which is all that a brief sound has.

    Resynthesis makes as many cells louder as quieter, so only the excess of one over the other counts.
    Without it a quiet sound stands out, and so less has to change.
    """

    def by_moment(cells: Floats) -> Floats:
        padded = np.pad(cells.sum(axis=1), (_MOMENT_FRAMES // 2, _MOMENT_FRAMES // 2 - 1))
        return np.convolve(padded, np.ones(_MOMENT_FRAMES), "valid")

    loud = by_moment(levels.weight)
    loud = np.maximum(loud, 0.3 * loud.mean() + 1e-12)

    def peaks(frames: Flags) -> tuple[float, float]:
        """Of the change that was asked for, and of change in both directions."""
        up, down = (
            by_moment(levels.weight * x * frames[:, None]) / loud for x in (levels.louder, levels.quieter)
        )
        either = np.maximum(np.abs(up - down), (up + down) / 2)
        asked = {"add": up - down, "remove": down - up}.get(ask, either)
        return asked.max(initial=0), min(up.max(), down.max())

    (found, noise), (elsewhen, _) = peaks(inside), peaks(outside)
    needed = _IF_EXACT + (1 - _IF_EXACT) * ramp(max(noise, elsewhen), 0, _NOISY)
    return float(ramp(beyond(found, elsewhen) / needed, *_OF_MOMENT))
