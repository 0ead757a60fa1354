"""Verifying a release on the Hub, without downloading its media."""

from reasonav.core.errors import Finding
from reasonav.core.files import is_hidden
from reasonav.release.hub.repo import BadManifest, Repo
from reasonav.release.manifest import ARCHIVES, FILES
from reasonav.release.verify import CHANGED


def verify_repo(name: str) -> list[Finding]:
    snapshot = Repo.instead_of_folder(name)
    files = snapshot.files
    if len(lacking := {ARCHIVES, FILES} - files.keys()) == 1:
        return [Finding(lacking.pop(), "missing", "is missing")]
    try:
        stored = snapshot.manifest().stored
    except BadManifest as error:
        return [Finding("metadata", "manifest", str(error))]
    others = files.keys() - stored.keys() - {ARCHIVES, FILES}
    findings = [Finding(path, "extra", "is not in the manifest") for path in others if not is_hidden(path)]
    for path, file in stored.items():
        if path not in files:
            findings.append(Finding(path, "missing", "is missing"))
        elif files[path].size != file.size or snapshot.sha256(path) != file.sha256:
            findings.append(Finding(path, "changed", CHANGED))
    return sorted(findings)
