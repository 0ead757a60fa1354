"""`make bench`: the tables of `docs/performance.md`. Name benchmarks to run only those."""

import compileall
import sys
import tempfile
from pathlib import Path

import reasonav
from benchmarks import every_command, full_size, media_speed, release_speed, startup_speed
from benchmarks.harness import HEADER

RATIOS = {
    "build": media_speed.build,
    "rebuild": media_speed.rebuild,
    "score": media_speed.score,
    "ray": media_speed.ray_scaling,
    "shard": release_speed.shard,
    "validate": startup_speed.validate,
    "help": startup_speed.help_page,
    "loader": media_speed.data_loader,
    "score-release": every_command.score,
    "score-edit": every_command.score_edit,
    "annotate": every_command.annotate,
    "agent": every_command.agent,
    "agreement": every_command.agreement,
}
COMMANDS = {"commands": every_command.table}
SIZES = {
    "full": full_size.whole_way,
    "metadata": full_size.metadata,
    "selection": full_size.selection,
    "long": full_size.long_source,
}

if __name__ == "__main__":
    names = [*RATIOS, *COMMANDS, *SIZES]
    wanted = sys.argv[1:] or names
    if unknown := set(wanted) - set(names):
        sys.exit(f"no benchmark is named {', '.join(unknown)}; there are {', '.join(names)}")
    compileall.compile_dir(reasonav.__path__[0], quiet=1)  # as pip has done for every peer
    for header, benchmarks in ((HEADER, RATIOS), (every_command.HEADER, COMMANDS), (full_size.HEADER, SIZES)):
        if names := [name for name in benchmarks if name in wanted]:
            print(f"\n{header}")
        for name in names:
            with tempfile.TemporaryDirectory() as work:
                for row in benchmarks[name](Path(work)):
                    print(row, flush=True)
