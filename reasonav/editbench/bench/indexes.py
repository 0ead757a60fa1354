"""The files that list a bench as a whole: `metadata.csv` and the two exclusion lists."""

from collections.abc import Iterable, Mapping, Sequence

from reasonav.core.schemas import parse
from reasonav.core.tables import csv_text
from reasonav.core.text import parse_json
from reasonav.editbench.annotation import Annotation
from reasonav.editbench.bench import layout
from reasonav.release.stored import Stored

_FIELDS = (
    "id",
    "source_id",
    "sub_track",
    "category",
    "instruction",
    "operation",
    "num_frames",
    "width",
    "height",
    "anchor_frame",
    "visual_reasoning_kind",
    "acoustic_reasoning_kind",
    "license",
)


def metadata_csv(annotations: Iterable[Annotation]) -> str:
    header = (*_FIELDS, "modalities", "start_frame", "end_frame", *layout.MEDIA, "annotation")
    return csv_text(header, map(_metadata_row, sorted(annotations, key=lambda annotation: annotation.id)))


def _metadata_row(annotation: Annotation) -> tuple[object, ...]:
    media = layout.media_paths(annotation)
    return (
        *(getattr(annotation, name) for name in _FIELDS),
        " ".join(annotation.modalities),
        *annotation.edit_window.bounds,
        *(media.get(name) for name in layout.MEDIA),
        layout.annotation_path(annotation.id),
    )


def exclusions(annotations: Sequence[Annotation]) -> dict[str, set[str]]:
    """What each exclusion list must hold."""
    return {
        layout.EXCLUDED_META: {annotation.meta for annotation in annotations if annotation.meta},
        layout.EXCLUDED_SOURCES: {name for annotation in annotations for name in annotation.source_ids},
    }


def index_texts(annotations: Sequence[Annotation]) -> dict[str, str]:
    lists = {name: list_text(entries) for name, entries in exclusions(annotations).items()}
    return {layout.METADATA: metadata_csv(annotations), **lists}


def list_text(entries: Iterable[str]) -> str:
    """Sorted by code point, which is the order that `comm` expects under LC_ALL=C."""
    return "".join(f"{entry}\n" for entry in sorted(entries))


def narrowed(files: Mapping[str, Stored]) -> dict[str, bytes | None]:
    """The indexes of a part of a bench. The report, and any review page, speak of the whole, and go."""
    annotations = [
        parse(parse_json(stored.text(), path), "annotation", Annotation, path)
        for path, stored in files.items()
        if path.startswith("annotations/")
    ]
    texts = index_texts(annotations)
    if any(annotation.extra is not None for annotation in annotations):
        # Imported samples need not say which lines of the published lists are theirs.
        texts = {layout.METADATA: texts[layout.METADATA]}
    return {layout.REPORT: None, layout.REVIEW: None} | {name: text.encode() for name, text in texts.items()}
