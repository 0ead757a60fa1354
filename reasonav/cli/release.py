from pathlib import Path
from typing import Annotated

import typer

import reasonav
from reasonav.cli.options import ON_THE_HUB, Json, Strict, argument, flag, option, output
from reasonav.cli.printing import counted, finish, finish_check, pending_note

app = typer.Typer()

_ANYWHERE = f"A release's folder, or {ON_THE_HUB}."


@app.command()
def shard(
    bench: Annotated[Path, argument("BENCH", "The bench to pack.")],
    release: Annotated[Path, output("RELEASE", "The release to write or replace.")],
    shard_size: Annotated[str | None, option("SIZE", "The largest tar, such as 500MB.")] = None,
    plain: Annotated[bool, flag("--plain", "Pack any folder, as tars and checksums only.")] = False,
    hidden: Annotated[bool, flag("--hidden", "With --plain, pack hidden files too.")] = False,
    license: Annotated[str | None, option("ID", "The data's licence, such as cc-by-4.0.")] = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Pack a bench as a release: tars, Parquet, checksums, a card."""
    manifest = reasonav.shard(
        bench, release, shard_size=shard_size, plain=plain, hidden=hidden, license=license
    )
    files = sum(archive.members for archive in manifest.archives)
    lines = [
        *(f"Left out {finding}" for finding in manifest.left_out),
        f"Wrote {counted(files, 'file')} in {counted(len(manifest.archives), 'tar')} to {release}.",
        f"Digest: {manifest.digest}",
        *pending_note(bench),
    ]
    result = {"digest": manifest.digest, "archives": manifest.archives, "left_out": manifest.left_out}
    finish(result, lines, as_json, strict and bool(manifest.left_out))


@app.command()
def verify(release: Annotated[str, argument("RELEASE", _ANYWHERE)], as_json: Json = False) -> None:
    """Name each missing, extra or changed file of a release."""
    finish_check(reasonav.verify(release), "Every file matches the manifest.", as_json)


@app.command()
def extract(
    release: Annotated[Path, argument("RELEASE", "The release to unpack.")],
    folder: Annotated[Path, output("DIR", "Where its files go.")],
    overwrite: Annotated[bool, flag("--overwrite", "Replace files that differ.")] = False,
    as_json: Json = False,
) -> None:
    """Verify a release, and unpack it safely."""
    files = reasonav.extract(release, folder, overwrite=overwrite)
    result = {"files": len(files), "bytes": sum(entry.size for entry in files)}
    finish(result, [f"Unpacked {counted(len(files), 'file')} to {folder}."], as_json)


@app.command()
def diff(
    first: Annotated[str, argument("A", _ANYWHERE)],
    second: Annotated[str, argument("B", "The same, for the later release.")],
    strict: Annotated[bool, flag("--strict", "Exit 1 if any sample differs.")] = False,
    as_json: Json = False,
) -> None:
    """Say which samples differ between two releases."""
    found = reasonav.diff(first, second)
    lines = [
        *(f"+ {name}" for name in found.added),
        *(f"- {name}" for name in found.removed),
        *(f"~ {name}: {', '.join(paths)}" for name, paths in found.changed.items()),
        f"{len(found.added):,} added, {len(found.removed):,} removed, {len(found.changed):,} changed, "
        f"{found.unchanged:,} unchanged; {counted(len(found.rewritten), 'file')} of the release rewritten.",
    ]
    finish(found, lines, as_json, strict and bool(found))
