"""Scenes: panoramas with the boxes of their objects. `schemas/echoscout_object.schema.json` defines a row."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from reasonav.core.errors import InputError, Omission
from reasonav.core.files import write_file
from reasonav.core.names import collisions, id_fault, resolve
from reasonav.core.runner import Failure, Runner
from reasonav.core.tables import read_table
from reasonav.echoscout.building.rows import parse_row, plain_label
from reasonav.echoscout.building.splits import Shares, SplitItem, assign_splits
from reasonav.echoscout.episodes import Split
from reasonav.echoscout.geometry import Box
from reasonav.echoscout.panorama import Panorama
from reasonav.media.tags import without_tags
from reasonav.media.video import Image

# Two panoramas are copies if no value of their 32x16 thumbnails differs by more, as after saving again.
_COPY_LEVELS = 10


@dataclass(frozen=True)
class ObjectRow:
    panorama: str
    label: str
    yaw: tuple[float, float] | None = None
    pitch: tuple[float, float] | None = None
    bbox: tuple[float, float, float, float] | None = None
    scene: str | None = None
    source_id: str | None = None
    split: Split | None = None
    instruction: str | None = None

    def box(self, width: int, height: int) -> Box | str:
        """Its box in a panorama of this size, or why it has none."""
        if self.yaw and self.pitch:
            box = Box(self.yaw, self.pitch)
            return box.fault or box
        if not self.bbox:
            return "it has neither yaw and pitch, nor bbox"
        left, top, right, bottom = self.bbox
        if max(left, right) > width or not top < bottom <= height or max(self.bbox) <= 1:
            return f"bbox {list(self.bbox)} is not [left, top, right, bottom] in pixels of {width}x{height}"
        west, east = (round(360 * x / width - 180, 2) for x in (left, right))
        return Box((west, east), (round(90 - 180 * bottom / height, 2), round(90 - 180 * top / height, 2)))


@dataclass(frozen=True)
class PanoramaScene:
    id: str
    file: Path
    source_ids: tuple[str, ...] = ()
    pinned: Split | None = None
    objects: tuple[ObjectRow, ...] = ()
    unboxed: tuple[str, ...] = ()
    """The labels of its rejected rows. Those objects are still there, to be confused with others."""

    @property
    def panorama(self) -> str:
        return f"panoramas/{self.id}{self.file.suffix.lower()}"


@dataclass(frozen=True, eq=False)
class PanoramaInfo:
    width: int
    height: int
    thumbnail: Image


def read_scenes(table: Path, encoding: str | None) -> tuple[list[PanoramaScene], list[Omission]]:
    rows = read_table(table, ("panorama", "label"), encoding)
    if not rows:
        raise InputError(f"{table}: has no rows")
    base = table.absolute().parent
    rejected = []
    objects = defaultdict(list)
    unboxed = defaultdict(list)
    for row in rows:
        found = parse_row(row, table, "echoscout_object", ObjectRow)
        if isinstance(found, Omission):
            rejected.append(found)
            unboxed[resolve(str(row.cells.get("panorama")), base)].append(
                plain_label(str(row.cells.get("label")))
            )
        else:
            objects[resolve(found.panorama, base)].append(found)
    scenes = []
    for file, held in objects.items():
        names, pins = ({value for row in held if (value := getattr(row, key))} for key in ("scene", "split"))
        if len(names) > 1 or len(pins) > 1:
            rejected.append(Omission(file.name, "its rows give it more than one scene or split"))
            continue
        sources = tuple(sorted({row.source_id for row in held if row.source_id}))
        # Sorted, so that the order of the rows does not change the episodes.
        ordered = tuple(sorted(set(held), key=lambda row: (plain_label(row.label), repr(row))))
        name = min(names, default=file.stem)
        pin = min(pins, default=None)
        scenes.append(PanoramaScene(name, file, sources, pin, ordered, tuple(unboxed[file])))
    return sorted(scenes, key=lambda scene: scene.id), rejected


def take_panoramas(
    scenes: Sequence[PanoramaScene], root: Path, staged: Path, runner: Runner
) -> tuple[dict[PanoramaScene, PanoramaInfo], list[Omission]]:
    """Copy each panorama that decodes, and whose scene has a name of its own, without its tags."""
    shared = {name for group in collisions(scene.id for scene in scenes) for name in group}
    pictures = {}
    rejected = []
    for scene, outcome in runner.map(
        partial(_take, staged=staged, shared=shared), scenes, "Reading panoramas"
    ):
        if isinstance(outcome, Failure) and scene.id not in shared and (root / scene.panorama).is_file():
            raise InputError(
                f"{outcome.message}; {root} has this scene and would lose it, so it stays as it was. "
                "Mend the file, or take the scene out"
            )
        if isinstance(outcome, Failure):
            rejected.append(Omission.of(scene.id, outcome.message, scene.file))
        else:
            pictures[scene] = outcome
    return pictures, rejected


def _take(scene: PanoramaScene, staged: Path, shared: set[str]) -> PanoramaInfo:
    if fault := id_fault(scene.id):
        raise InputError(f"the scene's name is unsafe as a file name: {fault}")
    if scene.id in shared:
        raise InputError(
            f"{scene.file}: another panorama has this scene's name; give each a `scene` of its own"
        )
    panorama = Panorama(scene.file)
    write_file(staged / scene.panorama, without_tags(scene.file) or scene.file.read_bytes())
    return PanoramaInfo(panorama.width, panorama.height, panorama.scaled(32))


def split_scenes(
    pictures: Mapping[PanoramaScene, PanoramaInfo], shares: Shares, seed: int
) -> dict[str, Split]:
    scenes = list(pictures)
    ties = [[f"source {name}" for name in scene.source_ids] for scene in scenes]
    for pair in _copies(list(pictures.values())):
        for index in pair:
            ties[index].append(f"copies {pair}")
    return assign_splits(
        (SplitItem(s.id, tuple(t), s.pinned) for s, t in zip(scenes, ties, strict=True)), shares, seed
    )


def _copies(pictures: Sequence[PanoramaInfo]) -> Iterator[tuple[int, int]]:
    if pictures:
        thumbnails = np.array([picture.thumbnail.ravel() for picture in pictures], float)
        yield from KDTree(thumbnails).query_pairs(_COPY_LEVELS, p=np.inf)
