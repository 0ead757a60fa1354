"""`make bench`: the tables of `docs/performance.md`. Name benchmarks to run only those."""

import compileall
import sys
import tempfile
from pathlib import Path

import reasonav
from benchmarks import full_size, media_speed, release_speed, startup_speed
from benchmarks.harness import HEADER

RATIOS = {
    "build": media_speed.build,
    "rebuild": media_speed.rebuild,
    "score": media_speed.score,
    "models": media_speed.score_with_models,
    "shard": release_speed.shard,
    "validate": startup_speed.validate,
    "help": startup_speed.help_page,
}
SIZES = {
    "full": full_size.whole_way,
    "metadata": full_size.metadata,
    "selection": full_size.selection,
    "long": full_size.long_source,
}

if __name__ == "__main__":
    wanted = sys.argv[1:] or [*RATIOS, *SIZES]
    if unknown := set(wanted) - {*RATIOS, *SIZES}:
        sys.exit(f"no benchmark is named {', '.join(unknown)}; there are {', '.join([*RATIOS, *SIZES])}")
    compileall.compile_dir(reasonav.__path__[0], quiet=1)  # as pip has done for every peer
    for header, benchmarks in ((HEADER, RATIOS), (full_size.HEADER, SIZES)):
        if names := [name for name in benchmarks if name in wanted]:
            print(f"\n{header}")
        for name in names:
            with tempfile.TemporaryDirectory() as work:
                for row in benchmarks[name](Path(work)):
                    print(row, flush=True)
