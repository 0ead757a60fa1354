"""Fetching members straight out of the Hub's tars, as few ranges of bytes."""

import hashlib
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from reasonav.core.errors import ReasonAVError, listing
from reasonav.core.hashing import sha256_file
from reasonav.core.progress import progress
from reasonav.release.hub.repo import Snapshot
from reasonav.release.hub.retries import ask_hub
from reasonav.release.manifest import Entry, by_archive
from reasonav.release.unpacking import need_room
from reasonav.release.verify import CHANGED

_CONNECTIONS = 8
_ROUNDS = 3
# Neighbours are a header and some padding apart. Reading over a gap this small beats asking again.
_GAP_BYTES = 8 * 2**10
# A longer range is split, so that one large tar still uses every connection.
_SPAN_BYTES = 128 * 2**20


@dataclass
class Download:
    """Files grow in `incoming` under names that fix their content, so a later run goes on from any byte."""

    snapshot: Snapshot
    incoming: Path
    fetched: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _stopped: threading.Event = field(default_factory=threading.Event)

    def place(self, entry: Entry) -> Path:
        return self.incoming / hashlib.sha256(f"{entry.sha256}{entry.path}".encode()).hexdigest()

    def fetch(self, entries: Sequence[Entry]) -> None:
        """Leave each entry at its `place`, with the manifest's hash."""
        self.incoming.mkdir(exist_ok=True)
        for _ in range(_ROUNDS):
            size = sum(max(entry.size - self._held(entry), 0) for entry in entries)
            need_room(self.incoming, size)
            with progress("Downloading", size, in_bytes=True) as advance:
                entries = self._round(entries, advance)
            if not entries:
                return
        spoilt = listing(f"{entry.holder}: {entry.path} {CHANGED}" for entry in entries)
        raise ReasonAVError(
            f"{self.snapshot}: is damaged on the Hub; each was fetched {_ROUNDS} times:{spoilt}"
        )

    def _held(self, entry: Entry) -> int:
        try:
            return self.place(entry).stat().st_size
        except FileNotFoundError:
            return 0

    def _round(self, entries: Sequence[Entry], advance: Callable[[int], None]) -> list[Entry]:
        """Fetch what is lacking, and return the entries that came out damaged."""
        for entry in entries:
            self.place(entry).touch()
        lacking = [entry for entry in entries if self._held(entry) < entry.size]
        with ThreadPoolExecutor(_CONNECTIONS) as pool:
            try:
                jobs = [
                    pool.submit(
                        ask_hub, f"{self.snapshot}/{span[0].holder}", partial(self._span, span, advance)
                    )
                    for span in _spans(lacking)
                ]
                for job in as_completed(jobs):
                    job.result()
            except BaseException:
                self._stopped.set()
                pool.shutdown(cancel_futures=True)
                raise
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            hashes = pool.map(sha256_file, map(self.place, entries))
            damaged = [entry for entry, found in zip(entries, hashes, strict=True) if found != entry.sha256]
        for entry in damaged:
            self.place(entry).unlink()
        return damaged

    def _span(self, span: Sequence[Entry], advance: Callable[[int], None]) -> None:
        """Append to each file of the span what it lacks."""
        parts = deque(
            (entry, lacking)
            for entry in span
            if (lacking := range(entry.start + self._held(entry), entry.start + entry.size))
        )
        if not parts or self._stopped.is_set():
            return
        position = parts[0][1].start
        with closing(self.snapshot.stream(span[0].holder, range(position, parts[-1][1].stop))) as stream:
            for chunk in stream:
                if self._stopped.is_set():
                    return
                end = position + len(chunk)
                while parts and parts[0][1].start < end:
                    entry, lacking = parts[0]
                    with self.place(entry).open("ab") as file:
                        count = file.write(chunk[max(lacking.start - position, 0) : lacking.stop - position])
                    with self._lock:
                        self.fetched += count
                        advance(count)
                    if lacking.stop > end:
                        break
                    parts.popleft()
                position = end


def _spans(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """The entries in runs that one request can fetch."""
    yield from ([entry] for entry in entries if entry.archive is None)
    for first, *others in by_archive(entries).values():
        span = [first]
        for entry in others:
            gap = entry.start - span[-1].start - span[-1].size
            length = entry.start - span[0].start
            if gap > _GAP_BYTES or length > _SPAN_BYTES:
                yield span
                span = []
            span.append(entry)
        yield span
