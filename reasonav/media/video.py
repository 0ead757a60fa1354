"""Decoding pictures one at a time, so that no clip is ever held whole."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from reasonav.core.errors import MediaError
from reasonav.core.files import temporary_folder, write_file
from reasonav.media.geometry import Framing
from reasonav.media.hdr import HLG, PQ, colour_table
from reasonav.media.probe import VideoInfo, opened, stamped, video_stream

T = TypeVar("T")
Frame = av.VideoFrame
Image = NDArray[np.uint8]

# FFmpeg's numbers for colour matrices, ranges and HDR transfer curves.
BT709, BT601, BT2020 = 1, 6, 9
LIMITED, FULL = 1, 2
_HDR, _UNTAGGED = (PQ, HLG), 2
_MATRIX_NAMES = {BT709: "bt709", BT601: "smpte170m", BT2020: "bt2020"}


def _timed(info: VideoInfo) -> Iterator[tuple[float, Frame]]:
    with opened(info.path, quickly=True) as container:
        stream = video_stream(container, info.path)
        for index, frame in enumerate(container.decode(stream)):
            if stamped(stream) and frame.time is not None:
                yield frame.time - info.start, frame
            elif index < len(info.times):
                yield info.times[index], frame


def pictures(info: VideoInfo, indices: Iterable[int], convert: Callable[[Frame], T]) -> Iterator[T]:
    """The pictures at these places in `info.times`, which never go back. A repeat is converted once."""
    frames = _timed(info)
    time = -np.inf
    shown = -1
    picture = None
    for index in indices:
        if index != shown:
            frame = None
            while time < info.times[index] - 5e-4:
                if (found := next(frames, None)) is None:
                    raise MediaError(f"{info.path}: cannot be decoded after {max(time, 0):.2f} s")
                time, frame = found
            shown = index
            picture = picture if frame is None else convert(frame)
        assert picture is not None
        yield picture


def _drop_odd_tags(frame: Frame) -> None:
    """Encoders write tags that are reserved, or that the scaler refuses. Players ignore them too."""
    if frame.color_trc in (0, 3, 9, 10) or frame.color_trc > 18:
        frame.color_trc = _UNTAGGED
    if frame.color_primaries in (0, 3) or frame.color_primaries > 12:
        frame.color_primaries = _UNTAGGED
    if frame.colorspace not in (1, 2, 4, 5, 6, 7, 9) and not frame.format.is_rgb:
        frame.colorspace = _UNTAGGED


class Normaliser:
    """Turns any decoded frame into framed, 8-bit, limited-range yuv420p with a colour tag."""

    def __init__(self, framing: Framing) -> None:
        self.framing = framing
        self._graphs: dict[tuple[object, ...], Any] = {}
        self._matrix: int | None = None

    def __call__(self, frame: Frame) -> Frame:
        _drop_odd_tags(frame)
        if self._matrix is None:
            # The source's own matrix is kept, as converting costs time and precision.
            # FFmpeg reads an untagged picture as BT.601, so that is what the mask's maker saw.
            own = frame.colorspace if frame.colorspace in _MATRIX_NAMES else BT601
            self._matrix = BT709 if frame.color_trc in _HDR else own
        kind = (frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range)
        if kind not in self._graphs:
            with temporary_folder() if frame.color_trc in _HDR else nullcontext(Path()) as folder:
                self._graphs[kind] = self._graph(frame, self._matrix, folder)
        self._graphs[kind].push(frame)
        result: Frame = self._graphs[kind].pull()
        result.colorspace = self._matrix
        result.color_range = LIMITED
        if frame.color_trc in _HDR:
            result.color_trc = result.color_primaries = BT709
        return result

    def _graph(self, frame: Frame, matrix: int, folder: Path) -> Any:
        turn = self.framing.orientation
        left, top = self.framing.corner
        width, height = self.framing.scaled[:: -1 if turn.transposed else 1]
        scale = f"{width}:{height}:flags=bicubic:out_range=tv"
        if frame.format.is_rgb or frame.colorspace != _UNTAGGED or matrix != BT601:
            scale += f":out_color_matrix={_MATRIX_NAMES[matrix]}"
        steps: list[tuple[str, str | None]] = [("scale", scale), ("format", "yuv420p")]
        if frame.color_trc in _HDR:
            write_file(table := folder / "colours.cube", colour_table(frame.color_trc))
            mapping = ("lut3d", "file='{}'".format(table.as_posix().replace(":", "\\:")))
            steps[:0] = [("scale", f"{width}:{height}:flags=bicubic"), ("format", "gbrp16le"), mapping]
        if turn.transposed:
            steps.append(("transpose", "cclock_flip"))
        steps += [(name, None) for name, on in (("hflip", turn.mirrored), ("vflip", turn.flipped)) if on]
        steps += [("crop", "{}:{}:{}:{}".format(*self.framing.size, left, top))]
        graph = av.filter.Graph()
        graph.threads = 1
        source = graph.add(
            "buffer",
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/25"
            f":pixel_aspect=1/1:colorspace={frame.colorspace}:range={frame.color_range}",
        )
        nodes = [graph.add(name, arguments) for name, arguments in steps]
        graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
        return graph


def to_rgb(frame: Frame) -> Image:
    # PyAV keeps its scaler, and the threads of one do not survive a fork.
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24", threads=1), np.uint8)


def luma(frame: Frame) -> Image:
    """The picture's brightness; without a copy where it is stored as such."""
    if frame.format.name not in ("yuv420p", "yuvj420p", "yuv444p", "gray"):
        frame = frame.reformat(format="gray", threads=1)
    plane: Any = frame.planes[0]
    return np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: frame.height, : frame.width]


def to_mask(brightness: Image) -> Image:
    """0 or 255. Cutting in the middle gives a lossily coded mask back exactly."""
    return cv2.threshold(brightness, 127, 255, cv2.THRESH_BINARY)[1]


def decoded(path: Path) -> Iterator[Frame]:
    """Every stored picture as it is: for files that we wrote, which need no normalising."""
    with opened(path, quickly=True) as container:
        yield from container.decode(video_stream(container, path))


def frame_at(path: Path, index: int) -> Frame:
    frame = next(islice(decoded(path), index, None), None)
    if frame is None:
        raise MediaError(f"{path}: has no frame {index}")
    return frame
