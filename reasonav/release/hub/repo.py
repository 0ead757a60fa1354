"""A dataset repository, and reading one commit of it."""

import hashlib
import os
import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from huggingface_hub import HfApi, hf_hub_url
from huggingface_hub.errors import HFValidationError
from huggingface_hub.hf_api import RepoFile
from huggingface_hub.utils import build_hf_headers, get_session, hf_raise_for_status, validate_repo_id

from reasonav.core.errors import InputError, ReasonAVError
from reasonav.core.files import temporary_folder, write_file
from reasonav.core.hashing import sha256_file
from reasonav.core.text import check_size
from reasonav.release.hub.retries import NotFound, ask_hub
from reasonav.release.manifest import ARCHIVES, FILES, Manifest, read_manifest

TIMEOUT_SECONDS = 60


class BadManifest(ReasonAVError):
    """The manifest on the Hub cannot be read."""


@contextmanager
def no_folder_either(name: str) -> Iterator[None]:
    """A mistyped `demo/bench` looks like a repository's id."""
    try:
        yield
    except NotFound as error:
        raise NotFound(f"{error} (and there is no folder {name})") from error


def size_of(source: Path | bytes) -> int:
    return len(source) if isinstance(source, bytes) else source.stat().st_size


@dataclass(frozen=True)
class Repo:
    id: str

    def __post_init__(self) -> None:
        if os.path.isfile(self.id):  # noqa: PTH113 (it may be any text)
            raise InputError(f"{self.id}: is a file here, so it is not taken for a repository's id")
        try:
            validate_repo_id(self.id)
        except HFValidationError as error:
            raise InputError(f"{self.id}: not a repository's id: {error}") from error
        if "/" not in self.id:
            raise InputError(f"{self.id}: not a repository's id; write it as OWNER/NAME")

    @classmethod
    def instead_of_folder(cls, name: str) -> "Snapshot":
        """The commit of `OWNER/NAME[@REVISION]`, given where a folder might have been."""
        repo_id, _, revision = name.partition("@")
        try:
            repo = cls(repo_id)
        except InputError as error:
            raise InputError(f"{name}: no such folder, nor an id of the form OWNER/NAME") from error
        with no_folder_either(name):
            return repo.at(revision or None)

    @cached_property
    def api(self) -> HfApi:
        return HfApi(library_name="reasonav")

    def at(self, revision: str | None = None) -> "Snapshot":
        """The commit that a branch or tag names now; by default, the head of `main`."""
        request = partial(self.api.dataset_info, self.id, revision=revision, timeout=TIMEOUT_SECONDS)
        info = ask_hub(f"{self.id}@{revision}" if revision else self.id, request)
        return Snapshot(self, str(info.sha), bool(info.private))


@dataclass(frozen=True)
class Snapshot:
    """One commit. All reading goes through its hash, so a push in between changes nothing."""

    repo: Repo
    commit: str
    private: bool

    def __str__(self) -> str:
        return f"{self.repo.id}@{self.commit[:12]}"

    @cached_property
    def files(self) -> dict[str, RepoFile]:
        def listed() -> dict[str, RepoFile]:
            tree = self.repo.api.list_repo_tree(
                self.repo.id, recursive=True, revision=self.commit, repo_type="dataset"
            )
            return {item.path: item for item in tree if isinstance(item, RepoFile)}

        return ask_hub(f"listing {self}", listed)

    def stream(self, path: str, span: range | None = None) -> Generator[bytes, None, None]:
        """A file's bytes, or exactly those of `span`, from one request that is not retried.

        The Hub serves ranges at this address whether the file is kept in git, LFS or Xet.
        """
        url = hf_hub_url(self.repo.id, path, repo_type="dataset", revision=self.commit)
        headers = build_hf_headers(library_name="reasonav")
        if span is not None:
            headers |= {"Range": f"bytes={span.start}-{span.stop - 1}", "Accept-Encoding": "identity"}
        with get_session().stream("GET", url, headers=headers, timeout=TIMEOUT_SECONDS) as response:
            if response.status_code >= 400:
                response.read()
            hf_raise_for_status(response)
            if span is None:
                yield from response.iter_bytes()
                return
            # A mirror may ignore the range, and send the file from its start.
            sent = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
            position = int(sent[1]) if sent else 0
            for chunk in response.iter_bytes():
                if position >= span.stop:
                    return
                yield chunk[max(span.start - position, 0) : span.stop - position]
                position += len(chunk)
            if position < span.stop:
                raise ReasonAVError(
                    f"{self}/{path}: is shorter than the manifest says; it must be pushed again"
                )

    def read(self, path: str) -> bytes:
        def whole() -> bytes:
            data = bytearray()
            with closing(self.stream(path)) as stream:
                for chunk in stream:
                    data += chunk
                    check_size(len(data), f"{self}/{path}")
            return bytes(data)

        return ask_hub(f"{self}/{path}", whole)

    def sha256(self, path: str) -> str:
        """From the listing. A small file that git itself keeps has only a SHA-1 there, and is read."""
        stored = self.files[path].lfs
        return stored.sha256 if stored else hashlib.sha256(self.read(path)).hexdigest()

    def has(self, path: str, local: Path | bytes, sha256: str) -> bool:
        """Whether `path` is this file or content, whose SHA-256 is known. Nothing is downloaded."""
        file = self.files.get(path)
        if file is None or file.size != size_of(local):
            return False
        if file.lfs:
            return file.lfs.sha256 == sha256
        blob = b"blob %d\0%s" % (file.size, local if isinstance(local, bytes) else local.read_bytes())
        return file.blob_id == hashlib.new("sha1" if len(file.blob_id) == 40 else "sha256", blob).hexdigest()

    def manifest(self, kept: Path | None = None) -> Manifest:
        """The manifest. With a folder to keep it in, an unchanged list of files is not fetched again."""
        if kept is None:
            with temporary_folder() as folder:
                return self.manifest(folder)
        self._fetch_manifest(kept)
        with suppress(ReasonAVError):  # it may have been damaged on the way
            return read_manifest(kept, self)
        self._fetch_manifest(kept)
        try:
            return read_manifest(kept, self)
        except ReasonAVError as error:
            raise BadManifest(str(error)) from error

    def _fetch_manifest(self, kept: Path) -> None:
        try:
            write_file(kept / ARCHIVES, head := self.read(ARCHIVES))
            if not ((kept / FILES).is_file() and sha256_file(kept / FILES).encode() in head):
                write_file(kept / FILES, self.read(FILES))
        except NotFound as error:
            raise NotFound(f"{self}: not a release, as it lacks {ARCHIVES} or {FILES}") from error
