"""Checking a release's files against its manifest."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from reasonav.core.errors import Finding, ReasonAVError, listing
from reasonav.core.hashing import HASHING_THREADS, sha256_file
from reasonav.core.progress import progress
from reasonav.release.manifest import ARCHIVES, FILES, Archive, Entry, Manifest, by_archive, read_manifest
from reasonav.release.stored import chunks, folder_files
from reasonav.release.tars import holds_only

CHANGED = "does not have the manifest's SHA-256"


def own_file_findings(findings: Iterable[Finding]) -> list[Finding]:
    """The findings about the release's own files, as against what lies beside them."""
    return [finding for finding in findings if finding.rule not in ("extra", "unpacked")]


def verified(release: Path) -> tuple[Manifest, list[Finding]]:
    """The manifest of an undamaged release, and the findings about what lies beside its files."""
    manifest = read_manifest(release)
    findings = verify_folder(release, manifest)
    if damaged := own_file_findings(findings):
        raise ReasonAVError(f"{release}: is damaged; shard or download it again:{listing(damaged)}")
    return manifest, findings


def verify_folder(release: Path, manifest: Manifest) -> list[Finding]:
    """Members that `tar -xf` has unpacked beside their tars are no fault, as long as they are intact."""
    stored = manifest.stored
    members = by_archive(manifest.files)
    others = folder_files(release).keys() - stored.keys() - {ARCHIVES, FILES}
    copies = [entry for entry in manifest.files if entry.path in others]
    unpacked = {entry.archive for entry in copies}
    findings = [
        Finding(path, "extra", "is not in the manifest") for path in others - {e.path for e in copies}
    ]
    present: list[Archive | Entry] = [*copies]
    for path, file in stored.items():
        if (release / path).is_file():
            present.append(file)
        else:
            hint = ", though its members lie unpacked here" if path in unpacked else ""
            findings.append(Finding(path, "missing", f"is missing{hint}"))
    present.sort(key=lambda file: -file.size)

    def check(file: Archive | Entry) -> list[Finding]:
        return list(_check(release, file, members.get(file.path, ())))

    with (
        progress("Verifying", sum(file.size for file in present), in_bytes=True) as advance,
        ThreadPoolExecutor(HASHING_THREADS) as pool,
    ):
        for file, found in zip(present, pool.map(check, present), strict=True):
            findings += found
            advance(file.size)
    return sorted(findings)


def _check(release: Path, file: Archive | Entry, members: Sequence[Entry]) -> Iterator[Finding]:
    path = release / file.path
    size = path.stat().st_size if path.is_file() else 0
    if size == file.size and path.is_file() and sha256_file(path) == file.sha256:
        if isinstance(file, Archive) and not holds_only(path, members):
            yield Finding(file.path, "changed", "does not hold exactly the members that the manifest lists")
    elif isinstance(file, Entry) and file.archive:
        yield Finding(
            file.path, "unpacked", f"was unpacked here, and differs from its copy in {file.archive}"
        )
    else:
        fault = CHANGED if size == file.size else f"has {size:,} bytes, not {file.size:,}"
        spoilt = [member.path for member in members if not _intact(release, member)]
        named = ", ".join(spoilt[:5]) + (f" and {len(spoilt) - 5:,} more" if len(spoilt) > 5 else "")
        yield Finding(file.path, "changed", f"{fault}; this spoils {named}" if spoilt else fault)


def _intact(release: Path, member: Entry) -> bool:
    found = hashlib.sha256()
    for chunk in chunks(release, member):
        found.update(chunk)
    return found.hexdigest() == member.sha256
