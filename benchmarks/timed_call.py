"""Runs a command, and prints how long its Python function took: `python -m benchmarks.timed_call WORDS`."""

import sys
import time
from importlib import import_module
from pkgutil import resolve_name

from reasonav.cli import main

_FUNCTIONS = {
    "echoscout eval": "evaluate",
    "echoscout train": "train_policy",
}

if __name__ == "__main__":
    words = sys.argv[1:]
    group = words[:1] if words[0] in ("agent", "compass", "echoscout") else []
    name = _FUNCTIONS.get(" ".join(words[:2])) or words[len(group)].replace("-", "_")
    module = import_module(".".join(["reasonav", *group]))
    resolve_name(f"{module.__name__}:{'import_published' if name == 'import' else name}")
    start = time.perf_counter()
    try:
        main()
    finally:
        print(f"\n{time.perf_counter() - start}")
