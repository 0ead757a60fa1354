"""What `report.html` plays of a sample."""

from reasonav.core.runner import Failure
from reasonav.editbench.scoring.sample import ScoreJob
from reasonav.report.clips import ClipCopier, Playback
from reasonav.scoring.edit import MeasuredEdit

_BENCH_FILES = {"source": ("video", ".mp4"), "region": ("mask", ".mp4"), "reference": ("ref_image", ".png")}


def playback(job: ScoreJob, outcome: MeasuredEdit | Failure, clips: ClipCopier | None) -> Playback:
    """Without `clips`, it names no files."""
    a, measured = job.sample.annotation, MeasuredEdit() if isinstance(outcome, Failure) else outcome
    files: dict[str, str | None] = {}
    if clips:
        for name, (column, suffix) in _BENCH_FILES.items():
            if stored := job.sample.files.get(column):
                files[name] = clips.add(stored.read(), suffix)
        # A clip that cannot be read is not opened again here, where a crash would end the run.
        if not (isinstance(outcome, Failure) or outcome.faults):
            files |= {
                part: clips.add_clip(job.given[part]) for part in ("video", "audio") if part in job.given
            }
        files |= {name: clips.add(png, ".png") for name, png in measured.illustration.pictures.items()}
    return Playback(
        instruction=a.instruction,
        frames=a.num_frames,
        window=a.edit_window.bounds,
        files={name: path for name, path in files.items() if path},
        changed=measured.illustration.changed,
        findings=tuple((name, f"{value:.2f}") for name, value in measured.checks.items()),
    )
