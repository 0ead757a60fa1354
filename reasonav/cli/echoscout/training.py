import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import reasonav
from reasonav.cli.options import Json, Root, Strict, flag, option, output
from reasonav.cli.printing import finish, listed

if TYPE_CHECKING:
    from reasonav.echoscout.train.run import Training

app = typer.Typer()


@app.command()
def train(
    root: Root,
    out: Annotated[Path, output("RUN", "Where to write the policy; a stopped run here is resumed.")],
    config: Annotated[
        str, option("NAME|FILE", "compact, compact-whisper, smolvlm2, or a TOML file.")
    ] = "compact",
    ablation: Annotated[bool, flag("--ablation", "Give the steps of SFT to AV-IDM.")] = False,
    seed: Annotated[int | None, option("N", "The seed, in place of the config's.", min=0)] = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Train a policy that listens. Needs the extra `models`."""
    training = reasonav.echoscout.train_policy(root, out, config=config, ablation=ablation, seed=seed)
    if os.environ.get("RANK", "0") == "0":  # under `accelerate launch`, one process speaks for all
        finish(training, _training_lines(training, out), as_json, strict and bool(training.unreadable))


def _training_lines(training: "Training", folder: Path) -> Iterator[str]:
    yield f"{'':<12}{'steps':>7}{'chosen':>8}  validation loss"
    before = {measure.stage: measure.validation for measure in training.history if not measure.step}
    for stage in training.config.schedule:
        best = training.chosen(stage.name)
        fall = f"{before[stage.name]:.3f} to {best.validation:.3f}"
        yield f"{stage.name:<12}{stage.steps:>7}{best.step:>8}  {fall}"
    yield from listed(training.unreadable, "file", "could not be read")
    yield f"Wrote {folder}; evaluate it with: reasonav echoscout eval ROOT --policy {folder} -o RESULTS"
