"""Where a bench keeps each of its files."""

from collections.abc import Mapping
from pathlib import Path

from reasonav.core.errors import InputError
from reasonav.core.files import EDITED, STATE
from reasonav.core.hashing import digest
from reasonav.editbench.annotation import Annotation, read_annotation

# A sample's media, by the name of its column in a row.
MEDIA = {
    "video": "videos/{}.mp4",
    "audio": "audios/{}.wav",
    "mask": "masks/{}.mp4",
    "reason_visual": "reason_visual/{}.png",
    "reason_visual_mask": "reason_visual_mask/{}.png",
    "reason_audio": "reason_audio/{}.wav",
    "ref_image": "ref_images/{}.png",
}
FOLDERS = (*(pattern.split("/")[0] for pattern in MEDIA.values()), "annotations", "raw")

METADATA = "metadata.csv"
EXCLUDED_META = "train_exclude.list"
EXCLUDED_SOURCES = "train_exclude_videoids.txt"
REPORT = "build_report.json"
REVIEW = "review.html"
DECISIONS = "decisions.json"
# Decisions from the served page that are yet to be applied. No release has them.
PENDING = "review.json"
# The samples that were rejected in review, laid out like a bench.
REJECTED = "rejected"
# What only the bench's makers are to see: who decided what, and the clips that were left out.
PRIVATE = (REPORT, REVIEW, DECISIONS, PENDING, REJECTED, EDITED)
LOOSE = (METADATA, EXCLUDED_META, EXCLUDED_SOURCES, REPORT, REVIEW, DECISIONS)


def rejected_folder(bench: Path) -> str:
    """Earlier releases kept it among the caches, from where the next command that writes moves it."""
    earlier = f"{STATE}/{REJECTED}"
    return earlier if (bench / earlier).is_dir() else REJECTED


def annotation_path(sample_id: str) -> str:
    return f"annotations/{sample_id}.json"


def raw_folder(sample_id: str) -> str:
    return f"raw/{sample_id}"


def origin_path(sample_id: str) -> str:
    return f"raw/{sample_id}/origin.json"


def media_paths(annotation: Annotation) -> dict[str, str]:
    """The media that this sample has, by column."""
    absent = set() if annotation.has_reference else {"ref_image"}
    if annotation.visual_reasoning_kind == "unavailable":
        absent |= {"mask", "reason_visual", "reason_visual_mask"}
    return {name: pattern.format(annotation.id) for name, pattern in MEDIA.items() if name not in absent}


def annotation_files(bench: Path) -> list[Path]:
    return sorted(path for path in (bench / "annotations").glob("*.json") if not path.name.startswith("."))


def is_bench(folder: Path) -> bool:
    return (folder / "annotations").is_dir() or (folder / EXCLUDED_SOURCES).is_file()


def read_annotations(bench: Path) -> list[Annotation]:
    """Every annotation of a bench, by id."""
    if not (files := annotation_files(bench)):
        raise InputError(f"{bench}: not a bench, as it has no annotations/*.json")
    return sorted(map(read_annotation, files), key=lambda annotation: annotation.id)


def sample_digest(annotation: Annotation, sha256: Mapping[str, str]) -> str:
    """Covers the annotation and the media, given the SHA-256 of each by column, as a release has them."""
    return digest(annotation.public, dict(sha256))
