from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import reasonav
from reasonav.cli.options import ON_THE_HUB, Json, SubTracks, argument, flag, option, output
from reasonav.cli.printing import counted, finish

if TYPE_CHECKING:
    from reasonav.release.hub.push import Pushed

app = typer.Typer()


@app.command()
def push(
    release: Annotated[Path, argument("RELEASE", "The release to publish.")],
    repo_id: Annotated[str, argument("REPO_ID", "The dataset on the Hub, as OWNER/NAME.")],
    tag: Annotated[str | None, option("TAG", "Tag the commit. A tag never moves.")] = None,
    dry_run: Annotated[bool, flag("--dry-run", "Say what would change, and change nothing.")] = False,
    public: Annotated[bool, flag("--public", "Create the repository as public, and not as private.")] = False,
    private: Annotated[bool, flag("--private", "Refuse a repository that is public already.")] = False,
    create_pr: Annotated[bool, flag("--create-pr", "Open a pull request, and leave main alone.")] = False,
    as_json: Json = False,
) -> None:
    """Publish a release on the Hub, as one commit."""
    pushed = reasonav.push(
        release, repo_id, tag=tag, dry_run=dry_run, public=public, private=private, create_pr=create_pr
    )
    finish(pushed, _push_lines(pushed), as_json)


def _push_lines(pushed: "Pushed") -> Iterator[str]:
    files = f"{counted(len(pushed.uploaded), 'file')} ({counted(pushed.uploaded_bytes, 'byte')})"
    stale = counted(len(pushed.deleted), "stale file")
    if not pushed.uploaded:
        yield f"{pushed.repo_id} has this release already, in {pushed.commit}."
    elif pushed.dry_run:
        yield from (f"+ {path}" for path in pushed.uploaded)
        yield from (f"- {path}" for path in pushed.deleted)
        yield f"Would commit {files} to {pushed.repo_id}, and delete {stale}."
    else:
        place = (
            f"pull request {pushed.pull_request} of {pushed.repo_id}"
            if pushed.pull_request
            else pushed.repo_id
        )
        yield f"Committed {files} to {place}, and deleted {stale}: {pushed.commit}"
    state = "private; only you and those whom you let in can read it" if pushed.private else "public"
    yield f"{pushed.repo_id} {'would be' if pushed.dry_run else 'is'} {state}."
    if pushed.tag:
        yield f"Tag: {pushed.tag}{' (dry run)' if pushed.dry_run else ''}"


@app.command()
def pull(
    repo_id: Annotated[str, argument("REPO_ID", f"A release, as {ON_THE_HUB}.")],
    folder: Annotated[Path, output("DIR", "The bench to write or bring up to date.")],
    revision: Annotated[str | None, option("REV", "A tag, branch or commit; by default, main.")] = None,
    sub_tracks: SubTracks = None,
    raw: Annotated[bool, flag("--raw", "Fetch raw/ too.")] = False,
    as_json: Json = False,
) -> None:
    """Fetch a release from the Hub, verified and unpacked."""
    pulled = reasonav.pull(repo_id, folder, revision=revision, sub_tracks=sub_tracks or (), raw=raw)
    lines = [
        f"{folder} holds {counted(pulled.files, 'file')} of {repo_id} at {pulled.commit}.",
        f"Fetched {counted(pulled.fetched_bytes, 'byte')}.",
    ]
    finish(pulled, lines, as_json)
