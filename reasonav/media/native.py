"""A clip at its own size, rates and channels, for editing. Nothing here loses detail."""

import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
import scipy
from av.video.reformatter import Interpolation

from reasonav.core.errors import MediaError
from reasonav.media.audio import GAP_SECONDS, Samples, read_sound
from reasonav.media.geometry import Framing
from reasonav.media.probe import VideoInfo, check_length, main_stream, opened, sound_frames
from reasonav.media.video import Image, Normaliser, pictures

MAX_FRAME_BYTES = 8 * 2**30
# FFmpeg's quick conversion between YUV and RGB darkens a picture a little each time.
EXACT: Any = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def frame_array(frames: Iterable[Image]) -> Image:
    """Pictures of one shape as one read-only array, uncompressed in a temporary file that has no name."""
    with tempfile.TemporaryFile() as file:
        count = 0
        shape = ()
        for frame in frames:
            count = count + 1
            shape = frame.shape
            if count * frame.size > MAX_FRAME_BYTES:
                limit = f"{MAX_FRAME_BYTES >> 30} GiB of pictures"
                raise MediaError(f"the clip is over {limit}; edit a shorter part", "too_long")
            file.write(np.ascontiguousarray(frame).data)
        file.flush()
        return np.memmap(file, np.uint8, "r", shape=(count, *shape))


def frame_rate(info: VideoInfo) -> Fraction:
    """The mean rate, or the usual one that it is within a thousandth of."""
    mean = len(info.times) / info.duration
    usual = min(Fraction(round(mean)), Fraction(round(mean) * 1000, 1001), key=lambda rate: abs(rate - mean))
    return usual if abs(usual - mean) < mean / 1000 else Fraction(mean).limit_denominator(1000)


def native_pictures(info: VideoInfo) -> Iterator[Image]:
    """Upright RGB pictures at `frame_rate`, with square pixels and even sides."""
    normalise = Normaliser(Framing.fit(info.display_size, info.orientation, 2**16))
    middles = (np.arange(len(info.times)) + 0.475) / float(frame_rate(info))

    def convert(frame: Any) -> Any:
        return normalise(frame).reformat(format="rgb24", interpolation=EXACT, threads=1).to_ndarray()

    return pictures(info, np.maximum(np.searchsorted(info.times, middles) - 1, 0), convert)


def read_channels(path: Path, start: float | None = None) -> tuple[Samples, int]:
    """The sound as (n, channels), from `start` on the file's clock, and its rate."""
    with opened(path) as container:
        stream = main_stream(container, "audio")
        parts = []
        length = 0
        form = None
        rate = stream.rate if stream else 0
        for frame in sound_frames(container, path):
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("fltp", stream.layout, rate)
            start = frame.time if start is None else start
            late = 0 if frame.time is None or start is None else round((frame.time - start) * rate) - length
            late = late if not length or abs(late) > GAP_SECONDS * rate else 0
            check_length((length + late) / rate, path)
            frame.pts = None
            for converted in resampler.resample(frame):
                part = np.pad(converted.to_ndarray().T, ((max(late, 0), 0), (0, 0)))[max(-late, 0) :]
                parts.append(part)
                length = length + len(part)
                late = 0
    if not length:
        raise MediaError(f"{path}: its audio stream is empty", "no_audio")
    return np.concatenate(parts).astype(np.float32), rate


def read_mono(path: Path, rate: int) -> Samples:
    """The sound mixed down, as (n, 1)."""
    return read_sound(path, rate).samples[:, None]


def fitted(samples: Samples, length: int) -> Samples:
    """Cut, or padded with silence, to `length`."""
    missing = max(length - len(samples), 0)
    return np.pad(samples[:length], [(0, missing)] + [(0, 0)] * (samples.ndim - 1))


def resampled(samples: Samples, rate: int, new_rate: int) -> Samples:
    return scipy.signal.resample_poly(samples, new_rate, rate, axis=0).astype(np.float32)


def transposed(samples: Samples, rate: int, semitones: float) -> Samples:
    """(n, channels) at another pitch, and as long."""
    return stretched(resampled(samples, round(200 * 2 ** (semitones / 12)), 200), rate, len(samples))


def stretched(samples: Samples, rate: int, length: int) -> Samples:
    """(n, channels) made `length` long at the same pitch."""
    if length == len(samples) or not length or not len(samples):
        return fitted(samples, length)
    tempo = len(samples) / length
    channels = samples.shape[1]
    # The filter halves the tempo at most, and skips samples where it more than doubles it.
    stages = max(int(np.ceil(abs(np.log2(tempo)))), 1)
    graph: Any = av.filter.Graph()
    graph.threads = 1
    source = graph.add_abuffer(sample_rate=rate, format="flt", layout=f"{channels}c")
    filters = [graph.add("atempo", f"{tempo ** (1 / stages):.9f}") for _ in range(stages)]
    graph.link_nodes(source, *filters, graph.add("abuffersink")).configure()
    packed = fitted(samples, len(samples) + rate // 4).astype(np.float32).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=f"{channels}c")
    frame.sample_rate = rate
    graph.push(frame)
    graph.push(None)
    parts = [samples[:0]]
    while True:
        try:
            parts.append(graph.pull().to_ndarray().reshape(-1, channels))
        except EOFError:
            return fitted(np.concatenate(parts), length)
