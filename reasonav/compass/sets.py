"""A Compass set: upstream's folders, or a release of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import normalize

from reasonav.compass.records import Checklist, Instruction, parse_checklist, parse_instruction
from reasonav.core.errors import Finding, InputError
from reasonav.core.hashing import digest
from reasonav.core.records import unreadable
from reasonav.core.text import parse_json
from reasonav.release.manifest import Manifest, is_release, read_manifest
from reasonav.release.stored import Stored, folder_files, release_files

T = TypeVar("T")

VIDEOS, INSTRUCTIONS, CHECKLISTS, EDITED = "videos", "edit_instructions", "checklists", "edited_videos"


def instruction_path(name: str) -> str:
    return f"{INSTRUCTIONS}/{name}.json"


def checklist_path(name: str) -> str:
    return f"{CHECKLISTS}/{name}_checklist.json"


@dataclass(frozen=True)
class CompassSample:
    """What could not be read is None, and `findings` says why."""

    id: str
    instruction: Instruction | None
    source: Stored | None
    checklist: Checklist | None
    findings: tuple[Finding, ...]


def is_set(folder: Path) -> bool:
    return (folder / INSTRUCTIONS).is_dir()


def set_files(root: Path, manifest: Manifest | None = None) -> dict[str, Stored]:
    if manifest or is_release(root):
        return release_files(root, manifest or read_manifest(root))
    # Folder by folder, as one of them is often a link to another disk.
    return {
        f"{folder}/{path}": replace(stored, path=f"{folder}/{path}")
        for folder in (VIDEOS, INSTRUCTIONS, CHECKLISTS)
        for path, stored in folder_files(root / folder).items()
    }


def read_set(root: Path, upstream: bool = False) -> list[CompassSample]:
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    if not (samples := samples_of(set_files(root), upstream)):
        raise InputError(f"{root}: not a Compass set, as it has no {INSTRUCTIONS}/*.json")
    return samples


def samples_of(files: Mapping[str, Stored], upstream: bool = False) -> list[CompassSample]:
    names = sorted(name for path in files if path == instruction_path(name := Path(path).stem))
    return [_sample(name, files, upstream) for name in names]


def _sample(name: str, files: Mapping[str, Stored], upstream: bool) -> CompassSample:
    own = instruction_path(name)
    instruction, findings = _parsed(files[own], lambda found, file: parse_instruction(found, file, upstream))
    source = _video(instruction.video, files) if instruction else None
    if instruction and not (source and source.file.is_file()):
        source = None
        findings.append(Finding(f"{VIDEOS}/{instruction.video}", "missing", f"is missing; {own} names it"))
    path = checklist_path(name)
    checklist, faults = (
        _parsed(files[path], parse_checklist)
        if path in files
        else (None, [Finding(path, "missing", "is missing; `reasonav compass draft` can write it")])
    )
    return CompassSample(name, instruction, source, checklist, (*findings, *faults))


def _video(name: str, files: Mapping[str, Stored]) -> Stored | None:
    """An archive made on macOS spells the accents in its names otherwise than an editor does."""
    spellings = (f"{VIDEOS}/{text}" for text in (name, normalize("NFC", name), normalize("NFD", name)))
    return next((files[path] for path in spellings if path in files), None)


def _parsed(
    stored: Stored, parse: Callable[[Any, str], tuple[T | None, list[Finding]]]
) -> tuple[T | None, list[Finding]]:
    try:
        document = parse_json(stored.text(), stored.path)
    except (InputError, OSError) as error:
        return None, [unreadable(stored.path, error)]
    return parse(document, stored.path)


def set_digest(samples: Sequence[CompassSample], sha256: Mapping[str, str]) -> str:
    """Covers what is asked and the sources, given their SHA-256 by path; not how a file was saved."""
    return digest([(s.id, s.instruction, s.checklist, s.source and sha256[s.source.path]) for s in samples])
