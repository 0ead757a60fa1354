"""Which sound changed and when, beyond gain, equalisation and resynthesis."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Literal

import numpy as np

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLES_PER_FRAME
from reasonav.metrics.change import Change, Frames, length_kept, window_flags
from reasonav.metrics.constants import SOUND
from reasonav.metrics.scales import Flags, Floats, beyond, falloff, ramp, share
from reasonav.metrics.sound import Roles, detail_kept, fitted, roles_of, validate
from reasonav.metrics.spectrogram import (
    Levels,
    Spectra,
    equaliser,
    loudness,
    noise_floor,
    only_scaled,
    power,
    presence,
    spectra,
)

Ask = Literal["change", "add", "remove", "filter", "keep", "silence", "respeak"]

_MOMENT_FRAMES = 8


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
            Where the target may be all that is heard, `silence` removes it and `respeak` changes its voice.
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
    start, end = covers or (0, min(round(len(output) / SAMPLES_PER_FRAME), count))
    covered = (np.arange(count) >= start) & (np.arange(count) < end)
    inside = window_flags(window, count) & covered
    outside = ~window_flags(window, count, slack=1) & covered
    mix, out = (spectra(fitted(sound, count * SAMPLES_PER_FRAME)) for sound in (source, output))
    own = np.zeros_like(mix) if target is None else spectra(fitted(target, count * SAMPLES_PER_FRAME))
    roles = roles_of(power(own), power(mix - own), inside, outside, ask == "add" or target is not None)
    pair = _Pair(mix, out, own, roles, ask)

    rest = _rest(pair, pair.rest)
    edit = _edit(pair)
    losses = _losses(pair, rest, has_stem=target is not None) | {"length": length_kept(end - start, count)}
    changed, noticeable = _frames(pair)
    return Change(
        response=_response(pair, edit, rest, inside, outside),
        preservation=prod(losses.values()),
        aim=_aim(pair, edit, rest, covered * changed),
        changed=covered * changed,
        noticeable=noticeable,
        global_change=pair.gain,
        losses=losses,
        cells=pair.levels.moved,
    )


class _Pair:
    """Source and output as cells, with the output's overall change of level and tone taken out."""

    def __init__(self, mix: Spectra, out: Spectra, own: Spectra, roles: Roles, ask: Ask) -> None:
        self.mix = mix
        self.out = out
        self.own = own
        self.roles = roles
        self.ask = ask
        self.removing = ask in ("remove", "silence")
        # If nothing is known to stay, assume that most of the sound does.
        self.unknown = not roles.separable and (ask == "keep" or not roles.known.any())
        self.rest = roles.known | roles.target if self.unknown else roles.known
        gains = equaliser(mix, out, self.rest, roles.target & ~self.rest, self.removing)
        self.before = power(mix)
        filtered_out = gains < gains.max() - SOUND.filtered_out_db
        self.after = np.where(filtered_out, self.before, power(out) / 10 ** (gains / 10))
        self.levels = Levels.compare(self.before, self.after, self.rest)
        bands = self.levels.former_weight.sum(axis=0)
        self.gain: float = share(bands @ gains**2, bands.sum()) ** 0.5
        self._scale = 10 ** (share(bands @ gains, bands.sum()) / 20)
        self.moved = self.levels.louder + self.levels.quieter
        # What is lost counts by how loud it was, however loud the new sound over it is.
        self.lost = self.levels.weight if self.removing else self.levels.former_weight

    @cached_property
    def least(self) -> float:
        """A floor for the rest's loudness, as near silence beside a loud target matters little."""
        target = self.levels.weight.sum(where=self.roles.target)
        return float(SOUND.least_rest * target) if self.roles.separable else 0

    @property
    def needed(self) -> list[float]:
        return list(SOUND.of_target if self.roles.separable else SOUND.of_window)

    def part(
        self, moved: Floats, among: Flags | Floats, weight: Floats | None = None, least: float = 0
    ) -> float:
        """The `moved` share of these cells' loudness. That loudness counts as at least `least`."""
        weight = self.levels.weight if weight is None else weight
        return share((weight * moved * among).sum(), max((weight * among).sum(), least))

    def heard(self, among: Flags) -> float:
        """How far these cells are loud enough to matter beside the target."""
        return min(share(self.levels.former_weight.sum(where=among), max(2 * self.least, 1e-9)), 1)

    def presence(self, sound: Spectra, among: Floats) -> float:
        """The factor at which its waveform is in these cells of the output."""
        return float(presence(self.out, sound, among) / self._scale)


@dataclass(frozen=True)
class _Rest:
    """Damage to the rest: the `spoilt` cells, and their share in (`beside`) and outside the window."""

    spoilt: Floats
    beside: float
    elsewhen: float
    same: float

    @property
    def damage(self) -> float:
        return max(self.beside, self.elsewhen)


def _rest(pair: _Pair, among: Flags) -> _Rest:
    """A new sound may cover the rest, so long as the rest is still there beneath it.

    A vocoder leaves no waveform to find there, so its output is judged by the part that is not covered.
    """
    levels = pair.levels
    others = pair.mix - pair.own
    bare = among * (1 - pair.levels.louder)
    beneath = ramp(pair.presence(others, among * levels.louder), *SOUND.beneath)
    uncovered = pair.part(bare, among, levels.former_weight)
    detail = detail_kept(pair.before, pair.after, bare) * ramp(uncovered, *SOUND.uncovered)
    vocoded = 1 - ramp(pair.presence(others, bare * levels.former_weight), *SOUND.beneath)
    spoilt = levels.quieter + levels.louder * (1 if pair.removing else 1 - max(beneath, detail * vocoded))
    return _Rest(
        spoilt,
        beside=pair.part(spoilt, pair.roles.others, pair.lost, pair.least),
        elsewhen=pair.part(pair.moved, pair.roles.outside, least=pair.least),
        # Levels alone cannot tell one steady noise from another.
        same=max(detail, beneath * ramp(1 - uncovered, *SOUND.uncovered)),
    )


def _losses(pair: _Pair, rest: _Rest, has_stem: bool) -> dict[str, float]:
    same = _same_unseparated(pair, rest) if pair.unknown else rest.same
    losses = {
        _place_of_damage(pair, rest): 1 - ramp(rest.damage, *SOUND.damage),
        "detail": 1 - pair.heard(pair.rest) * (1 - same),
    }
    if not has_stem and pair.ask == "keep":  # only part of the window can belong to what is edited
        losses["anywhere"] = 1 - ramp(pair.part(pair.moved, pair.roles.target), *SOUND.kept_change)
    if pair.ask != "filter":
        losses["level"] = falloff(pair.gain, SOUND.half_gain_db)
    return {name: float(factor) for name, factor in losses.items()}


def _place_of_damage(pair: _Pair, rest: _Rest) -> str:
    """Losing a loud sound upsets the matching of levels, and then what was left alone seems to have changed.

    So the damage is said to be outside the window only if it is there before the levels are matched, too.
    """
    if rest.elsewhen <= rest.beside:
        return "beside"
    unmatched = Levels.compare(pair.before, power(pair.out), pair.rest)
    outside = pair.part(unmatched.louder + unmatched.quieter, pair.roles.outside, least=pair.least)
    return "elsewhen" if outside > rest.beside else "beside"


def _same_unseparated(pair: _Pair, rest: _Rest) -> float:
    """How far the sound is the source's, where the edit itself is among its cells."""
    same = rest.same if pair.ask == "keep" else ramp(rest.same, *SOUND.edited_likeness)
    if pair.ask == "silence":  # anything may be removed, but nothing added
        left = loudness(pair.after, noise_floor(pair.before, pair.after))
        new = left * (1 - only_scaled(pair.mix, pair.out))
        return float(max(same, 1 - ramp(share(new.sum(), pair.levels.weight.sum()), *SOUND.damage)))
    if pair.ask == "respeak":
        before, after = (cells.sum(axis=1) ** SOUND.loudness_power for cells in (pair.before, pair.after))
        before = before - before.mean()
        after = after - after.mean()
        alike = share(before @ after, np.linalg.norm(before) * np.linalg.norm(after))
        return float(max(same, ramp(alike, *SOUND.same_timing)))
    return float(same)


@dataclass(frozen=True)
class _Edit:
    """How surely each cell is a new sound that is `louder` or `quieter`, and is changed as `asked`."""

    louder: Floats
    quieter: Floats
    asked: Floats


def _edit(pair: _Pair) -> _Edit:
    # Only a sound that was to be turned up or down has been edited by that alone.
    new = 1 - only_scaled(pair.mix, pair.out) if pair.ask == "change" else 1
    louder, quieter = pair.levels.louder * new, pair.levels.quieter * new
    asked = quieter if pair.removing else louder if pair.ask == "add" else louder + quieter
    if pair.roles.separable and pair.ask == "change":  # a target that is only covered has not been changed
        covered = pair.presence(pair.own, pair.roles.target * pair.levels.louder)
        asked = asked - louder * ramp(covered, *SOUND.beneath)
    return _Edit(louder, quieter, asked)


def _response(pair: _Pair, edit: _Edit, rest: _Rest, inside: Flags, outside: Flags) -> float:
    overall = ramp(beyond(pair.part(edit.asked, pair.roles.target), rest.damage), *pair.needed)
    return float(
        max(
            0 if pair.unknown and pair.ask != "silence" else overall,
            0 if pair.roles.separable else _peak_response(pair, edit, inside, outside),
            ramp(pair.gain, *SOUND.of_gain_db) if pair.ask == "filter" else 0,
        )
    )


def _peak_response(pair: _Pair, edit: _Edit, inside: Flags, outside: Flags) -> float:
    """The response in the window's most changed moment, which is all that a brief sound has.

    Resynthesis makes as many cells louder as quieter, so only the excess of one over the other counts.
    Without it a quiet sound stands out, and so less has to change.
    """

    def by_moment(cells: Floats) -> Floats:
        padded = np.pad(cells.sum(axis=1), (_MOMENT_FRAMES // 2, _MOMENT_FRAMES // 2 - 1))
        return np.convolve(padded, np.ones(_MOMENT_FRAMES), "valid")

    weight = pair.levels.weight
    loud = np.maximum(by_moment(weight), SOUND.quiet_moment * by_moment(weight).mean() + 1e-12)

    def peaks(frames: Flags) -> tuple[float, float]:
        """Of the change that was asked for, and of change in both directions."""
        up, down = (by_moment(weight * x * frames[:, None]) / loud for x in (edit.louder, edit.quieter))
        either = np.maximum(np.abs(up - down), (up + down) / 2)
        asked = down - up if pair.removing else up - down if pair.ask == "add" else either
        return asked.max(initial=0), min(up.max(), down.max())

    found, noise = peaks(inside)
    elsewhen, _ = peaks(outside)
    needed = np.interp(max(noise, elsewhen), (0, SOUND.noisy_moment), (SOUND.exact_moment, 1))
    return float(ramp(beyond(found, elsewhen) / needed, *SOUND.of_moment))


def _frames(pair: _Pair) -> tuple[Floats, Flags]:
    """How surely each frame changed, and whether a change of the target could be noticed in it."""
    weight = pair.levels.weight
    loud = weight.sum(axis=1)
    loud = np.maximum(loud, SOUND.faint_frame * np.percentile(loud, 90) + 1e-12)
    changed = ramp((weight * pair.moved).sum(axis=1) / loud, *SOUND.frame_change)
    return changed, (weight * pair.roles.target).sum(axis=1) > SOUND.noticeable * loud


def _aim(pair: _Pair, edit: _Edit, rest: _Rest, changed: Floats) -> float:
    """How far, in the frames that `changed`, the target did and the rest did not."""
    hit = pair.part(edit.asked, pair.roles.target * changed[:, None])
    missed = pair.part(
        rest.spoilt, pair.roles.others * changed[:, None], pair.lost, pair.least * changed.mean()
    )
    # A shift of pitch leaves a steady rest at its levels, and only its detail shows that it changed too.
    others = pair.roles.others & (changed > 0)[:, None]
    altered = pair.heard(others) * (1 - _rest(pair, others).same) if pair.roles.separable else 0
    return float(ramp(hit, *pair.needed) * (1 - ramp(missed, *SOUND.damage)) * (1 - altered))
