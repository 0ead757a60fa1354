"""Saving a clip as other people's editors do."""

from fractions import Fraction

import av
import cv2
import numpy as np

from reasonav.media.audio import read_sound
from reasonav.media.video import decoded, to_rgb


def load(path):
    """A clip's RGB frames and its sound."""
    frames = np.stack([to_rgb(frame) for frame in decoded(path)])
    return frames, read_sound(path).samples[: len(frames) * 640]


def save(
    path,
    frames,
    sound,
    *,
    size=None,
    fps=25,
    retimed=False,
    rate=16000,
    layout="mono",
    crf=23,
    codec="libx264",
):
    """With `retimed` every frame is kept and shown at `fps`; otherwise they are dropped or repeated."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picks = range(len(frames)) if retimed else (np.arange(len(frames) * fps // 25) * 25 // fps)
    with av.open(str(path), "w") as out:
        video = out.add_stream(codec, rate=fps, options={"preset": "superfast", "crf": str(crf)})
        video.pix_fmt = "yuv420p" if codec == "libx264" else "yuv422p10le"
        video.width, video.height = size or frames.shape[2:0:-1]
        audio = None if sound is None else out.add_stream("aac", rate=rate, layout=layout)
        for index, pick in enumerate(picks):
            image = cv2.resize(frames[pick], (video.width, video.height), interpolation=cv2.INTER_AREA)
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = index, Fraction(1, fps)
            out.mux(video.encode(frame))
        out.mux(video.encode(None))
        if audio:
            frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts, frame.time_base = 16000, 0, Fraction(1, 16000)
            out.mux(audio.encode(frame) + audio.encode(None))
    return path
