"""One frame of a mask as bodies: its connected components, each with the fragments around it.

Components are found on a grid of at most 320 cells across. Areas are still exact, as each cell knows
how much of it the mask covers.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from reasonav.media.video import Image
from reasonav.models.detector import Box

_GRID = 320
_MOST_PIECES = 128
# A fragment has at most this share of its body's area, and lies within this share of its body's size.
_FRAGMENT_AREA, _FRAGMENT_GAP = 0.2, 0.15


@dataclass(frozen=True)
class Body:
    """Its area, centre and `(left, top, right, bottom)` box, in cells."""

    area: float
    x: float
    y: float
    box: tuple[int, int, int, int]

    def __add__(self, other: "Body") -> "Body":
        a = self.box
        b = other.box
        area = self.area + other.area
        return Body(
            area,
            (self.x * self.area + other.x * other.area) / area,
            (self.y * self.area + other.y * other.area) / area,
            (min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])),
        )


@dataclass(frozen=True)
class Bodies:
    """A frame's bodies. In `labels`, body `i` is `i + 1`; `links` pair a body of the frame before with
    one of this frame that it overlaps.

    Where a tracker's identities are known, `numbers` has each body's, and no links are needed. `taken` is
    then where anything of any label is, and `unfollowed` are the sightings that may be of the bodies' kind.
    `outside` has the box, in 0..1, of each instance that is not in the mask, by its number.
    """

    labels: Image
    bodies: tuple[Body, ...]
    links: tuple[tuple[int, int], ...]
    numbers: tuple[int, ...] | None = None
    taken: Image | None = None
    unfollowed: tuple[Box, ...] = ()
    outside: Mapping[int, Box] = field(default_factory=dict)


def mask_box(mask: np.ndarray) -> tuple[int, int, int, int]:
    """The half-open `(left, top, right, bottom)` around what is not zero."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8, copy=False))
    return left, top, left + width, top + height


def box_gap(a: Box, b: Box) -> float:
    return math.hypot(max(a[0] - b[2], b[0] - a[2], 0), max(a[1] - b[3], b[1] - a[3], 0))


def find_bodies(masks: Iterable[Image]) -> Iterator[Bodies]:
    before = None
    for mask in masks:
        labels, bodies = _split(mask)
        links: tuple[tuple[int, int], ...] = ()
        if before is not None:
            both = (before > 0) & (labels > 0)
            pairs = np.flatnonzero(np.bincount(before[both].astype(np.intp) * 256 + labels[both]))
            links = tuple((pair // 256 - 1, pair % 256 - 1) for pair in pairs.tolist())
        yield Bodies(labels, bodies, links)
        before = labels


def identified_bodies(mask: Image, owners: Image, sightings: Iterable[tuple[Box, bool]]) -> Bodies:
    """One body for each instance of `owners` that lies mostly in the mask.

    Each sighting is a box in 0..1, and whether it may be of the mask's kind.
    """
    cover = _cells(mask)
    height, width = cover.shape
    owners = cv2.resize(owners, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    inside, whole = (np.bincount(owners.ravel(), weights) for weights in (cover.ravel() / 255, None))
    numbers = [number for number in np.flatnonzero(2 * inside > whole).tolist() if number]
    own = np.where(np.isin(owners, numbers), owners, np.uint8(0))
    # The cells on a mask's edge go to the instance beside them.
    own = np.where(own > 0, own, cv2.dilate(own, np.ones((5, 5), np.uint8)))
    labels = np.zeros_like(cover)
    bodies = []
    for index, number in enumerate(numbers, 1):
        part = np.where(own == number, cover, np.uint8(0))
        labels[part > 0] = index
        moments = cv2.moments(part)
        x, y = (moments[name] / moments["m00"] for name in ("m10", "m01"))
        bodies.append(Body(moments["m00"] / 255, x, y, mask_box(part)))
    taken = owners | cover
    unfollowed = []
    for box, alike in sightings:
        left, top, right, bottom = np.rint(np.clip(box, 0, 1) * (width, height, width, height)).astype(int)
        taken[top:bottom, left:right] = 255
        if alike:
            unfollowed.append(box)
    outside = {
        number - 1: tuple(np.divide(mask_box(owners == number), (width, height, width, height)).tolist())
        for number in np.flatnonzero(whole).tolist()
        if number and number not in numbers
    }
    return Bodies(labels, tuple(bodies), (), tuple(n - 1 for n in numbers), taken, tuple(unfollowed), outside)


def _cells(mask: Image) -> Image:
    while mask.shape[1] > _GRID:
        mask = cv2.resize(mask, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return mask


def _split(mask: Image) -> tuple[Image, tuple[Body, ...]]:
    cover = _cells(mask)
    labels = np.zeros_like(cover)
    x0, y0, across, down = cv2.boundingRect(cover)
    if not across:
        return labels, ()
    used = np.s_[y0 : y0 + down, x0 : x0 + across]  # most of a mask is empty
    count, pieces, stats, centres = cv2.connectedComponentsWithStats(cover := cover[used])
    bodies: list[Body] = []
    owner = np.zeros(count, np.uint8)
    for piece in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA], kind="stable")[:_MOST_PIECES]:
        left, top, width, height = stats[piece, :4].tolist()
        box = np.s_[top : top + height, left : left + width]
        area = int(cover[box].sum(where=pieces[box] == piece)) / 255
        x, y = centres[piece].tolist()
        body = Body(area, x0 + x, y0 + y, (x0 + left, y0 + top, x0 + left + width, y0 + top + height))
        hosts = [index for index, host in enumerate(bodies) if _is_fragment(body, host)]
        if hosts:
            index = min(hosts, key=lambda host: math.dist((bodies[host].x, bodies[host].y), (body.x, body.y)))
            bodies[index] += body
        else:
            index = len(bodies)
            bodies.append(body)
        owner[piece] = index + 1
    labels[used] = owner.take(pieces)
    return labels, tuple(bodies)


def _is_fragment(piece: Body, host: Body) -> bool:
    reach = _FRAGMENT_GAP * math.sqrt(host.area)
    return piece.area < _FRAGMENT_AREA * host.area and box_gap(piece.box, host.box) < reach
