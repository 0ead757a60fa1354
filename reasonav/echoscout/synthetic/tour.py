"""`reasonav echoscout demo`: draw scenes and sounds, then build, shard and evaluate."""

from dataclasses import dataclass
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import StrPath, write_file
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.hashing import seeded
from reasonav.core.schemas import to_json_lines
from reasonav.echoscout.building.build import build
from reasonav.echoscout.building.report import RootReport
from reasonav.echoscout.contents import root_contents
from reasonav.echoscout.evaluating.evaluate import evaluate
from reasonav.echoscout.files import staging
from reasonav.echoscout.synthetic.drawing import draw_scene
from reasonav.echoscout.synthetic.synthesis import LABELS, synthesise
from reasonav.media.audio import write_wav
from reasonav.media.images import write_image
from reasonav.release.writer import write_release
from reasonav.report.results import Summary

OBJECTS, SOUNDS = "objects.jsonl", "sounds"


@dataclass(frozen=True)
class SearchDemo:
    sources: Path
    root: Path
    release: Path
    results: Path
    report: RootReport
    listener: Summary


def draw_sources(folder: Path, scenes: int, takes: int = 3, seed: int = 0) -> None:
    """Write what `build` reads: `objects.jsonl` with its panoramas, and `takes` sounds of each label."""
    with staging(folder, FolderKind.SOURCES, (OBJECTS, "panoramas", SOUNDS)) as staged:
        rows = []
        for number in range(scenes):
            path = f"panoramas/synthetic_{number}.jpg"
            image, boxes = draw_scene(seeded(seed, number))
            write_image(staged / path, image)
            rows += [{"panorama": path, "label": label, **vars(box)} for label, box in boxes.items()]
        write_file(staged / OBJECTS, to_json_lines(rows))
        for label in LABELS:
            for take in range(takes):
                write_wav(
                    staged / SOUNDS / label / f"{take}.wav", synthesise(label, seeded(seed, label, take))
                )


def demo(
    folder: StrPath = "demo/echoscout", *, scenes: int = 8, seed: int = 0, workers: int | None = None
) -> SearchDemo:
    """Draw scenes and sounds, then build, shard and evaluate them. It needs no network.

    Args:
        folder: where to put it all.
        scenes: how many to draw; 3 at least.
        seed: of every random choice.
        workers: processes; by default, one for each core. With 0, the work runs in this process.

    Returns:
        The paths of the `sources`, `root`, `release` and `results`, and the `listener`'s summary.

    Examples:
        >>> echoscout.demo("demo/echoscout").root  # doctest: +SKIP
    """
    if scenes < 3:
        raise InputError(f"three splits need at least 3 scenes, not {scenes}")
    sources, root, release, results = (
        Path(folder, name) for name in ("sources", "root", "release", "results")
    )
    draw_sources(sources, scenes, seed=seed)
    report = build(sources / OBJECTS, root, sounds=sources / SOUNDS, recordings=2, seed=seed, workers=workers)
    write_release(root_contents(root), release)
    listener = evaluate(root, results, policy="listener", seed=seed, workers=workers)
    return SearchDemo(sources, root, release, results, report, listener.summary)
