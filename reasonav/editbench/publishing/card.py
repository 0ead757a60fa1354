"""The text of a bench's card. Every figure in it is counted from the annotations."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from reasonav.core.templates import fill
from reasonav.core.text import short_name
from reasonav.editbench.annotation import LENGTHS, Annotation, MixedIn
from reasonav.editbench.bench.shortcuts import find_shortcuts
from reasonav.editbench.tracks import TRACKS
from reasonav.media.timeline import FPS
from reasonav.release.contents import Columns
from reasonav.release.features import type_of

_MEDIA = {
    "video": "The clip: H.264 at 25 fps, with AAC sound.",
    "audio": "The same sound as 16 kHz mono PCM. Measure against this.",
    "mask": "The target in every frame.",
    "reason_visual": "The anchor frame, with the region set to gray 127.",
    "reason_visual_mask": "That region, as 0 or 255.",
    "reason_audio": "The source to edit, and zero outside the window.",
    "ref_image": "The reference image.",
}


def card_text(
    annotations: Sequence[Annotation], columns: Columns, with_raw: Collection[str], reviewed: Counter[str]
) -> str:
    """`with_raw` has the samples whose ingredients are in the release. `reviewed` counts each action."""
    counts = Counter(a.sub_track for a in annotations)
    fields = [(name, type_of(f), f["description"]) for name, f in columns.schema["properties"].items()]
    terms = Counter(a.license for a in annotations)
    return fill(
        "card.md",
        __package__,
        total=len(annotations),
        minutes=sum(a.num_frames for a in annotations) / FPS / 60,
        widths=sorted({a.width for a in annotations}),
        tracks=[(track, counts[name]) for name, track in TRACKS.items() if counts[name]],
        features=fields + [(name, kind, _MEDIA[name]) for name, kind in columns.media.items()],
        sources=len({a.source_id for a in annotations}),
        templated=sum(a.instruction_origin == "templated" for a in annotations),
        imported=sum(a.extra is not None for a in annotations),
        bases=Counter(item.basis for a in annotations for item in a.evidence),
        absent=[short_name(name) for name in TRACKS if not counts[name]],
        short=sum(0 < counts[name] < track.quota for name, track in TRACKS.items()),
        gaps=[(text, count) for text, count in _gaps(annotations, with_raw) if count],
        terms=sorted((_literal(text), count) for text, count in terms.items() if text),
        reviewed=reviewed,
        no_terms=terms[None],
        shortcuts=list(find_shortcuts(annotations).lines()),
        references=Counter(a.referred_by for a in annotations if a.referred_by).most_common(),
        stems=Counter(a.stem_origin for a in annotations),
        mixed_in=sorted({_credit(a.mixed_in) for a in annotations if a.mixed_in}),
    )


def _gaps(annotations: Sequence[Annotation], with_raw: Collection[str]) -> Iterator[tuple[str, int]]:
    uses = Counter(a.source_id for a in annotations)
    tests = {
        "have no visual truth (`unavailable`)": lambda a: a.visual_reasoning_kind == "unavailable",
        "have the whole sound for their acoustic truth (`mixture`), and so do not test *which*": (
            lambda a: a.acoustic_reasoning_kind == "mixture"
        ),
        "have the whole clip for their window, and so do not test *when*": (
            lambda a: a.edit_window.length == a.num_frames
        ),
        f"are shorter than {max(LENGTHS)} frames": lambda a: a.num_frames < max(LENGTHS),
        "share their source with another sample": lambda a: uses[a.source_id] > 1,
        "rest on evidence that was declared, not measured": (
            lambda a: any(item.basis == "declared" for item in a.evidence)
        ),
        "have no `raw/`, and cannot be derived again": lambda a: a.id not in with_raw,
    }
    for text, test in tests.items():
        yield text, sum(map(test, annotations))


def _credit(sound: MixedIn) -> tuple[str, ...]:
    return tuple(_literal(text or "none stated") for text in (sound.source_id, sound.credit, sound.license))


def _literal(text: str) -> str:
    """A user's text as one line of Markdown that shows just that text."""
    return re.sub(r"[\\`*_\[\]<>|&~$!]", r"\\\g<0>", " ".join(text.split()))
