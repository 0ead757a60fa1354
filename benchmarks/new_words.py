"""The word swaps and new endings that everyday sentences get, to be read and judged.

    python -m benchmarks.new_words benchmarks/sentences/held_out.txt [WRITER]

Both files of sentences are model-written. The writers' constants were set on `tuning.txt`.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from reasonav.core.hashing import seeded
from reasonav.editbench.demo.synthesis import timed
from reasonav.editbench.evidence.words import Writer, sentences
from reasonav.editbench.tracks import rewording
from reasonav.editbench.tracks.writers import open_writer

KINDS = {
    "swap": (rewording.open_swaps, rewording.swaps),
    "rewrite": (rewording.open_rewrites, rewording.rewrites),
}


def proposals(line: str, kind: str, writer: Writer | None) -> Iterator[tuple[str, str]]:
    """The new words, and the sentence with both, in the order in which a build tries them."""
    words, (for_writer, from_lexicon) = timed(line), KINDS[kind]
    changes = chain(for_writer(words, seeded(line)) if writer else (), from_lexicon(words, seeded(line)))
    for change in changes:
        new, place = change.new, change.place
        if writer and not new:
            own = next(found for found in sentences(words) if place.stop <= found.stop)
            within = slice(place.start - own.start, place.stop - own.start)
            new = writer.propose(words[own], within, seeded(line, place.start)) or ""
        if new:
            before, old, after = (
                " ".join(w.word for w in words[part])
                for part in (slice(place.start), place, slice(place.stop, None))
            )
            yield (
                new,
                f"{before} [{old} -> {new}] {after}{'' if change.writer or not change.new else ' (lexicon)'}",
            )


def main(path: Path, name: str) -> None:
    lines, writer = path.read_text(encoding="utf-8").splitlines(), open_writer(name)
    for kind in KINDS:
        used: Counter[str] = Counter()
        for line in lines:
            new, shown = next(proposals(line, kind, writer), ("", f"NONE: {line}"))
            used.update([new] if new else [])
            print(f"{kind}: {shown}", flush=True)
        most = max(used.values(), default=0)
        print(f"{used.total()} of {len(lines)} sentences got a {kind}; the commonest served {most}.\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "models")
