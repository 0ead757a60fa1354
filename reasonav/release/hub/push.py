"""Publishing a release as one commit. Every step can be repeated, so a second run finishes a broken one."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from huggingface_hub.errors import HfHubHTTPError

from reasonav.core.errors import InputError, ReasonAVError, listing
from reasonav.core.files import StrPath, is_hidden
from reasonav.release.hub.publishing import Publication
from reasonav.release.hub.repo import BadManifest, Repo, Snapshot, size_of
from reasonav.release.hub.retries import NotFound, ask_hub
from reasonav.release.manifest import ARCHIVES, CARD, FILES, GENERATED_CARD
from reasonav.release.names import check_name
from reasonav.release.plain import NAME as PLAIN
from reasonav.release.verify import verified

# What the Hub documents.
MOST_IN_COMMIT, MOST_IN_FOLDER, MOST_IN_REPO = 100, 10_000, 100_000
_TAG = re.compile(r"(?!main\Z|HEAD\Z|[0-9a-f]{40}\Z|.*\.\.|.*\.lock\Z)\w([\w.+-]*\w)?", re.ASCII)
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Pushed:
    """`commit` holds the release. In a dry run it is None, unless the release is there already."""

    repo_id: str
    commit: str | None = None
    tag: str | None = None
    pull_request: int | None = None
    uploaded: tuple[str, ...] = ()
    uploaded_bytes: int = 0
    deleted: tuple[str, ...] = ()
    dry_run: bool = False
    private: bool = True
    """Whether the repository is private or, in a dry run, would be."""
    warnings: list[str] = field(default_factory=list)


def push(
    release: StrPath,
    repo_id: str,
    *,
    tag: str | None = None,
    dry_run: bool = False,
    private: bool = False,
    create_pr: bool = False,
    public: bool = False,
) -> Pushed:
    """Publish a release on the Hub as one commit. After any failure, call it again.

    Args:
        release: a release's folder.
        repo_id: the dataset, as `OWNER/NAME`. If it is new, it is created as private.
        tag: for the commit. A tag never moves.
        dry_run: say what would change, and change nothing.
        private: refuse a repository that is public already.
        create_pr: open a pull request, and leave `main` alone.
        public: create the repository as public, and refuse one that is private already.

    Returns:
        The `commit`, and the files that were `uploaded` and `deleted`.

    Examples:
        >>> reasonav.push("demo/release", "me/bench", tag="v1").tag
        'v1'
    """
    folder = Path(release)
    repo = Repo(repo_id)
    if tag is not None and not _TAG.fullmatch(tag):
        raise InputError(f"{tag!r} cannot be a tag; write it like v1.0")
    if public and private:
        raise InputError("give --public or --private, not both")
    manifest, beside = verified(folder)
    check_name(repo_id.partition("/")[2], manifest.stored)
    local = Publication(folder, manifest, repo)
    result = Pushed(repo_id=repo_id, tag=tag, dry_run=dry_run)

    def warn(message: str) -> None:
        result.warnings.append(message)
        _log.warning("warning: %s", message)

    if beside:
        warn(f"{folder}: not part of the release, and not uploaded:{listing(f.file for f in beside)}")
    if manifest.kind != PLAIN and GENERATED_CARD not in manifest.stored:
        risk = (
            f"{folder}: was sharded by an earlier version, so it may hold reviewers' notes and private paths"
        )
        known = _head(repo, private, public, create=False)
        if public or (known and not known.private):
            raise InputError(f"{risk}; shard its bench again before you publish it")
        warn(f"{risk}; shard its bench again before you make {repo_id} public")
    head = _head(repo, private, public, create=not dry_run)
    publication = local.onto(head)
    result = replace(result, private=head.private if head else not public)
    if head and tag and (tagged := _tagged(repo, tag)):
        if local.onto(tagged).lacking(tagged):
            raise ReasonAVError(
                f"{repo_id}: the tag {tag} is another release's, and never moves; choose a new one"
            )
        if set(publication.lacking(head)) - publication.rewritten.keys():
            warn(f"{tag} is this release already; main has moved on since, and is left as it is")
        return replace(result, commit=tagged.commit)
    paths = publication.lacking(head)
    if head and not paths:
        done = head
    else:
        own = _own_files(head) if head else set()
        stale = sorted(own - publication.sha256.keys())
        # A release whose manifest was damaged on the Hub lists nothing, and is mended by pushing it again.
        if head and not create_pr and (own or head.files.keys().isdisjoint((ARCHIVES, FILES))):
            _refuse_foreign(head, set(paths) - own - {CARD, ARCHIVES, FILES})
        for message in _warnings(publication, head, paths, stale):
            warn(message)
        size = sum(size_of(publication.source(path)) for path in paths)
        result = replace(result, uploaded=tuple(paths), uploaded_bytes=size, deleted=tuple(stale))
        if head is None or dry_run:
            return result
        done, number = publication.commit(head, paths, stale, create_pr)
        if wrong := publication.lacking(done):
            raise ReasonAVError(
                f"{done}: does not have the release's hashes, and was not tagged:{listing(wrong)}"
            )
        result = replace(result, pull_request=number)
    if tag and result.pull_request:
        warn(f"{tag} was not made: merge the pull request, then run this again to tag it")
        result = replace(result, tag=None)
    elif tag and not dry_run:
        _tag(done, tag)
    return replace(result, commit=done.commit)


def _head(repo: Repo, private: bool, public: bool, create: bool) -> Snapshot | None:
    try:
        head = repo.at()
    except NotFound:
        if not create:
            return None
        ask_hub(
            f"creating {repo.id}",
            lambda: repo.api.create_repo(repo.id, repo_type="dataset", private=not public, exist_ok=True),
        )
        head = repo.at()
    if private and not head.private:
        raise InputError(f"{repo.id}: is public already; make it private in its settings, or drop --private")
    if public and head.private:
        raise InputError(f"{repo.id}: is private already; make it public in its settings, or drop --public")
    return head


def _tagged(repo: Repo, tag: str) -> Snapshot | None:
    refs = ask_hub(
        f"listing the tags of {repo.id}", lambda: repo.api.list_repo_refs(repo.id, repo_type="dataset")
    )
    if tag in (branch.name for branch in refs.branches):
        raise InputError(f"{repo.id}: has a branch named {tag}; choose another tag")
    return repo.at(tag) if tag in (known.name for known in refs.tags) else None


def _tag(snapshot: Snapshot, tag: str) -> None:
    repo = snapshot.repo

    def create() -> None:
        """A 409 means that the tag is there, or only that the repository was busy."""
        try:
            repo.api.create_tag(repo.id, tag=tag, revision=snapshot.commit, repo_type="dataset")
        except HfHubHTTPError as error:
            if error.response.status_code != 409 or not _tagged(repo, tag):
                raise

    ask_hub(f"tagging {snapshot}", create)
    # It may be there from a repeated request, or because someone else has just made it.
    if (found := repo.at(tag)).commit != snapshot.commit:
        raise ReasonAVError(f"{snapshot}: is published, but {tag} has meanwhile been given to {found}")


def _own_files(head: Snapshot) -> set[str]:
    """The files that an earlier push put there, by its manifest. Without one, none is known to be ours."""
    if ARCHIVES in head.files:
        with suppress(NotFound, BadManifest):
            return {path for path in head.manifest().stored if path in head.files and not is_hidden(path)}
    return set()


def _refuse_foreign(head: Snapshot, paths: set[str]) -> None:
    if foreign := sorted(paths.intersection(head.files)):
        raise InputError(
            f"{head.repo.id}: has files that no release put there, and that this one would replace; delete "
            f"them on the Hub, or propose the change with --create-pr:{listing(foreign)}"
        )


def _warnings(
    publication: Publication, head: Snapshot | None, paths: Sequence[str], stale: Sequence[str]
) -> Iterator[str]:
    there = set(head.files if head else ())
    remedy = "a larger --shard-size makes fewer"
    if (count := len(paths) + len(stale)) > MOST_IN_COMMIT:
        yield f"the commit has {count:,} files, and over {MOST_IN_COMMIT} it may time out; {remedy}"
    after = there.difference(stale) | publication.sha256.keys()
    if len(after) > MOST_IN_REPO:
        yield f"the repository would have {len(after):,} files, over the Hub's {MOST_IN_REPO:,}; {remedy}"
    for folder, count in Counter(path.rpartition("/")[0] for path in after).items():
        if count > MOST_IN_FOLDER:
            yield f"{folder}/ would have {count:,} files, over the Hub's {MOST_IN_FOLDER:,}; {remedy}"
