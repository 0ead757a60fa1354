"""Sound as 16 kHz mono float32, placed on its file's clock."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
import soundfile
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.core.files import write_file
from reasonav.media.probe import MAX_SECONDS, check_length, opened, sound_frames
from reasonav.media.timeline import SAMPLE_RATE, SAMPLES_PER_FRAME, Window, to_frame

Samples = NDArray[np.float32]

# Timestamps are rounded to milliseconds and some codecs jitter; only a larger jump is a real gap.
GAP_SECONDS = 0.03
_PCM_SCALE = 32768
_AS_STORED = {"fltp": (np.float32, 1.0), "s16": (np.int16, 1 / _PCM_SCALE)}


@dataclass(frozen=True)
class Sound:
    samples: Samples
    start: float = 0.0
    """When the first sample sounds, in seconds."""
    opposed: bool = False
    """Whether its two channels were in opposite phase, so that one was inverted to mix them."""

    def starting(self, start: float) -> "Sound":
        """The same sound from the whole sample nearest to `start`."""
        return replace(self, start=round(start * SAMPLE_RATE) / SAMPLE_RATE)

    @property
    def covers(self) -> Window:
        """The frames of which it fills at least half."""
        return Window(to_frame(self.start - 1e-4), to_frame(self.start + len(self.samples) / SAMPLE_RATE))

    def cut(self, window: Window) -> Samples:
        """Exactly the window's samples, silent where the sound does not reach."""
        position = window.samples.start - self.start * SAMPLE_RATE
        first = round(position)
        fraction = position - round(position)
        out = np.zeros(window.length * SAMPLES_PER_FRAME, np.float32)
        part = self.samples[max(first, 0) : max(first + len(out), 0)]
        out[max(-first, 0) :][: len(part)] = part
        if abs(fraction) > 0.01:
            turn = np.exp(2j * np.pi * np.fft.rfftfreq(len(out)) * fraction)
            out = np.fft.irfft(np.fft.rfft(out) * turn, len(out)).astype(np.float32)
        return out


def read_sound(path: Path, rate: int = SAMPLE_RATE) -> Sound:
    """The file's main audio stream, mixed down. Gaps in its timestamps become silence."""
    if (stored := _as_stored(path, rate)) is not None:
        return Sound(stored)
    agreement = _Agreement()
    sound = _decoded(path, rate, agreement, opposed=False)
    return _decoded(path, rate, _Agreement(), opposed=True) if agreement.cancels else sound


class _Agreement:
    """How alike a stereo sound's channels are, from some of the frames that pass."""

    product = power = 0.0

    def watching(self, frames: Iterator[Any]) -> Iterator[Any]:
        for index, frame in enumerate(frames):
            if index % 8 == 0 and frame.layout.nb_channels == 2 and not frame.format.name.startswith("u8"):
                values = frame.to_ndarray().astype(np.float64)
                left, right = values if frame.format.is_planar else values.reshape(-1, 2).T
                self.product += 2 * (left @ right)
                self.power += left @ left + right @ right
            yield frame

    @property
    def cancels(self) -> bool:
        """Mixed as they are, they would lose 10 dB."""
        return self.product < -0.8 * self.power


def _decoded(path: Path, rate: int, agreement: _Agreement, opposed: bool) -> Sound:
    with opened(path, quickly=True) as container:
        parts: list[Samples] = []
        start = None
        length = 0
        for time, chunks in _stretches(agreement.watching(sound_frames(container, path)), rate, opposed):
            start = time if start is None else start
            late = round((time - start) * rate) - length
            for chunk in chunks:
                if late > 0:
                    chunk = np.pad(chunk, (late, 0))
                kept = chunk[max(-late, 0) :]
                late = min(late + len(chunk), 0) if late < 0 else 0
                parts.append(kept)
                length += len(kept)
        if start is None or not length:
            raise MediaError(f"{path}: its audio stream is empty", "no_audio")
        samples = np.concatenate(parts)
        if not np.isfinite(samples).all():
            raise MediaError(f"{path}: its audio holds values that are not numbers")
        return Sound(samples, start, opposed)


def _as_stored(path: Path, rate: int) -> Samples | None:
    """Most stems need no converting, and libsndfile reads those in less time than FFmpeg opens them."""
    if path.suffix in (".wav", ".flac"):
        with suppress(soundfile.LibsndfileError, UnicodeError), soundfile.SoundFile(path) as file:
            plain = (file.samplerate, file.channels) == (rate, 1) and file.subtype.startswith("PCM")
            if plain and 0 < file.frames <= MAX_SECONDS * rate:
                return file.read(dtype="float32")
    return None


def _stretches(frames: Iterator[Any], rate: int, opposed: bool) -> Iterator[tuple[float, Iterator[Samples]]]:
    """Each unbroken stretch of one format: when it starts, and its resampled chunks."""
    start = end = -np.inf
    form = None

    def stretch(frame: Any) -> float:
        nonlocal start, end, form
        time = max(end, 0.0) if frame.time is None else frame.time
        before = form
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if form != before or abs(time - end) > GAP_SECONDS:
            start = end = time
        end += frame.samples / frame.sample_rate
        return start

    for time, group in groupby(frames, stretch):
        yield time, _mono(group, rate, opposed)


def _mono(frames: Iterator[Any], rate: int, opposed: bool) -> Iterator[Samples]:
    graph = None
    for frame in frames:
        if frame.sample_rate == rate and frame.layout.nb_channels == 1 and frame.format.name in _AS_STORED:
            dtype, scale = _AS_STORED[frame.format.name]
            yield np.frombuffer(frame.planes[0], dtype, frame.samples) * np.float32(scale)
            continue
        if graph is None:
            graph = _downmix(frame, rate, opposed)
        frame.pts = None
        graph.push(frame)
        yield from _drain(graph)
    if graph is not None:
        graph.push(None)
        yield from _drain(graph)


def _downmix(frame: Any, rate: int, opposed: bool) -> Any:
    """A graph that weighs known speakers as `ffmpeg -ac 1` does, and unnamed channels equally."""
    graph = av.filter.Graph()
    graph.threads = 1
    layout = frame.layout.name
    channels = frame.layout.nb_channels
    nodes = [graph.add_abuffer(sample_rate=frame.sample_rate, format=frame.format.name, layout=layout)]
    if opposed and channels == 2:
        nodes.append(graph.add("pan", "mono|c0=0.5*c0-0.5*c1"))
    elif not layout[0].isalnum() or "channels" in layout or "ambisonic" in layout or channels > 8:
        nodes.append(graph.add("pan", "mono|c0<" + "+".join(f"c{index}" for index in range(channels))))
    nodes.append(graph.add("aresample", f"{rate}:ochl=mono:osf=flt:rematrix_maxval=1"))
    graph.link_nodes(*nodes, graph.add("abuffersink")).configure()
    return graph


def _drain(graph: Any) -> Iterator[Samples]:
    while True:
        try:
            frame = graph.pull()
        except (BlockingIOError, EOFError):
            return
        yield np.frombuffer(frame.planes[0], np.float32, frame.samples).copy()


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    return np.clip(np.rint(samples * _PCM_SCALE), -_PCM_SCALE, _PCM_SCALE - 1).astype(np.int16)


def wav_bytes(samples: Samples, rate: int = SAMPLE_RATE) -> bytes:
    """16-bit PCM. `samples` is (n,) or (n, channels)."""
    out = io.BytesIO()
    soundfile.write(out, to_pcm(samples), rate, format="WAV", subtype="PCM_16")
    return out.getvalue()


def write_wav(path: Path, samples: Samples, rate: int = SAMPLE_RATE) -> None:
    write_file(path, wav_bytes(samples, rate))


def read_wav(source: Path | bytes) -> tuple[Samples, int]:
    """The samples as they are stored, (n,) or (n, channels), and their rate."""
    name, content = ("audio", io.BytesIO(source)) if isinstance(source, bytes) else (source, source)
    try:
        with soundfile.SoundFile(content) as file:
            check_length(file.frames / file.samplerate, name)
            return file.read(dtype="float32"), file.samplerate
    except soundfile.LibsndfileError as error:
        raise MediaError(f"{name}: cannot be decoded: {error.error_string}") from error


def frame_power(samples: Samples) -> NDArray[np.float64]:
    """The mean square of each whole frame."""
    frames = samples[: len(samples) // SAMPLES_PER_FRAME * SAMPLES_PER_FRAME].reshape(-1, SAMPLES_PER_FRAME)
    return np.einsum("ij,ij->i", frames, frames, dtype=np.float64) / SAMPLES_PER_FRAME


def decibels(power: Any) -> Any:
    """Power in dB relative to full scale, with silence at -100."""
    return 10 * np.log10(np.maximum(power, 1e-10))
