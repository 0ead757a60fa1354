"""Following bodies through time, so that each trail is one instance.

Bodies that overlap from frame to frame form a group. A group that is in one piece most of the time is
one instance, however it breaks up in between; one that is mostly in several is that many instances
that sometimes touch. Trails that never share a frame are one instance that was hidden for a while.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import median, median_low

import numpy as np
import scipy

from reasonav.editbench.evidence.bodies import Bodies, Body, box_gap
from reasonav.media.timeline import longest_run

# For each frame in which it shows, the indices of an instance's bodies.
Trail = dict[int, list[int]]

_MIN_FRAMES = 10
# A speck is small both beside the largest instance and in the frame.
_SPECK_OF_LARGEST, _SPECK_OF_FRAME = 0.02, 0.0005
_SAME_SIZE = 4


def follow(frames: Sequence[Bodies]) -> list[Trail]:
    """The trail of each instance, in the order in which they first show, from left to right."""
    trails = _rejoin([trail for group in _groups(frames) for trail in _separate(group, frames)], frames)
    sizes = [_size(trail, frames) for trail in trails]
    speck = min(_SPECK_OF_LARGEST * max(sizes, default=0), _SPECK_OF_FRAME * frames[0].labels.size)
    instances: list[Trail] = []
    debris: list[Trail] = []
    for trail, size in zip(trails, sizes, strict=True):
        lasting = longest_run([frame in trail for frame in range(len(frames))]).length >= _MIN_FRAMES
        (instances if lasting and size >= speck else debris).append(trail)
    for trail in debris:
        _adopt(trail, instances, frames)
    return sorted(instances, key=lambda trail: (min(trail), whole(trail, min(trail), frames).x))


def as_tracked(frames: Sequence[Bodies]) -> dict[int, Trail]:
    """The trail of each instance by its tracker's number."""
    trails: dict[int, Trail] = defaultdict(dict)
    for t, frame in enumerate(frames):
        for index, number in enumerate(frame.numbers or ()):
            trails[number][t] = [index]
    return dict(sorted(trails.items()))


def whole(trail: Trail, frame: int, frames: Sequence[Bodies]) -> Body:
    """All of an instance in one frame."""
    first, *rest = (frames[frame].bodies[index] for index in trail[frame])
    return sum(rest, first)


def _size(trail: Trail, frames: Sequence[Bodies]) -> float:
    return median(whole(trail, frame, frames).area for frame in trail)


def _groups(frames: Sequence[Bodies]) -> list[Trail]:
    nodes = [(t, index) for t, frame in enumerate(frames) for index in range(len(frame.bodies))]
    linked = scipy.cluster.hierarchy.DisjointSet(nodes)
    for t, frame in enumerate(frames[1:], 1):
        for before, now in frame.links:
            linked.merge((t, now), (t - 1, before))
    groups: dict[tuple[int, int], Trail] = defaultdict(dict)
    for t, index in nodes:
        groups[linked[t, index]].setdefault(t, []).append(index)
    return list(groups.values())


def _separate(group: Trail, frames: Sequence[Bodies]) -> list[Trail]:
    """Start where the group has its usual number of bodies, and follow each both ways."""
    count = median_low(map(len, group.values()))
    if count == 1:
        return [group]
    apart = longest_run([len(group.get(frame, ())) == count for frame in range(len(frames))])
    seed = (apart.start_frame + apart.end_frame) // 2
    trails: list[Trail] = [{seed: [index]} for index in group[seed]]
    for step in (1, -1):
        place = np.array([(frames[seed].bodies[i].x, frames[seed].bodies[i].y) for i in group[seed]])
        speed = np.zeros_like(place)
        frame = seed + step
        while frame in group:
            bodies = [frames[frame].bodies[index] for index in group[frame]]
            owned = _match(place + speed, bodies)
            for number, (trail, own) in enumerate(zip(trails, owned, strict=True)):
                if own:
                    trail[frame] = [group[frame][index] for index in own]
                if own and owned.count(own) == 1:
                    body = whole(trail, frame, frames)
                    speed[number] = 0.8 * speed[number] + 0.2 * ((body.x, body.y) - place[number])
                    place[number] = body.x, body.y
                else:  # hidden behind another, it is taken to go on as it was going
                    place[number] += speed[number]
            frame += step
    return trails


def _match(expected: np.ndarray, bodies: list[Body]) -> list[list[int]]:
    """Each instance's bodies: nearest pairs first; then spare instances share, and spare bodies join."""
    distance = np.linalg.norm(expected[:, None] - np.array([(body.x, body.y) for body in bodies]), axis=2)
    owned: list[list[int]] = [[] for _ in expected]
    free = set(range(len(bodies)))
    for flat in np.argsort(distance, axis=None, kind="stable").tolist():
        instance, index = divmod(flat, len(bodies))
        if not owned[instance] and index in free:
            owned[instance].append(index)
            free.remove(index)
    for index in sorted(free):
        owned[int(distance[:, index].argmin())].append(index)
    for own, (x, y), row in zip(owned, expected, distance, strict=True):
        left, top, right, bottom = bodies[nearest := int(row.argmin())].box
        if not own and left <= x < right and top <= y < bottom:
            own.append(nearest)
    return owned


def _rejoin(trails: list[Trail], frames: Sequence[Bodies]) -> list[Trail]:
    """Join each trail to the nearest that has ended and is of its size."""
    joined: list[tuple[Trail, float, int]] = []
    for trail in sorted(trails, key=min):
        size = _size(trail, frames)
        first = min(trail)
        start = whole(trail, first, frames)
        ended = [
            (box_gap(start.box, whole(earlier, last, frames).box), index)
            for index, (earlier, its_size, last) in enumerate(joined)
            if last < first and 1 / _SAME_SIZE <= size / its_size <= _SAME_SIZE
        ]
        if ended:
            earlier, its_size, _ = joined[index := min(ended)[1]]
            joined[index] = (earlier | trail, its_size, max(trail))
        else:
            joined.append((trail, size, max(trail)))
    return [trail for trail, _, _ in joined]


def _adopt(debris: Trail, instances: list[Trail], frames: Sequence[Bodies]) -> None:
    """Give each short-lived piece to an instance that it lies close to. The rest is noise."""
    for frame, indices in debris.items():
        piece = whole(debris, frame, frames)
        near = [
            (box_gap(piece.box, body.box) / math.sqrt(body.area), number)
            for number, trail in enumerate(instances)
            if frame in trail and (body := whole(trail, frame, frames))
        ]
        if near and min(near)[0] < 0.5:
            trail = instances[min(near)[1]]
            trail[frame] = sorted({*trail[frame], *indices})
