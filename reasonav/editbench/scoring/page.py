"""What `report.html` plays of a sample."""

from pathlib import PurePath

from reasonav.core.runner import Failure
from reasonav.editbench.scoring.cases import Case
from reasonav.editbench.scoring.sample import ScoreJob
from reasonav.media.folders import VIDEO_SUFFIXES
from reasonav.report.clips import ClipCopier, Playback
from reasonav.scoring.edit import MeasuredEdit


def playback(job: ScoreJob, outcome: MeasuredEdit | Failure, clips: ClipCopier | None) -> Playback:
    """Without `clips`, it names no files."""
    measured = MeasuredEdit() if isinstance(outcome, Failure) else outcome
    files: dict[str, str | None] = {}
    # A clip that cannot be read is not opened again here, where a crash would end the run.
    if clips and (job.case.sample or not isinstance(outcome, Failure)):
        files = _of_source(job.case, clips)
        if not (isinstance(outcome, Failure) or outcome.faults):
            files |= {
                part: clips.add_clip(job.given[part]) for part in ("video", "audio") if part in job.given
            }
            if files.get("video") and not job.writes_sound:
                files["audio"] = files.get("source")
        files |= {name: clips.add(png, ".png") for name, png in measured.illustration.pictures.items()}
    return Playback(
        instruction=job.case.instruction,
        frames=measured.frames or None,
        window=measured.window if measured.frames else None,
        files={name: path for name, path in files.items() if path},
        changed=measured.illustration.changed,
        findings=tuple((name, f"{value:.2f}") for name, value in measured.checks.items()),
    )


def _of_source(case: Case, clips: ClipCopier) -> dict[str, str | None]:
    """The source's files for the page. A table's mask is shown only if it is a video."""
    files: dict[str, str | None] = {}
    for name, column in {"source": "video", "region": "mask", "reference": "ref_image"}.items():
        if (stored := case.files.get(column)) is None:
            continue
        suffix = PurePath(stored.path).suffix.lower()
        if case.sample or name == "reference":
            files[name] = clips.add(stored.read(), suffix)
        elif name == "source" or suffix in VIDEO_SUFFIXES:
            files[name] = clips.add_clip(stored.file)
    return files
