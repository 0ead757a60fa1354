"""Every fault in a Compass set, or in its release."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reasonav.compass.contents import row
from reasonav.compass.records import BRANCHES
from reasonav.compass.sets import (
    CHECKLISTS,
    INSTRUCTIONS,
    CompassSample,
    checklist_path,
    instruction_path,
    samples_of,
    set_files,
)
from reasonav.core.errors import Finding
from reasonav.core.files import temporary_folder
from reasonav.core.names import collisions, id_fault
from reasonav.core.runner import Failure, Runner
from reasonav.release.checks import check_rows
from reasonav.release.manifest import Manifest
from reasonav.release.stored import Stored


def check_set(folder: Path, manifest: Manifest | None, deep: bool, runner: Runner) -> list[Finding]:
    files = set_files(folder, manifest)
    samples = samples_of(files)
    findings = [finding for sample in samples for finding in (*sample.findings, *_faults(sample))]
    findings += _membership(samples, files)
    if deep:
        sources = list({sample.source.path: sample.source for sample in samples if sample.source}.values())
        for source, outcome in runner.map(_decode, sources, "Decoding"):
            if isinstance(outcome, Failure):
                findings.append(Finding(source.path, outcome.code, outcome.message.partition(": ")[2]))
    if findings or not manifest:
        return findings
    wanted = {(s.instruction.branch, s.id): row(s) for s in samples if s.instruction}
    return list(check_rows(folder, manifest, wanted, "files"))


def _faults(sample: CompassSample) -> Iterator[Finding]:
    path = instruction_path(sample.id)
    asked = sample.instruction
    checklist = sample.checklist
    if fault := id_fault(sample.id):
        yield Finding(path, "id", f"its id is unsafe as a file name: {fault}")
    if sample.source and not sample.source.length:
        yield Finding(sample.source.path, "empty", "is empty")
    if asked and asked.operation and BRANCHES[asked.operation[0]] != asked.branch:
        yield Finding(path, "branch", f"{asked.operation} is no operation of the branch {asked.branch}")
    if asked and checklist and checklist.video and Path(checklist.video).stem != Path(asked.video).stem:
        message = f"is for {checklist.video!r}, and its instruction for {asked.video!r}"
        yield Finding(checklist_path(sample.id), "video", message)


def _membership(samples: Sequence[CompassSample], files: Mapping[str, Stored]) -> Iterator[Finding]:
    if not samples:
        yield Finding(INSTRUCTIONS, "missing", "holds no instructions")
    for names in collisions(sample.id for sample in samples):
        yield Finding(instruction_path(names[0]), "id", f"{' and '.join(names)} are one file on some systems")
    for path in files.keys() - {checklist_path(sample.id) for sample in samples}:
        if path.startswith(f"{CHECKLISTS}/") and path.endswith(".json"):
            yield Finding(path, "orphan", "belongs to no instruction")


def _decode(source: Stored) -> None:
    from reasonav.compass.outputs import plays

    with temporary_folder() as scratch:
        plays(source.on_disk(scratch))
