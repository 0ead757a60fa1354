"""One published sample as a sample of a bench. What is derived is marked so; nothing is made up."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np
from msgspec import UNSET

from reasonav.core.cells import typed
from reasonav.core.errors import InputError
from reasonav.core.files import write_file
from reasonav.core.schemas import check, load_schema, to_json
from reasonav.core.text import decode_text, parse_json
from reasonav.editbench.annotation import AcousticKind, Annotation, Speech, VisualKind
from reasonav.editbench.bench import layout
from reasonav.editbench.importing.fields import Fields, Names, key, leaves
from reasonav.editbench.importing.media import Media
from reasonav.editbench.importing.published import PublishedSample
from reasonav.editbench.importing.windows import number, sounding, stated_window
from reasonav.editbench.tracks import track_named
from reasonav.editbench.tracks.track import Track
from reasonav.editbench.validation.records import check_annotation
from reasonav.language.goals import Goal
from reasonav.media.audio import Samples
from reasonav.media.probe import probe
from reasonav.media.timeline import Window
from reasonav.media.video import Image
from reasonav.release.stored import Stored

_ROUNDING = 1e-3


@dataclass(frozen=True)
class Converted:
    """`taken` has the published name of each field that was found; `unknown`, the names not used."""

    annotation: Annotation
    taken: dict[str, str]
    unknown: tuple[str, ...]


def published_fields(sample: PublishedSample) -> dict[str, Any]:
    """The annotation's fields, and those of the row that it lacks or contradicts."""
    document: Any = {}
    if file := sample.files.get("annotation"):
        where = layout.annotation_path(sample.id)
        document = parse_json(
            decode_text(file.read(), where, sample.encoding), where, parse_constant=lambda _: None
        )
        if not isinstance(document, dict):
            raise InputError(f"{where}: not a JSON object")
    known = dict(leaves(document))
    own = {pattern.format(sample.id) for pattern in layout.MEDIA.values()}
    for name, cell in sample.row.items():
        if isinstance(known.get(name), str) and known[name].strip() != cell:
            document[f"{layout.METADATA}:{name}"] = cell
        elif name not in known and cell not in own and cell != layout.annotation_path(sample.id):
            document[f"{layout.METADATA}:{name}" if isinstance(document.get(name), dict) else name] = cell
    return document


def convert(sample: PublishedSample, names: Names, scratch: Path) -> Converted:
    """Write the sample under `scratch/{id}`, which is laid out like a bench."""
    out = scratch / sample.id
    fields = Fields(published_fields(sample), names)
    annotation = _Converter(sample, fields, Media(sample, out)).run()
    path = layout.annotation_path(sample.id)
    write_file(out / path, to_json(annotation, indent=2))
    if findings := check_annotation(Stored(path, out / path))[1]:
        raise InputError("; ".join(finding.message for finding in findings), "invalid")
    return Converted(annotation, fields.taken, tuple(fields.rest()))


def _text(value: Any) -> str | None:
    return (str(value).strip() or None) if isinstance(value, str | int) and value is not True else None


def _goals(value: Any) -> tuple[Goal, ...] | None:
    return None if check({"goals": value}, "goals", "") else msgspec.convert(value, tuple[Goal, ...])


def _track(value: Any) -> Track | None:
    return track_named(str(value))


@dataclass
class _Converter:
    sample: PublishedSample
    fields: Fields
    media: Media

    def unnamed(self, name: str) -> InputError:
        columns = ", ".join(column for column, _ in leaves(self.fields.document)) or "none"
        return InputError(
            f"no {name} was found; add --map {name}=COLUMN (it has: {columns})", "missing_field"
        )

    def choice(self, name: str, choices: Any) -> Any:
        return self.fields.take(name, lambda value: key(str(value)) if key(str(value)) in choices else None)

    def same(self, name: str, value: Any, source: str) -> Any:
        """`value`, which is certain. A published one that differs stays among the unknown fields."""
        if not self.fields.take(name, lambda given: value in (given, number(given)) or None):
            self.media.derived(name, source)
        return value

    def run(self) -> Annotation:
        take = self.fields.take
        sample_id = self.sample.id
        track = self.track()
        if (instruction := take("instruction", _text)) is None:
            raise self.unnamed("instruction")
        take("id", lambda given: str(given) == sample_id or None)
        take("category", lambda given: key(str(given)) == track.category or None)
        self.media.copy(track)
        video = probe(self.media.path("video"))
        length = len(video.times)
        mix = self.media.mix(length)
        truth = self.media.wav("reason_audio")
        window = self.window(track, length, truth)
        acoustic = self.acoustic(track, window, mix, truth)
        visual, region = self.visual(track, window.start_frame)
        if (source := take("source_id", _text)) is None:
            self.media.derived("source_id", "the id")
        if (operation := self.choice("operation", _allowed("operation"))) is None:
            self.media.derived("operation", "the sub-track")
        if (modalities := take("modalities", _modalities)) is None:
            self.media.derived("modalities", "the sub-track")
        goals = take("goals", _goals)
        return Annotation(
            format_version=3 if goals else 1,
            goals=goals or UNSET,
            id=sample_id,
            source_id=source or sample_id,
            sub_track=track.name,
            category=track.category,
            instruction=instruction,
            instruction_origin="given",
            num_frames=self.same("num_frames", length, "the video"),
            width=self.same("width", video.width, "the video"),
            height=self.same("height", video.height, "the video"),
            edit_window=window,
            anchor_frame=self.same("anchor_frame", window.start_frame, "the window"),
            operation=operation or track.operation,
            modalities=modalities or track.asks(acoustic != "mixture"),
            visual_reasoning_kind=visual,
            acoustic_reasoning_kind=acoustic,
            has_reference="ref_image" in self.sample.files,
            label=take("label", _text),
            ref_label=take("ref_label", _text),
            instances=() if track.operation == "add_instance" else self.media.instances(region),
            speech=self.speech(),
            license=take("license", _text),
            meta=(meta := take("meta", _text)) and meta.replace("\\", "/"),
            evidence=tuple(self.media.evidence),
            extra=json.dumps(self.fields.rest(), ensure_ascii=False),
        )

    def track(self) -> Track:
        if track := self.fields.take("sub_track", _track):
            return track
        if track := _track(re.split(r"[\W_]", self.sample.id)[0]):
            self.media.derived("sub_track", "the id")
            return track
        raise self.unnamed("sub_track")

    def window(self, track: Track, length: int, truth: Samples | None) -> Window:
        heard = sounding(truth)
        if window := stated_window(self.fields, length, heard):
            return window
        if heard is None and track.operation != "add_instance":
            raise self.unnamed("frames")
        self.media.derived(
            "edit_window", "where reason_audio sounds" if heard else "the sub-track: the whole clip"
        )
        return heard or Window(0, length)

    def acoustic(self, track: Track, window: Window, mix: Samples, truth: Samples | None) -> AcousticKind:
        kind = self.choice("acoustic_reasoning_kind", get_args(AcousticKind))
        if kind is None:
            kind = track.acoustic
            if truth is not None and not truth.any():
                kind = "null_anchor"
            elif truth is not None and kind in ("target", "null_anchor"):
                alike = len(truth) == len(mix) and np.allclose(
                    truth[window.samples], mix[window.samples], 0, _ROUNDING
                )
                kind = "mixture" if alike else "target"
            self.media.derived(
                "acoustic_reasoning_kind",
                "the sub-track" if truth is None else "the sub-track and reason_audio",
            )
        if truth is None:
            self.media.write_truth(kind, window, mix)
        return kind

    def visual(self, track: Track, anchor: int) -> tuple[VisualKind, Image | None]:
        """The kind of the visual truth, and its region."""
        has = {"mask", "reason_visual", "reason_visual_mask"} & self.sample.files.keys()
        stated = self.choice("visual_reasoning_kind", get_args(VisualKind))
        region: Image | None = None
        if has or (stated != "unavailable" if stated else not track.legacy):
            region = self.media.region(stated or track.visual, anchor)
        kind: VisualKind = "unavailable" if region is None else "region" if region.any() else "null_anchor"
        if kind != stated:
            self.fields.give_back("visual_reasoning_kind")
            self.media.derived("visual_reasoning_kind", "the region's files")
        return kind, region

    def speech(self) -> Speech | None:
        names = ("original_words", "new_words", "transcript")
        old, new, said = (self.fields.take(name, _text) for name in names)
        if old and new and said and len(parts := re.split(rf"(?<!\w){re.escape(old)}(?!\w)", said)) == 2:
            return Speech(old, new, said, new.join(parts))
        self.fields.give_back(*names)
        return None


def _allowed(name: str) -> list[str]:
    return load_schema("annotation")["properties"][name]["enum"]


def _modalities(value: Any) -> tuple[str, ...] | None:
    items = typed(value, load_schema("annotation")["properties"]["modalities"])
    known = isinstance(items, list) and items and all(item in ("video", "audio") for item in items)
    return tuple(sorted(set(items), reverse=True)) if known else None
