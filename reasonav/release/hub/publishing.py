"""Uploading a release's files, and the one commit that makes them visible."""

import hashlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete
from huggingface_hub.errors import HfHubHTTPError

from reasonav.core.errors import ReasonAVError, listing
from reasonav.core.hashing import sha256_file
from reasonav.core.progress import SHOWN, no_hub_bars, progress
from reasonav.core.text import decode_text
from reasonav.release.buckets import batches
from reasonav.release.hub.card import merged
from reasonav.release.hub.repo import Repo, Snapshot
from reasonav.release.hub.retries import ask_hub, status_of
from reasonav.release.manifest import ARCHIVES, CARD, FILES, GENERATED_CARD, Entry, Manifest

# The Hub keeps a batch once it has all of it, so a killed run loses at most this much, or one file.
_BATCH_BYTES = 512 * 2**20
_PARENT_MOVED = 412

Committed = tuple[Snapshot, int | None]


@dataclass(frozen=True)
class Publication:
    """A verified release on its way to a repository. `rewritten` has files that go in place of its own."""

    folder: Path
    manifest: Manifest
    repo: Repo
    rewritten: Mapping[str, bytes] = field(default_factory=dict)

    @cached_property
    def sha256(self) -> dict[str, str]:
        """Of every file that goes there."""
        hashes = {path: file.sha256 for path, file in self.manifest.stored.items()}
        hashes |= {path: sha256_file(self.folder / path) for path in (ARCHIVES, FILES)}
        return hashes | {
            path: hashlib.sha256(content).hexdigest() for path, content in self.rewritten.items()
        }

    def source(self, path: str) -> Path | bytes:
        return self.rewritten.get(path) or (self.folder / path).absolute()

    def onto(self, snapshot: Snapshot | None) -> Self:
        """With what the owner has added to the card in this commit, and a manifest that lists that card."""
        if snapshot is None or CARD not in snapshot.files or CARD not in self.manifest.stored:
            return self
        if snapshot.has(CARD, self.source(CARD), self.sha256[CARD]):
            return self
        new = (self.folder / CARD).read_bytes()
        present = snapshot.read(CARD)
        generated = _generated_card(snapshot, present)
        text = merged(new.decode(), decode_text(present, f"{snapshot}/{CARD}"), generated)
        if (card := text.encode()) == new:
            return self
        entry = Entry(CARD, len(card), hashlib.sha256(card).hexdigest())
        files = tuple(entry if file.holder == CARD else file for file in self.manifest.files)
        return replace(self, rewritten={CARD: card, **replace(self.manifest, files=files).contents()})

    @property
    def title(self) -> str:
        return f"Publish release {self.sha256[ARCHIVES][:12]}"

    def lacking(self, snapshot: Snapshot | None) -> list[str]:
        """The release's files that the commit does not have, or has with other content."""
        return sorted(
            path
            for path, sha256 in self.sha256.items()
            if snapshot is None or not snapshot.has(path, self.source(path), sha256)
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
        find = self._open_pull_request if create_pr else partial(self._on_main, parent)
        sent = False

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
        additions = [CommitOperationAdd(path, self.source(path)) for path in paths]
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
            no_hub_bars(),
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


def _generated_card(snapshot: Snapshot, present: bytes) -> str | None:
    """The card that the commit's release came with: empty if it has no release, and None if not known."""
    if GENERATED_CARD in snapshot.files:
        return snapshot.read(GENERATED_CARD).decode(errors="replace")
    if FILES not in snapshot.files:
        return ""
    is_untouched = hashlib.sha256(present).hexdigest().encode() in snapshot.read(FILES)
    return present.decode(errors="replace") if is_untouched else None


def _size(additions: Sequence[CommitOperationAdd]) -> int:
    return sum(added.upload_info.size for added in additions)
