"""The two commands that serve a page."""

import json
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import reasonav
from reasonav.cli.options import Json, argument, flag, option
from reasonav.cli.printing import counted, finish, reasons

if TYPE_CHECKING:
    from reasonav.report.server import Server

app = typer.Typer()

Port = Annotated[int | None, option("N", "The port on 127.0.0.1, or 0 for any.", "--port", min=0, max=65535)]
Browse = Annotated[bool, flag("--open", "Open the page in a browser.")]


def _serve(server: "Server", title: str, browse: bool, as_json: bool) -> None:
    with server, suppress(KeyboardInterrupt):
        print(
            json.dumps({"url": server.url}) if as_json else f"{title} at {server.url} (Ctrl-C stops)",
            flush=True,
        )
        if browse:
            webbrowser.open(server.url_for_once())
        server.wait()


@app.command()
def review(
    bench: Annotated[Path, argument("BENCH", "The bench to review.")],
    samples: Annotated[int, option("N", "How many samples to list at a time.", min=1)] = 80,
    port: Port = None,
    browse: Browse = False,
    as_json: Json = False,
) -> None:
    """Accept, correct or reject samples in a browser, until Ctrl-C."""
    _serve(reasonav.review(bench, samples=samples, port=port), "Review", browse, as_json)


@app.command()
def view(
    results: Annotated[list[Path], argument("RESULTS", "One or more methods' results.")],
    ratings: Annotated[Path | None, option("FILE", "Rate the outputs blind, and save to this CSV.")] = None,
    rater: Annotated[str | None, option("NAME", "Who rates, where several people do.")] = None,
    shared: Annotated[bool, flag("--shared", "Rank on the samples that all the results have.")] = False,
    save: Annotated[
        bool, flag("--save-previews", "Serve nothing; convert the clips that the written page cannot play.")
    ] = False,
    port: Port = None,
    browse: Browse = False,
    as_json: Json = False,
) -> None:
    """See any output, and why it scored as it did, until Ctrl-C."""
    if save:
        done = reasonav.save_previews(results)
        lines = [
            *reasons(done.failed, "clip", "could not be converted"),
            f"Saved {counted(done.saved, 'preview')}.",
        ]
        finish(done, lines, as_json)
    server = reasonav.view(results, ratings=ratings, rater=rater, shared=shared, port=port)
    _serve(server, "Rate" if ratings else "Results", browse, as_json)
