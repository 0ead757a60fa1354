"""Reviewers' decisions."""

import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, Self

from msgspec import UNSET

from reasonav.core.errors import InputError
from reasonav.core.fields import SampleId, Text, Wording, rule, versions
from reasonav.core.files import StrPath, path_list
from reasonav.core.hashing import digest
from reasonav.core.output import holds_work
from reasonav.core.schemas import read_record
from reasonav.editbench.annotation import Annotation, read_annotation
from reasonav.editbench.bench import layout
from reasonav.editbench.bench.origin import BUILT_INSTRUCTION, Correction, InstanceBox, read_origin
from reasonav.media.timeline import Window

# The code of a sample that a reviewer rejected.
REJECTED = "reviewer"
# The codes of a decision that cannot be applied. The sample itself is sound.
REFUSED, STALE, ABSENT, CONFLICT = "refused", "stale", "absent", "conflict"
_FINGERPRINTED_BYTES = 2**18


@dataclass(frozen=True)
class Seen:
    """What a sample was when it was decided on. The instruction is as built, before any correction."""

    sub_track: Text
    span: Window | None = None
    """The frames taken from the source."""
    instruction: Wording | None = None
    """The wording that it was built with."""
    fingerprint: Text | None = None
    """A digest of its media, window and wording. It counts as reviewed only while that stays the same."""

    @classmethod
    def of(cls, bench: Path, annotation: Annotation) -> Self:
        origin = bench / layout.origin_path(annotation.id)
        built = (found.text for found in annotation.evidence if found.name == BUILT_INSTRUCTION)
        span = read_origin(origin).span if origin.is_file() else None
        return cls(
            annotation.sub_track, span, next(built, annotation.instruction), _fingerprint(bench, annotation)
        )

    @classmethod
    def find(cls, bench: Path, sample_id: str) -> Self | None:
        """None if the bench lacks it, or it is damaged."""
        path = bench / layout.annotation_path(sample_id)
        try:
            return cls.of(bench, read_annotation(path)) if path.is_file() else None
        except InputError:
            return None

    def change(self, now: "Seen") -> str | None:
        """How the sample has changed since, as far as both know."""
        if self.sub_track != now.sub_track:
            return f"it was made about a {self.sub_track} sample, which is now {now.sub_track}"
        if self.span and now.span and self.span != now.span:
            before, after = (f"{span.start_frame}:{span.end_frame}" for span in (self.span, now.span))
            return f"it was made about frames {before} of the source, and the sample now has {after}"
        if self.instruction and now.instruction and self.instruction != now.instruction:
            return f"it was made about {self.instruction!r}, and the sample now asks {now.instruction!r}"
        return None


def _fingerprint(bench: Path, annotation: Annotation) -> str | None:
    """None if one of its media is lost."""
    media = [_file_print(bench / path) for path in layout.media_paths(annotation).values()]
    return None if None in media else digest(media, annotation.edit_window, annotation.instruction)[:16]


def footage(bench: Path, sample_id: str) -> object:
    """A fingerprint of the sample's clip alone, which no correction changes."""
    return [_file_print(bench / layout.MEDIA[column].format(sample_id)) for column in ("video", "audio")]


def _file_print(path: Path) -> tuple[int, int] | None:
    """The page needs every sample's, so a long file counts by its size and its end."""
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _FINGERPRINTED_BYTES, 0))
            return size, zlib.crc32(file.read())
    except OSError:
        return None


def withheld(sample_id: str) -> str:
    """What stands for a rejected sample's id in a release, so that a build from the corpus still knows it."""
    return digest("rejected", sample_id)[:16]


@dataclass(frozen=True, kw_only=True)
class Decision:
    """What one reviewer decided about one sample."""

    id: SampleId
    """The sample's id."""
    action: Literal["accept", "correct", "reject", "withdraw"]
    """`withdraw` takes back all earlier decisions about the sample."""
    window: Window | None = None
    """The corrected window, in frames of the sample; half-open. Without one, the window stays."""
    instruction: Wording | None = None
    """The corrected wording. Without one, the wording stays."""
    target: InstanceBox | None = None
    """The instance that is to be the target."""
    struck: tuple[InstanceBox, ...] = ()
    """The instances that are false, and are not to be counted."""
    note: Wording | None = None
    """The reviewer's reason."""
    reviewer: Wording | None = None
    """Who decided."""
    time: Wording | None = None
    """When the page recorded it. Such a decision is applied only once, and is a conflict if another
    reviewer's disagrees. Leave it out of a file that you write.
    """
    sample: Seen | None = None
    """What the sample was when it was decided on. By default, what it is now."""

    def outdated_by(self, now: Seen | None) -> str | None:
        return self.sample.change(now) if self.sample and now else None

    def lapsed_by(self, now: Seen | None) -> str | None:
        """Why it no longer vouches for the sample, if it does not. A correction may still apply to it."""
        prints = {seen.fingerprint for seen in (self.sample, now) if seen and seen.fingerprint}
        other = "it was made about other media, another window or other wording" if len(prints) > 1 else None
        return self.outdated_by(now) or other

    def about(self, now: Seen | None) -> Self:
        """The decision, with what it leaves unsaid about its sample filled in from `now`."""
        if self.sample is None:
            return replace(self, sample=now)
        if self.sample.fingerprint or now is None or self.outdated_by(now):
            return self
        return replace(self, sample=replace(self.sample, fingerprint=now.fingerprint))

    @property
    def correction(self) -> Correction:
        return Correction(self.window, self.instruction, None, self.target or UNSET, self.struck or UNSET)

    @property
    def effect(self) -> tuple[object, ...]:
        """Equal for decisions that do the same."""
        return self.correction.changes if self.action == "correct" else (self.action,)


@dataclass(frozen=True)
class DecisionOutcome:
    """What became of a decision from the page. One that is `applied` and has a `refusal` was so in part."""

    id: str
    time: str
    applied: bool = True
    """Whether all or a part of it was."""
    refusal: str | None = None


@dataclass(frozen=True, kw_only=True)
class Decisions:
    """Reviewers' decisions, which apply in order. A bench's own file is the log of all that were applied."""

    format_version: Annotated[int, versions(3, required=False)] = 3
    """Version 1 has no acceptance, target, struck instance, reviewer or time. Version 2 has no fingerprint,
    and nothing withheld.
    """
    decisions: tuple[Decision, ...]
    outcomes: tuple[DecisionOutcome, ...] = ()
    """In a bench's own file: the page's decisions that were applied, or else why not."""
    withheld: tuple[Annotated[str, rule(pattern="^[0-9a-f]{16}$")], ...] = ()
    """From a release, which names no rejected sample: a digest of each one's id."""

    @property
    def applied(self) -> set[tuple[str, str | None]]:
        return {(outcome.id, outcome.time) for outcome in self.outcomes if outcome.applied}


def read_decisions(paths: StrPath | Sequence[StrPath] | None) -> list[tuple[Decision, ...]]:
    """The decisions of each file.

    Those that a bench's log has applied lose their time, so they apply in sequence.
    """
    files = []
    for path in path_list(paths):
        record = read_record(path, "decisions", Decisions)
        applied = record.applied
        files.append(
            tuple(replace(d, time=None) if (d.id, d.time) in applied else d for d in record.decisions)
        )
    return files


def read_own(path: Path) -> Decisions:
    """Read a bench's `decisions.json` or `review.json`. A file that is absent or empty holds no decisions."""
    return read_record(path, "decisions", Decisions) if holds_work(path) else Decisions(decisions=())


def merge(
    files: Sequence[Sequence[Decision]], applied: Collection[tuple[str, str | None]] = ()
) -> tuple[list[Decision], dict[str, str]]:
    """The decisions that are still to be applied, in order, and by sample those that disagree.

    A file's decisions without a time follow one another. All others were made side by side, and of one
    named reviewer's only the latest counts.
    """
    waiting = [(n, d) for n, file in enumerate(files) for d in file if (d.id, d.time) not in applied]
    latest = {(d.id, d.reviewer): d.time for d in sorted((d for _, d in waiting), key=lambda d: d.time or "")}
    opinions: dict[str, dict[object, list[Decision]]] = defaultdict(lambda: defaultdict(list))
    for number, decision in waiting:
        if (
            not (decision.reviewer and decision.time)
            or decision.time == latest[decision.id, decision.reviewer]
        ):
            opinions[decision.id][number, decision.time].append(decision)
    agreed = []
    conflicts = {}
    for name, held in opinions.items():
        made = [decision for opinion in held.values() for decision in opinion]
        if len({tuple(decision.effect for decision in opinion) for opinion in held.values()}) == 1:
            agreed += made
        else:
            said = (f"{d.action} by {d.reviewer}" if d.reviewer else d.action for d in made)
            conflicts[name] = f"its decisions disagree ({', '.join(said)}); choose one in the review page"
    return agreed, conflicts
