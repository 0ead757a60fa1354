"""`reasonav echoscout import-hstar`: H*Bench's object search as a root."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reasonav.core.cells import typed
from reasonav.core.errors import InputError, Omission
from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.runner import Runner
from reasonav.core.schemas import load_schema, parse
from reasonav.core.text import read_json
from reasonav.echoscout.building.report import RootReport, write_root
from reasonav.echoscout.building.scenes import PanoramaScene, split_scenes, take_panoramas
from reasonav.echoscout.building.splits import Shares
from reasonav.echoscout.episodes import FOLDERS, MARKER, STARTS, Episode, Split, choose
from reasonav.echoscout.files import staging
from reasonav.echoscout.geometry import Box, Pose

_ANNOTATION, _SCHEMA = "annotation.json", "echoscout_hstar_item"
_PICTURES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp")
_SHARES = {"train": Shares(0, 0), "validation": Shares(1, 0), "test": Shares(0, 1), "auto": Shares()}


@dataclass(frozen=True)
class _Item:
    task: str
    yaw: tuple[float, float]
    pitch: tuple[float, float]
    initial_yaw: float | tuple[float, ...] = STARTS
    level: str | int | tuple[str | int, ...] | None = None

    def episodes(self, scene: PanoramaScene, number: int, split: Split) -> Iterator[Episode]:
        yaws = self.initial_yaw if isinstance(self.initial_yaw, tuple) else (self.initial_yaw,)
        levels = self.level if isinstance(self.level, tuple) else (self.level,) * len(yaws)
        for start, yaw in enumerate(yaws or STARTS):
            level = levels[start] if start < len(levels) else None
            yield Episode(
                id=f"{scene.id}-{number}-{start}",
                task="hos",
                split=split,
                scene=scene.id,
                instruction=self.task,
                start=Pose(round(yaw) % 360, 0),
                panorama=scene.panorama,
                target=Box(self.yaw, self.pitch),
                level=None if level is None else str(level),
            )


def import_hstar(
    folder: StrPath,
    root: StrPath,
    *,
    split: str = "test",
    seed: int = 0,
    workers: int | None = None,
    engine: str = "local",
) -> RootReport:
    """Import H*Bench's object search.

    Args:
        folder: holds each `<scene>/annotation.json` beside its panorama.
        root: the folder to write or replace.
        split: `train`, `validation` or `test`, or `auto` for all three.
        seed: of every random choice.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.

    Returns:
        The `counts` of episodes by task and split, the inputs that were `rejected`, and `notes`.

    Examples:
        >>> echoscout.import_hstar("hstar", "root").counts  # doctest: +SKIP
    """
    source = Path(folder).absolute()
    split = choose("split", split, _SHARES)
    files = sorted(source.rglob(_ANNOTATION))
    if not files:
        raise InputError(f"{folder}: has no <scene>/{_ANNOTATION}")
    items = {}
    rejected = list[Omission]()
    paths = 0
    for file in files:
        try:
            found, skipped = _read_items(file, rejected)
            paths += skipped
            if found:
                items[_panorama(file.parent)] = found
        except InputError as error:
            rejected.append(Omission.of(file.parent.name, str(error), file))
    # H* numbers the scenes of each of its sets from the start, so a name may need the folders above it.
    names = Counter(file.parent.name for file in items)
    scenes = [
        PanoramaScene(
            name if names[name := file.parent.name] == 1 else "_".join(file.parent.relative_to(source).parts),
            file,
        )
        for file in items
    ]
    shares = _SHARES[split]
    with (
        staging(root, FolderKind.ROOT, (MARKER, *FOLDERS), [source]) as staged,
        Runner(workers, engine) as runner,
    ):
        pictures, unreadable = take_panoramas(scenes, Path(root), staged, runner)
        splits = split_scenes(pictures, shares, seed)
        episodes = [
            episode
            for scene in pictures
            for number, item in items[scene.file].items()
            for episode in item.episodes(scene, number, splits[scene.id])
        ]
        notes = (f"left out {paths} with no pitch: path search is another task",) if paths else ()
        report = RootReport(
            origin="hstar", seed=seed, counts={}, rejected=(*rejected, *unreadable), notes=notes
        )
        return write_root(staged, episodes, report, Path(folder))


def _read_items(file: Path, rejected: list[Omission]) -> tuple[dict[int, _Item], int]:
    """The object searches by their place in the file, and the number of path searches."""
    document = read_json(file)
    if not isinstance(document, list):
        raise InputError(f"{file}: not a list of items")
    items = {}
    paths = 0
    for number, entry in enumerate(document):
        entry = typed(entry, load_schema(_SCHEMA))
        if isinstance(entry, dict) and not entry.get("pitch"):
            paths += 1
            continue
        try:
            items[number] = _item(entry)
        except InputError as error:
            rejected.append(Omission(f"{file.parent.name}-{number}", str(error)))
    return items, paths


def _item(entry: Any) -> _Item:
    item = parse(entry, _SCHEMA, _Item, _ANNOTATION)
    if fault := Box(item.yaw, item.pitch).fault:
        raise InputError(f"{_ANNOTATION}: {fault}")
    return item


def _panorama(scene: Path) -> Path:
    pictures = [path for path in scene.iterdir() if path.suffix.lower() in _PICTURES and path.name[0] != "."]
    if len(pictures) != 1:
        raise InputError(f"has {len(pictures)} pictures beside {_ANNOTATION}, not one panorama")
    return pictures[0]
