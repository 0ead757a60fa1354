"""The change of colour that all of a clip underwent: tone, tint, matrix, range and saturation."""

import cv2
import numpy as np

from reasonav.media.video import Image
from reasonav.metrics.constants import PICTURE
from reasonav.metrics.scales import Flags, Floats

_SAMPLES = 6000
_PICTURES_AT_ONCE = 8


def _terms(colours: Image) -> Floats:
    """A polynomial of Y, U and V, which are the first axis."""
    y, u, v = (colours.astype(np.float32) - 128) / np.float32(100)
    return np.stack([np.ones_like(y), y, u, v, y * y, y * u, y * v, y * y * y, u * u, u * v, v * v])


def _fit(before: Image, moved: Floats, rest: Flags) -> Floats:
    """Robust least squares, first on the rest alone.

    The target may have colours that the rest lacks. It then joins the fit as far as its change is of the
    size of the rest's, so that where the rest stayed, nothing about the target is explained away.
    """
    terms = _terms(before).astype(np.float64)
    ridge = np.diag(np.repeat(PICTURE.colour_ridge, (1, 3, 7)))
    fitted = np.zeros((3, len(terms)))
    fitted[:, 0] = np.median(moved[:, rest], axis=1)
    for step in range(7):
        predicted = fitted @ terms
        errors = np.linalg.norm(moved - predicted, axis=0)
        size = np.sqrt(np.square(predicted[:, rest]).sum(axis=0).mean())
        reach = np.where(
            rest,
            4 * np.median(errors[rest]) + 2 + (size if step < 4 else 0),
            (4 * size if step > 1 else 0) + 1e-6,
        )
        weights = np.square(np.maximum(1 - np.square(errors / reach), 0)) * np.where(
            rest, 1, PICTURE.colour_target_weight
        )
        weighted = terms * weights / max(weights.sum(), 1e-9)
        fitted = np.linalg.solve(weighted @ terms.T + ridge, weighted @ moved.T).T
    return fitted


def regraded(source: Image, output: Image, rest: Flags) -> tuple[Image, float]:
    """The source with the output's overall change of colour, and the size of that change in levels.

    Clips are indexed `[picture, plane, row, column]`; `rest` marks the cells that were to stay.
    """
    at = np.unravel_index(np.random.default_rng(0).integers(rest.size, size=_SAMPLES), rest.shape)
    before, after = (cells[at[0], :, at[1], at[2]].T for cells in (source, output))
    moved = np.subtract(after, before, dtype=np.float64)
    held = rest[at]
    if held.sum() < 50:
        return source, 0.0
    fitted = _fit(before, moved, held)
    predicted = (fitted @ _terms(before))[:, held]
    # Where most of the picture was replaced, a fit explains little, and then little is put down to colour.
    explained = np.square(moved[:, held]).sum(axis=0) - np.square(moved[:, held] - predicted).sum(axis=0)
    size = float(np.sqrt(np.minimum(explained.clip(0), np.square(predicted).sum(axis=0)).mean()))
    if np.abs(fitted @ _terms(before)).max(axis=0).mean() < PICTURE.colour_rounding:
        return source, size
    graded = np.empty_like(source)
    for start in range(0, len(source), _PICTURES_AT_ONCE):
        part = source[start : start + _PICTURES_AT_ONCE].swapaxes(0, 1)
        flat = part.reshape(3, -1)
        shifted = cv2.add(flat, fitted.astype(np.float32) @ _terms(flat), dtype=cv2.CV_8U)
        graded[start : start + _PICTURES_AT_ONCE] = shifted.reshape(part.shape).swapaxes(0, 1)
    return graded, size
