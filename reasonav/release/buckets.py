"""Splitting by size: into shards such that one change rewrites one shard, or into batches in order."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

T = TypeVar("T")


def buckets(sizes: Mapping[str, int], limit: float) -> dict[str, list[str]]:
    """The keys of each bucket, by its name.

    A bucket is the keys whose hash starts with the bits of its name. One that is over `limit` is
    halved on the next bit, until it fits or has a single key. All keys in one bucket are named "".
    """
    hashes = {key: int.from_bytes(hashlib.sha256(key.encode()).digest(), "little") for key in sizes}

    def split(name: str, keys: list[str]) -> Iterator[tuple[str, list[str]]]:
        if len(keys) > 1 and sum(sizes[key] for key in keys) > limit:
            for bit in (0, 1):
                yield from split(f"{name}{bit}", [key for key in keys if hashes[key] >> len(name) & 1 == bit])
        elif keys:
            yield name, keys

    return dict(split("", sorted(sizes)))


def batches(items: Iterable[T], size_of: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Consecutive items of at most `limit` in all. A larger item is a batch of its own."""
    batch: list[T] = []
    size = 0
    for item in items:
        if batch and size + size_of(item) > limit:
            yield batch
            batch = []
            size = 0
        batch.append(item)
        size += size_of(item)
    yield batch
