"""The command line: argument parsing and printing, nothing else.

A command imports its work only when it runs, so that `--help` is quick.
"""

import sys
from importlib import import_module
from typing import Annotated

import typer

import reasonav
from reasonav.core.errors import ReasonAVError
from reasonav.core.garbage import collect_seldom
from reasonav.core.progress import SHOWN

# Each module has an `app` with its commands.
_MODULES = (
    "demo",
    "annotate",
    "mix",
    "build",
    "importing",
    "review",
    "validate",
    "leakage",
    "release",
    "hub",
    "run",
    "score",
    "compass",
    "agent",
    "echoscout",
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in _MODULES:
    app.add_typer(import_module(f"{__name__}.{_module}").app)


def _print_version(asked: bool) -> None:
    if asked:
        print(reasonav.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Build, publish and score benchmarks of audio-video editing."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. An expected failure prints its cause, never a traceback."""
    if arguments is None:
        collect_seldom()
    shown = SHOWN.set(True)
    try:
        app(arguments, prog_name="reasonav")
    except SystemExit as stop:
        if stop.code == 130:  # Typer's answer to Ctrl-C
            print("interrupted; run the same command again to finish", file=sys.stderr)
        raise
    except ReasonAVError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except OSError as error:
        print(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}",
            file=sys.stderr,
        )
        sys.exit(1)
    finally:
        SHOWN.reset(shown)
