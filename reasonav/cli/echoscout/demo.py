from pathlib import Path

import typer

import reasonav
from reasonav.cli.echoscout.building import root_lines
from reasonav.cli.echoscout.evaluating import task_lines
from reasonav.cli.options import DemoFolder, Json, Workers
from reasonav.cli.printing import finish

app = typer.Typer()


@app.command()
def demo(
    folder: DemoFolder = Path("demo/echoscout"),
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Draw scenes and sounds, then build, shard and evaluate."""
    result = reasonav.echoscout.demo(folder, workers=workers)
    lines = (
        f"Drew synthetic scenes and sounds: {result.sources}",
        *root_lines(result.report, result.root),
        f"Wrote the release: {result.release}",
        *task_lines(result.listener),
        f"See {result.results / 'report.html'}, which replays the episodes.",
    )
    finish(result, lines, as_json)
