"""An editor as a function. It ignores the instruction, and makes the middle of the clip gray and silent.

reasonav run demo/bench -o predictions --editor examples/mute_and_gray.py:edit --limit 5 --score results
"""

from pathlib import Path
from typing import Any

import av
import numpy as np
import soundfile


def edit(sample: Any, output: Path) -> dict[str, Any]:
    """Load your model at the top of the file, or in a class that you name instead. Either happens once."""
    with av.open(sample.video) as source:
        frames = np.stack([frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)])
    sound, rate = soundfile.read(sample.audio, dtype="float32")
    count, height, width, _ = frames.shape

    start, end = count // 4, count * 3 // 4
    region = np.zeros((height, width), bool)
    region[:, width // 3 : width * 2 // 3] = True
    frames[start:end, region] = 128
    removed = np.zeros_like(sound)
    removed[start * 640 : end * 640] = sound[start * 640 : end * 640]

    with av.open(output, "w") as edited:
        video = edited.add_stream("libx264", rate=25, width=width, height=height)
        for frame in frames:
            edited.mux(video.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        edited.mux(video.encode())
    # The sound may be a track of the MP4 or, as here, a WAV beside it.
    soundfile.write(output.with_suffix(".wav"), sound - removed, rate)
    # All three are optional. With them, the editor's reasoning is scored too.
    return {"region": region, "sound": removed, "window": (start, end)}
