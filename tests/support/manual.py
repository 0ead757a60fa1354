"""The manual's pages, and the examples in them."""

import re
import shlex

from tests.support.commands import COMMANDS
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page):
    """Each fenced block's language and text."""
    return _BLOCK.findall(page.read_text("utf-8"))


def spans(page):
    """The `code` within the prose."""
    return [
        " ".join(span.split()) for span in re.findall(r"`([^`]+)`", _BLOCK.sub("", page.read_text("utf-8")))
    ]


def shell_lines(text):
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.replace("\\\n", " ").splitlines())
    return list(filter(None, lines))


def arguments_of(line):
    """What follows `reasonav` in a shell line, or None if the line is another program's."""
    found = re.fullmatch(r"(?:\w+=\S+ )*(?:.* -m )?reasonav (.*)", line)
    return found and shlex.split(found[1])


def command_of(arguments):
    """The name of the command that these arguments start with, and the rest of them."""
    for length in (1, 2, 3):
        if (name := " ".join(arguments[:length])) in COMMANDS:
            return name, arguments[length:]
    raise LookupError(f"no such command: reasonav {' '.join(arguments)}")
