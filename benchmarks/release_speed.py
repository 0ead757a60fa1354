"""`shard --plain` and `verify` on 2 GB in 6,000 files, which are in the page cache for all."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, run, seconds, tool
from reasonav.core.hashing import sha256_file

FILES, BYTES = 6000, 2 * 10**9


def _media(folder: Path) -> list[Path]:
    chance = np.random.default_rng(0)
    sizes, noise = chance.lognormal(0, 0.8, FILES), chance.bytes(2**24)
    paths = [
        folder / ("videos", "audios", "masks")[number % 3] / f"{number:05d}.bin" for number in range(FILES)
    ]
    for path, size in zip(paths, (sizes / sizes.sum() * BYTES).astype(int), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((path.name.encode() + noise[:size])[:size])
    return paths


def _webdataset(paths: list[Path], out: Path) -> None:
    import webdataset

    with webdataset.ShardWriter(str(out / "%03d.tar"), maxsize=10**9, verbose=0) as writer:
        for path in paths:
            content = path.read_bytes()
            hashlib.sha256(content).hexdigest()
            writer.write({"__key__": path.stem, "bin": content})
    for tar in out.iterdir():
        sha256_file(tar)


def shard(work: Path) -> Iterator[Figure]:
    media, out = work / "media", work / "out"
    paths = _media(media)

    def empty() -> None:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        os.sync()

    def tar_and_openssl() -> None:
        for folder in media.iterdir():
            run(["tar", "-cf", out / f"{folder.name}.tar", "-C", media, folder.name])
            run(["openssl", "dgst", "-sha256", *folder.iterdir(), out / f"{folder.name}.tar"])

    peers = {
        "`tar` and `openssl dgst`": seconds(tar_and_openssl, 3, empty),
        "webdataset's writer, with hashing": seconds(lambda: _webdataset(paths, out), 3, empty),
    }
    ours = seconds(tool("reasonav", "shard", "--plain", media, "-o", out), 3, empty)
    for peer, theirs in peers.items():
        yield Figure("`shard --plain`, 2 GB in 6,000 files", peer, ours, theirs, 0.5)
    hashing = seconds(["openssl", "dgst", "-sha256", *out.glob("archives/*")], 3)
    yield Figure(
        "`verify`, the same", "one core's SHA-256", seconds(tool("reasonav", "verify", out), 3), hashing, 0.6
    )
