"""HDR is mapped as FFmpeg's `zscale` and `tonemap` map it. What cannot be converted is refused by name."""

import av
import numpy as np
import pytest

from reasonav.core.errors import MediaError
from reasonav.media.excerpts import read_frames
from reasonav.media.hdr import HLG, PQ

SIGNALS = (0, 0.38, 0.58, 0.75, 1)


def write_bars(path, transfer=1, space=9, chroma=(512, 512)):
    planes = np.zeros((48, 160), np.uint16)
    planes[:32], planes[32:40], planes[40:] = np.repeat(64 + 876 * np.array(SIGNALS), 32), *chroma
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 25, {"qp": "0"}, width=160, height=32, pix_fmt="yuv420p10le")
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace, codec.color_range = transfer, 9, space, 1
        frame = av.VideoFrame(160, 32, "yuv420p10le")
        for plane, values in zip(frame.planes, (planes[:32], planes[32:40], planes[40:]), strict=True):
            plane.update(values.tobytes())
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


# What FFmpeg 5.1 gives with the chain in `reasonav.media.hdr`. HLG's white is at 0.75, and PQ's at 0.58.
@pytest.mark.parametrize(
    ("transfer", "levels"), [(HLG, [0, 108, 167, 215, 249]), (PQ, [0, 108, 214, 249, 255])]
)
def test_grays_come_out_as_ffmpegs_do(tmp_path, transfer, levels):
    picture = next(read_frames(write_bars(tmp_path / "bars.mp4", transfer)))
    assert np.abs(picture[16, 16::32] - np.array(levels)[:, None]).max() <= 2


def test_a_colour_keeps_its_hue(tmp_path):
    red, green, blue = next(read_frames(write_bars(tmp_path / "bars.mp4", HLG, chroma=(450, 600))))[16, 80]
    assert red > green > blue


@pytest.mark.parametrize(("space", "name"), [(8, "YCgCo"), (10, "constant luminance")])
def test_a_colour_space_that_cannot_be_converted_is_named(tmp_path, space, name):
    with pytest.raises(MediaError, match=f"bars.mp4: .*{name}"):
        next(read_frames(write_bars(tmp_path / "bars.mp4", space=space)))
