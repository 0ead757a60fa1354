"""Uploading a release's files, and the one commit that makes them visible."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

from reasonav.core.errors import ReasonAVError, listing
from reasonav.core.hashing import sha256_file
from reasonav.core.progress import SHOWN, progress
from reasonav.release.buckets import batches
from reasonav.release.hub.repo import Repo, Snapshot
from reasonav.release.hub.retries import ask_hub, status_of
from reasonav.release.manifest import ARCHIVES, FILES, Manifest

# The Hub keeps a batch once it has all of it, so a killed run loses at most this much, or one file.
_BATCH_BYTES = 512 * 2**20
_PARENT_MOVED = 412

Committed = tuple[Snapshot, int | None]


@dataclass(frozen=True)
class Publication:
    """A verified release on its way to a repository. `sha256` has every file that goes there."""

    folder: Path
    repo: Repo
    sha256: Mapping[str, str]

    @classmethod
    def of(cls, folder: Path, manifest: Manifest, repo: Repo) -> Self:
        hashes = {path: file.sha256 for path, file in manifest.stored.items()}
        return cls(folder, repo, hashes | {path: sha256_file(folder / path) for path in (ARCHIVES, FILES)})

    @property
    def title(self) -> str:
        return f"Publish release {self.sha256[ARCHIVES][:12]}"

    def lacking(self, snapshot: Snapshot | None) -> list[str]:
        """The release's files that the commit does not have, or has with other content."""
        return sorted(
            path
            for path, sha256 in self.sha256.items()
            if snapshot is None or not snapshot.has(path, self.folder / path, sha256)
        )

    def commit(
        self, parent: Snapshot, paths: Sequence[str], stale: Sequence[str], create_pr: bool
    ) -> Committed:
        """The commit that holds the release, and the number of its pull request."""
        if create_pr and (landed := self._open_pull_request()):
            return landed
        operations: list[CommitOperation] = [
            *self._upload(paths, create_pr),
            *map(CommitOperationDelete, stale),
        ]
        find, sent = self._open_pull_request if create_pr else partial(self._on_main, parent), False

        def send() -> Committed:
            nonlocal sent
            # A commit may land and still answer with an error.
            if sent and (landed := find()):
                return landed
            sent = True
            try:
                info = self.repo.api.create_commit(
                    self.repo.id,
                    operations,
                    commit_message=self.title,
                    repo_type="dataset",
                    parent_commit=parent.commit,
                    create_pr=create_pr,
                )
            except HfHubHTTPError as error:
                if status_of(error) == _PARENT_MOVED and (landed := find()):
                    return landed
                raise
            return Snapshot(self.repo, info.oid, parent.private), info.pr_num

        return ask_hub(f"committing to {self.repo.id}", send)

    def _on_main(self, parent: Snapshot) -> Committed | None:
        head = self.repo.at()
        if head.commit == parent.commit:
            return None
        if self.lacking(head):
            raise ReasonAVError(
                f"{self.repo.id}: someone else committed {head.commit[:12]} during this push, so nothing "
                "was published; look at that commit, then run this again"
            )
        return head, None

    def _open_pull_request(self) -> Committed | None:
        """An open pull request that holds this release."""
        requests = partial(
            self.repo.api.get_repo_discussions,
            self.repo.id,
            repo_type="dataset",
            discussion_type="pull_request",
            discussion_status="open",
        )
        for request in ask_hub(f"listing the pull requests of {self.repo.id}", lambda: list(requests())):
            if request.title == self.title and not self.lacking(found := self.repo.at(request.git_reference)):
                return found, request.num
        return None

    def _upload(self, paths: Sequence[str], create_pr: bool) -> list[CommitOperationAdd]:
        """Send the large files' content, by Xet or LFS. Nobody sees it before the commit."""
        additions = [CommitOperationAdd(path, (self.folder / path).absolute()) for path in paths]
        upload = partial(
            self.repo.api.preupload_lfs_files,
            self.repo.id,
            repo_type="dataset",
            create_pr=create_pr,
            # In place of the repository's own, which could silently keep files out of the commit.
            gitignore_content="# nothing is ignored\n",
        )
        # On a terminal, the client draws finer bars of its own.
        theirs = SHOWN.get() and sys.stderr.isatty()
        with (
            progress("Uploading", 0 if theirs else _size(additions), in_bytes=True) as advance,
            nullcontext() if theirs else _no_bars(),
        ):
            for batch in batches(additions, lambda added: added.upload_info.size, _BATCH_BYTES):
                ask_hub(f"uploading to {self.repo.id}", partial(upload, batch))
                advance(_size(batch))
        # The client was not told the manifest's hashes: Xet would record them unchecked.
        if changed := [
            added.path_in_repo
            for added in additions
            if added.upload_info.sha256.hex() != self.sha256[added.path_in_repo]
        ]:
            raise ReasonAVError(
                f"{self.folder}: changed during the push; nothing was published:{listing(changed)}"
            )
        return additions


def _size(additions: Sequence[CommitOperationAdd]) -> int:
    return sum(added.upload_info.size for added in additions)


@contextmanager
def _no_bars() -> Iterator[None]:
    were_off = are_progress_bars_disabled()
    disable_progress_bars()
    try:
        yield
    finally:
        if not were_off:
            enable_progress_bars()
