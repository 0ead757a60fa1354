"""The results' page, which replays any episode on its panorama."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from reasonav.core.errors import MediaError
from reasonav.core.files import write_file
from reasonav.core.names import way_to
from reasonav.core.schemas import plain
from reasonav.echoscout.episodes import Episode
from reasonav.echoscout.geometry import FOCAL, VIEW_HEIGHT, VIEW_WIDTH
from reasonav.echoscout.panorama import Panorama
from reasonav.echoscout.sound.recording import FRAMES
from reasonav.media.images import image_bytes
from reasonav.report.pages import page
from reasonav.report.results import Results

_WIDTH = 1280
_PREFIX = "media/echoscout-"


def results_page(root: Path, out: Path, staged: Path, episodes: Sequence[Episode], results: Results) -> str:
    """Small copies of the panoramas go beside it. Recordings are many and large, so it plays the root's."""
    pictures = {path: _copy(root / path, staged) for path in {episode.panorama for episode in episodes}}
    way = way_to(root, out)
    replays = [
        {
            "id": episode.id,
            "task": episode.task,
            "instruction": episode.instruction,
            "picture": pictures[episode.panorama],
            "audio": episode.audio and quote(f"{way}/{episode.audio}"),
            "target": [*episode.target.centre, *episode.target.reach],
            "events": [
                [event.label, event.onset, event.offset, *event.box.centre] for event in episode.events
            ],
            "success": sample.metrics["success"],
            "notes": sample.notes,
            "steps": sample.details.get("steps", []),
            "end": sample.details.get("end", episode.start),
        }
        for episode, sample in zip(episodes, results.samples, strict=True)
    ]
    data = {"replays": replays, "frames": FRAMES, "half": [VIEW_WIDTH / 2 / FOCAL, VIEW_HEIGHT / 2 / FOCAL]}
    return page("replay.html", "reasonav.echoscout", results=results, data=plain(data))


def _copy(panorama: Path, out: Path) -> str | None:
    try:
        jpeg = image_bytes(Panorama(panorama).scaled(_WIDTH), ".jpg")
    except MediaError:  # scoring is geometric, so the scores stand, and the page says what it lacks
        return None
    path = f"{_PREFIX}{hashlib.sha256(jpeg).hexdigest()[:16]}.jpg"
    write_file(out / path, jpeg)
    return path
