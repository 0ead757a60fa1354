"""Heads: a pair of impulse responses for each direction, from a SOFA file or from a spherical model."""

from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft
from scipy.signal import resample, resample_poly

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath
from reasonav.media.timeline import SAMPLE_RATE

Floats = NDArray[np.float64]

_RADIUS_METRES, SOUND_SPEED, _EAR_YAW = 0.0875, 343.0, 100
_TAPS = 128
# Beyond this from every measured direction, a head cannot place a sound.
_COVERED_DEGREES = 15
# Another listener's size, as a share; and the spread of an ear's gain, at this many frequencies.
_SIZE_SPREAD, _COLOUR_DB, _COLOURS = 0.12, 2.0, 8


@dataclass(frozen=True, eq=False)
class Head:
    """`directions` is (n, 2), yaw and pitch. `responses` is (n, 2, taps) at 16 kHz, left ear first."""

    name: str
    directions: Floats
    responses: Floats

    def toward(self, yaw: float, pitch: float) -> Floats | None:
        """The responses of the nearest direction, unless it is too far to stand for this one."""
        cosines = unit(*self.directions.T) @ unit(yaw, pitch)
        covered = cosines.max() >= np.cos(np.radians(_COVERED_DEGREES))
        return self.responses[cosines.argmax()] if covered else None

    def nearest(self, ways: Floats) -> Floats:
        """The responses of the direction nearest to each of these unit vectors, however far that is."""
        return self.responses[(ways @ unit(*self.directions.T).T).argmax(axis=1)]

    def varied(self, chance: np.random.Generator) -> "Head":
        """Another listener's: larger or smaller, and with each ear coloured in its own way.

        Stretching the responses in time scales the head and its ears alike, and so moves both the delay
        between the ears and the notches that tell front from back.
        """
        taps = round(self.responses.shape[2] * chance.uniform(1 - _SIZE_SPREAD, 1 + _SIZE_SPREAD))
        spectra = rfft(resample(self.responses.astype(np.float32), taps, axis=2))
        places = np.linspace(0, _COLOURS - 1, spectra.shape[2])
        gains = [
            np.interp(places, range(_COLOURS), ear) for ear in chance.normal(0, _COLOUR_DB, (2, _COLOURS))
        ]
        return replace(self, responses=irfft(spectra * 10 ** (np.array(gains, np.float32) / 20), taps))


def unit(yaw: Any, pitch: Any) -> Floats:
    yaw, pitch = np.radians(yaw), np.radians(pitch)
    return np.stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)], axis=-1)


def load_head(sofa: StrPath | None) -> Head:
    return spherical_head() if sofa is None else read_sofa(Path(sofa))


def spherical_head() -> Head:
    """A rigid sphere: at each ear, a delay around it and a first-order shadow (after Brown and Duda).

    The ears sit a little behind the centre, so that front and back differ. Up and down do not.
    """
    directions = np.mgrid[0:360:5, -80:81:10].reshape(2, -1).T.astype(np.float64)
    ears = unit(np.array([-_EAR_YAW, _EAR_YAW]), np.zeros(2))
    angle = np.arccos(np.clip(unit(*directions.T) @ ears.T, -1, 1))[..., None]
    crossing = _RADIUS_METRES / SOUND_SPEED
    delay = (
        crossing * np.where(angle < np.pi / 2, -np.cos(angle), angle - np.pi / 2) + _TAPS / 4 / SAMPLE_RATE
    )
    treble = 1.05 + 0.95 * np.cos(angle * 180 / 150)
    s = 2j * np.pi * np.fft.rfftfreq(_TAPS, 1 / SAMPLE_RATE)
    spectra = (2 + treble * s * crossing) / (2 + s * crossing) * np.exp(-s * delay)
    return Head("spherical model", directions, np.fft.irfft(spectra))


def read_sofa(path: Path) -> Head:
    """A SimpleFreeFieldHRIR file. SOFA's azimuth runs to the left, so it is minus the yaw."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with h5py.File(path) as file:
            responses = np.array(file["Data.IR"], float)
            places = np.array(file["SourcePosition"], float)
            rate = float(np.ravel(file["Data.SamplingRate"])[0])
            delays = np.array(file.get("Data.Delay", 0), float)
            cartesian = "cartesian" in str(file["SourcePosition"].attrs.get("Type", "")).lower()
    except (OSError, KeyError, ValueError, IndexError) as error:
        raise InputError(f"{path}: not a SOFA file of impulse responses: {error}") from error
    if responses.ndim != 3 or responses.shape[1] != 2 or places.shape != (len(responses), 3):
        raise InputError(f"{path}: Data.IR is {responses.shape}, not two ears for each SourcePosition")
    sane = np.isfinite(responses).all() and np.isfinite(places).all() and responses.any()
    if not (sane and 8000 <= rate <= 768_000 and np.all((delays >= 0) & (delays < rate / 10))):
        raise InputError(f"{path}: its responses, positions, delays or sampling rate are not usable numbers")
    if cartesian:
        x, y, z = places.T
        places = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
    if delays.any():
        length = responses.shape[2] + int(delays.max()) + 1
        turn = np.exp(-2j * np.pi * np.fft.rfftfreq(length) * delays[..., None])
        responses = np.fft.irfft(np.fft.rfft(responses, length) * turn, length)
    ratio = Fraction(SAMPLE_RATE, round(rate))
    # Without room at the ends, resampling would cut the ringing of a response that starts at once.
    padded = np.pad(responses, ((0, 0), (0, 0), (round(rate / 1000),) * 2))
    directions = np.stack([-places[:, 0] % 360, places[:, 1]], axis=1)
    return Head(path.name, directions, resample_poly(padded, ratio.numerator, ratio.denominator, axis=2))
