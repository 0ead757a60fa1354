"""What an editor gave for one sample, checked and laid out as predictions are."""

import shutil
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from reasonav.core.errors import InputError, MediaError, ReasonAVError
from reasonav.core.files import write_file
from reasonav.core.schemas import to_json
from reasonav.core.text import read_json, suggestion
from reasonav.editbench.bench import layout
from reasonav.media.audio import read_sound, write_wav
from reasonav.media.folders import is_sound
from reasonav.media.images import read_image, write_image
from reasonav.media.probe import probe
from reasonav.media.timeline import Window
from reasonav.media.video import decoded


class Outputs:
    """The files that an editor may write, in a folder of their own."""

    def __init__(self, source: Path) -> None:
        """`edit` is the one that the editor is told to write."""
        (folder := source.with_name("outputs")).mkdir()
        self.video = folder / "output.mp4"
        self._audio = folder / "output.wav"
        self.edit = self._audio if is_sound(source) else self.video
        self.reasoning = {
            "region": folder / "region.png",
            "sound": folder / "sound.wav",
            "window": folder / "window.json",
        }

    @staticmethod
    def paths(name: str) -> list[str]:
        media = (
            layout.MEDIA[part].format(name)
            for part in ("video", "audio", "reason_visual_mask", "reason_audio")
        )
        return [*media, layout.annotation_path(name)]

    def deliver(self, folder: Path, name: str, reasoning: Mapping[str, Any]) -> None:
        """Raises unless there is an edit that decodes, and all of the `reasoning` can be read."""
        video, audio, region, sound, window = (folder / path for path in self.paths(name))
        if not (self.video.is_file() or self._audio.is_file()):
            raise ReasonAVError("the editor wrote no output", "no_output")
        if unknown := sorted(map(str, reasoning.keys() - self.reasoning.keys())):
            raise InputError(f"the editor returned {unknown[0]!r}{suggestion(unknown[0], self.reasoning)}")
        try:
            if self.video.is_file():
                deque(decoded(probe(self.video).path), maxlen=0)
                _copy(self.video, video)
            if self._audio.is_file():
                read_sound(self._audio)
                _copy(self._audio, audio)
            for part, path, write in (
                ("region", region, _write_region),
                ("sound", sound, _write_sound),
                ("window", window, _write_window),
            ):
                if reasoning.get(part) is not None:
                    write(reasoning[part], path)
        except MediaError as error:
            raise MediaError(str(error).replace(f"{self.video.parent}/", ""), error.code) from error


def _copy(source: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, path)


def _array(given: Any, name: str, dimensions: int) -> np.ndarray:
    """Of an array, a tensor on any device, or a picture of Pillow's."""
    array = np.squeeze(
        given.detach().float().cpu().numpy() if hasattr(given, "detach") else np.asarray(given)
    )
    if array.ndim != dimensions or array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        shape = "(height, width)" if dimensions == 2 else "(samples,)"
        raise InputError(
            f"the {name} must be finite numbers of shape {shape}, not {array.dtype} of {array.shape}"
        )
    return array


def _write_region(given: Any, path: Path) -> None:
    if isinstance(given, str | Path):
        write_image(path, read_image(Path(given)))
    else:
        values = _array(given, "region", 2)
        logits = values.min() < 0
        levels = values.max() > 128
        write_image(path, (values > (0 if logits else 127 if levels else 0.5)) * np.uint8(255))


def _write_sound(given: Any, path: Path) -> None:
    samples = read_sound(Path(given)).samples if isinstance(given, str | Path) else _array(given, "sound", 1)
    write_wav(path, (samples / (2**15 if samples.dtype == np.int16 else 1)).astype(np.float32))


def _write_window(given: Any, path: Path) -> None:
    bounds = read_json(Path(given)) if isinstance(given, str | Path) else given
    if isinstance(bounds, Mapping):
        bounds = [bounds.get("start_frame"), bounds.get("end_frame")]
    frames = np.asarray(bounds)
    if frames.shape != (2,) or frames.dtype.kind not in "iu" or not 0 <= frames[0] <= frames[1]:
        raise InputError(
            f"the window must be (start, end) in whole frames, at 25 a second, not {bounds!r:.60}"
        )
    write_file(path, to_json({"edit_window": Window(*frames.tolist())}))
