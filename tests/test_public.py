"""The public functions, results and flags are exactly those in `public.txt`."""

import re
from pathlib import Path

from tests.support.surface import surface


def test_the_public_surface_is_the_listed_one():
    assert surface() == Path(__file__).with_name("public.txt").read_text(encoding="utf-8").splitlines()


def parts(line):
    """A line's name; its positional arguments; and its fields, flags or keyword arguments."""
    if line.startswith("$"):
        name = re.match(r"\$( [a-z][\w-]*)+", line)[0]
        words = re.split("[ /]", line.removeprefix(name))
        return name, list(filter(str.isupper, words)), set(words)
    if ": " in line:
        name, fields = line.split(": ")
        return f"{name}:", [], set(fields.split())
    name, _, arguments = line.partition("(")
    positional, _, _ = arguments.partition("*,")
    names = re.compile(r"(?:^|, )(\w+)")
    return name, names.findall(positional), set(names.findall(arguments))


def test_nothing_that_was_released_has_gone_or_moved():
    now = {name: rest for name, *rest in map(parts, surface())}
    released = (Path(__file__).parent / "stored/0.1.0.public.txt").read_text(encoding="utf-8")
    for name, positional, names in map(parts, released.splitlines()):
        assert now[name][0][: len(positional)] == positional and now[name][1] >= names, name
