from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import reasonav
from reasonav.cli.options import WHISPER, Device, Engine, Json, Strict, argument, option, output
from reasonav.cli.printing import counted, finish, listed, notes

if TYPE_CHECKING:
    from reasonav.editbench.annotating.report import AnnotateReport

app = typer.Typer()


@app.command()
def annotate(
    clips: Annotated[Path, argument("CLIPS", "A folder of videos, or one video.")],
    corpus: Annotated[Path, output("CORPUS", "The folder to write, or a .jsonl table in it.")],
    label: Annotated[list[str], option("TEXT", "What to find; may be repeated.")] = ["person"],  # noqa: B006
    separator: Annotated[
        str | None, option("MODULE:FUNCTION", "A plug-in that gives stems in place of RNNoise, or none.")
    ] = None,
    references: Annotated[Path | None, option("DIR", "Reference images, in place of cut-out ones.")] = None,
    device: Device = "auto",
    detector: Annotated[str, option("MODEL", "What finds the labels.")] = "google/owlvit-base-patch32",
    common_detector: Annotated[
        str, option("MODEL", "What finds common classes.")
    ] = "facebook/detr-resnet-50",
    tracker: Annotated[str, option("MODEL", "The SAM2 that follows them.")] = "facebook/sam2.1-hiera-tiny",
    whisper: Annotated[str, option("MODEL", "The Whisper that times words.")] = WHISPER,
    language: Annotated[
        str | None, option("CODE", "What is spoken. By default, or with auto, it is found.")
    ] = None,
    sound_model: Annotated[
        str | None, option("MODEL", "What names sounds, or none. By default, the scorer's.")
    ] = None,
    threshold: Annotated[float, option("SCORE", "The least score of a detection.")] = 0.1,
    stride: Annotated[int, option("N", "SAM2 sees every Nth frame, and more in quick motion.")] = 8,
    size: Annotated[int, option("PIXELS", "SAM2's working size; it was trained at 1024.")] = 512,
    clip_seconds: Annotated[float, option("SECONDS", "Longer shots are split.")] = 10.0,
    clips_per_video: Annotated[int | None, option("N", "Keep only each video's first N clips.")] = None,
    workers: Annotated[int | None, option("N", "Processes that each hold the models.", min=1)] = None,
    engine: Engine = "local",
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Make a corpus from plain videos: masks, stems and words.

    It needs the extra `models`. A MODEL is a Hub name or a folder.
    """
    report = reasonav.annotate(
        clips,
        corpus,
        labels=label,
        separator=separator,
        device=device,
        detector=detector,
        tracker=tracker,
        whisper=whisper,
        language=None if language == "auto" else language,
        threshold=threshold,
        stride=stride,
        size=size,
        clip_seconds=clip_seconds,
        clips_per_video=clips_per_video,
        workers=workers,
        engine=engine,
        references=references,
        common_detector=common_detector,
        sound_model=sound_model,
    )
    table = corpus / report.corpus if corpus.is_dir() else corpus
    finish(report, _summary(report, table), as_json, strict and bool(report.rejected))


def _summary(report: "AnnotateReport", table: Path) -> Iterator[str]:
    yield from listed((rejection.reason for rejection in report.rejected), "recording", "gave no row")
    yield from notes(report.notes)
    if bare := len(report.rows) - report.rows_with_stems:
        yield (
            f"{counted(bare, 'row')} of {len(report.rows):,} had no stems. Run `reasonav mix`, or put "
            "NAME.target.wav beside a video, to fill "
            f"{', '.join(track.partition('_')[0] for track in report.tracks_needing_stems)}."
        )
    videos = counted(len({row.file for row in report.rows}), "video")
    yield f"Wrote {counted(len(report.rows), 'row')} from {videos} to {table}."
