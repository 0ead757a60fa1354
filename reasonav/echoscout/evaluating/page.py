"""The results' page, which replays any episode on its panorama."""

from collections.abc import Sequence
from pathlib import Path

from reasonav.core.errors import MediaError
from reasonav.echoscout.episodes import Episode
from reasonav.echoscout.geometry import FOCAL, VIEW_HEIGHT, VIEW_WIDTH
from reasonav.echoscout.panorama import Panorama
from reasonav.echoscout.sound.recording import FRAMES
from reasonav.media.images import image_bytes
from reasonav.report.clips import ClipCopier
from reasonav.report.explorer import results_page
from reasonav.report.results import Results

_WIDTH = 1280


def replay_page(root: Path, episodes: Sequence[Episode], results: Results, clips: ClipCopier) -> str:
    """The recordings, and small copies of the panoramas, go beside it."""
    pictures = {path: _copy(root / path, clips) for path in {episode.panorama for episode in episodes}}
    sounds = {episode.audio for episode in episodes if episode.audio and (root / episode.audio).is_file()}
    recordings = {path: clips.add(root / path, Path(path).suffix) for path in sounds}
    replays = [
        {
            "instruction": episode.instruction,
            "picture": pictures[episode.panorama],
            "audio": recordings.get(episode.audio or ""),
            "target": [*episode.target.centre, *episode.target.reach],
            "events": [
                [event.label, event.onset, event.offset, *event.box.centre] for event in episode.events
            ],
            "steps": sample.details.get("steps", []),
            "end": sample.details.get("end", episode.start),
            "submitted": sample.details.get("submitted", False),
        }
        for episode, sample in zip(episodes, results.samples, strict=True)
    ]
    half = [VIEW_WIDTH / 2 / FOCAL, VIEW_HEIGHT / 2 / FOCAL]
    return results_page(
        results, "replay.html", "reasonav.echoscout", replays=replays, frames=FRAMES, half=half
    )


def _copy(panorama: Path, clips: ClipCopier) -> str | None:
    try:
        return clips.add(image_bytes(Panorama(panorama).scaled(_WIDTH), ".jpg"), ".jpg")
    except MediaError:  # scoring is geometric, so the scores stand, and the page says what it lacks
        return None
