"""What an output shows and keeps, from a model's embeddings of it and of its source. All are unit vectors."""

from typing import Literal

import cv2
import numpy as np

from reasonav.metrics.constants import CONTENT
from reasonav.metrics.scales import Flags, Floats, ramp

Stays = Literal["all", "most", "foreground", "layout", "contents"]


def content_match(
    source: Floats,
    output: Floats,
    wanted: Floats,
    *,
    gone: bool = False,
    decoys: Floats | None = None,
    scale: float = CONTENT.text_scale,
) -> float:
    """How much more like `wanted` the output is than its source or, with `gone`, how much less.

    Args:
        source: embeddings, indexed `[..., moment, dimension]`. Leading axes are views, such as crops, and are
            averaged. Each moment is scored alone.
        output: the same.
        wanted: the embedding of a text or of a reference image.
        gone: whether it was to go.
        decoys: embeddings of spoilt outputs, such as flat paint or blur. Spoiling a picture brings it closer
            to every text, so their mean gain is deducted, and so is one that stands out.
        scale: the gain in cosine that scores about 0.6. The default suits SigLIP 2's texts.

    Returns:
        From 0 to 1.

    Examples:
        >>> dog, cat = np.eye(2)[:, None]
        >>> round(content_match(dog, cat, cat[0]), 2), content_match(dog, dog, cat[0])
        (1.0, 0.0)
    """
    moved = (output - source).reshape(-1, *source.shape[-2:]).mean(axis=0)
    gain = moved @ (-wanted if gone else wanted) / scale
    if decoys is not None:
        spoilt = moved @ decoys.T / CONTENT.text_scale
        usual = spoilt.mean(axis=1)
        gain = (
            gain
            - np.maximum(spoilt.max(axis=1) - usual - CONTENT.decoy_lead, 0)
            - (0 if gone else np.maximum(usual, 0))
        )
    return float(np.mean(1 - np.exp(-np.maximum(gain - CONTENT.redrawing_gain, 0))))


def beats_near_misses(source: Floats, output: Floats, wanted: Floats, misses: Floats) -> float:
    """Whether the output gained as much likeness to `wanted` as to any of the `misses`. All are texts."""
    moved = (output - source).reshape(-1, len(wanted)).mean(axis=0)
    return float(ramp((moved @ wanted - (misses @ moved).max()) / CONTENT.text_scale, *CONTENT.near_miss))


def laid_over(source: Floats, output: Floats, descriptions: Floats, plain: Floats) -> float:
    """How surely, in any view, the output has come nearer to these texts than to the `plain` ones."""
    gains = (
        (output - source).mean(axis=-2)
        @ (descriptions.mean(axis=0) - plain.mean(axis=0))
        / CONTENT.text_scale
    )
    return float(ramp(gains.max(), *CONTENT.laid_over))


def patch_likeness(source: Floats, output: Floats, reach: int | None = 1) -> Floats:
    """The cosine of each of the output's patches and the source's most like it, within `reach` patches.

    Patches are indexed `[moment, row, column, dimension]`. With no `reach`, the match may be anywhere.
    """
    moments, rows, columns, _ = source.shape
    cosines = output.reshape(moments, rows * columns, -1) @ source.reshape(moments, rows * columns, -1).mT
    if reach is not None:
        places = np.indices((rows, columns)).reshape(2, -1)
        cosines = np.where(np.abs(places[:, :, None] - places[:, None]).max(axis=0) <= reach, cosines, -1)
    return cosines.max(axis=2).reshape(moments, rows, columns)


def scene_kept(source: Floats, output: Floats, *, stays: Stays = "all", target: Flags | None = None) -> float:
    """How far the output is the same scene as its source, though redrawn. The cosines suit DINOv2.

    Args:
        source: patch embeddings, indexed `[moment, row, column, dimension]`.
        output: the same.
        stays: `all` of the picture; `most`, around an edit whose place is not known; only the `foreground`;
            the `layout`, under a new style; or the `contents`, wherever a camera has moved them.
        target: the patches that were to change, indexed `[moment, row, column]`. They are left out.

    Returns:
        From 0 to 1.

    Examples:
        >>> patches = np.eye(16).reshape(1, 4, 4, 16)
        >>> scene_kept(patches, patches), scene_kept(patches, -patches)
        (1.0, 0.0)
    """
    part, other, same = getattr(CONTENT, f"scene_{stays}")
    likeness = patch_likeness(source, output, None if stays == "contents" else 1)
    rest = np.ones(likeness.shape, bool) if target is None else ~target
    ranked = (
        np.sort(cosines[held])[::-1] for cosines, held in zip(likeness, rest, strict=True) if held.any()
    )
    means = [cosines[: max(round(part * len(cosines)), 1)].mean() for cosines in ranked]
    return float(ramp(means, other, same).mean()) if means else 1.0


def view_change(source: Floats, output: Floats) -> tuple[float, float]:
    """Of one moment's patches: how much larger things are, and by what share of the width they moved."""
    rows, columns, _ = source.shape
    cosines = output.reshape(rows * columns, -1) @ source.reshape(rows * columns, -1).T
    found = cosines.argmax(axis=1)
    mutual = (cosines.argmax(axis=0)[found] == np.arange(len(found))) & (
        cosines.max(axis=1) > CONTENT.same_patch
    )
    if mutual.sum() < 8:
        return 1.0, 0.0
    places = np.indices((rows, columns), np.float32).reshape(2, -1).T
    before = places[found[mutual]]
    after = places[mutual]
    move, _ = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=CONTENT.patch_error)
    zoom = 1.0 if move is None else float(np.hypot(move[0, 0], move[1, 0]))
    return zoom, float(
        np.linalg.norm(after - before, axis=1).clip(0, CONTENT.farthest_move * columns).mean() / columns
    )
