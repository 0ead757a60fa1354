"""Input past a limit is refused by name, in a process that has little memory to spare."""

import os
import random
import struct
import zlib
from contextlib import suppress
from functools import partial

import av
import cv2
import numpy as np
import pytest
import soundfile

from reasonav import ReasonAVError
from reasonav.core.errors import MediaError
from reasonav.editbench.inputs.corpus import read_corpus
from reasonav.editbench.inputs.recipe import read_recipe
from reasonav.editbench.reviewing.decisions import read_decisions
from reasonav.media.audio import read_sound, read_wav
from reasonav.media.images import read_image
from reasonav.media.native import read_channels
from reasonav.media.probe import probe
from reasonav.media.video import decoded
from tests.support.clips import write_clip, write_stem
from tests.support.mishaps import apart, memory_capped

SPARE = 150 * 2**20


def sparse(path):
    path.touch()
    os.truncate(path, 2**30)


def text(content):
    return lambda path: path.write_text(content)


def vast_png(path):
    """A true picture of 20,000 x 20,000 black pixels, in 50 kB."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 20_000, 20_000, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(2501 * 20_000), 1))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))


def vast_video(path):
    vast_png(path.with_suffix(".png"))
    with av.open(str(path), "w") as out:
        stream = out.add_mux_stream("png", rate=25, width=20_000, height=20_000)
        packet = av.Packet(path.with_suffix(".png").read_bytes())
        packet.stream, packet.pts, packet.dts = stream, 0, 0
        out.mux(packet)


def long_silence(path):
    """Over 230 MB at the rate that sound is read at."""
    soundfile.write(path, np.zeros(3700 * 1000, np.int16), 1000)


def long_video(path):
    write_clip(path, times=[0, 1, 3700], audio_codec=None)


PAST = {
    "a large table": ("corpus.csv", sparse, read_corpus, "256 MiB"),
    "a large record": ("decisions.json", sparse, read_decisions, "256 MiB"),
    "a large recipe": ("recipe.toml", text("#" * 2**21), read_recipe, "1 MiB"),
    "a large picture file": ("a.png", sparse, read_image, "256 MiB"),
    "a deep table": ("corpus.json", text("[" * 10**6), read_corpus, "100 levels"),
    "a record just too deep": ("decisions.json", text("[" * 101 + "]" * 101), read_decisions, "100 levels"),
    "a deep recipe": ("recipe.toml", text("a = " + "[" * 10**5), read_recipe, "100 levels"),
    "a long dotted key": ("recipe.toml", text("a." * 10**5 + "a = 1"), read_recipe, "100 levels"),
    "a vast picture": ("a.png", vast_png, read_image, "67,108,864 pixels"),
    "a vast video": ("a.mov", vast_video, probe, "67,108,864 pixels"),
    "a long video": ("a.mkv", long_video, probe, "3600 s"),
    "a long sound": ("a.flac", long_silence, read_sound, "3600 s"),
    "a long sound, as stored": ("a.flac", long_silence, read_channels, "3600 s"),
    "a long wav": ("a.wav", long_silence, read_wav, "3600 s"),
}


@pytest.mark.parametrize("case", PAST)
def test_past_a_limit_the_refusal_needs_little_memory(case, tmp_path):
    name, write, read, limit = PAST[case]
    write(tmp_path / name)
    error = apart(partial(read, tmp_path / name), partial(memory_capped, SPARE))
    assert isinstance(error, ReasonAVError), repr(error)
    assert name in str(error) and limit in str(error)


def test_a_video_of_too_many_pictures_is_refused(tmp_path, monkeypatch):
    write_clip(path := tmp_path / "a.mkv", times=[0, 1, 2], audio_codec=None)
    monkeypatch.setattr("reasonav.media.probe.MAX_PICTURES", 3)
    assert len(probe(path).times) == 3
    monkeypatch.setattr("reasonav.media.probe.MAX_PICTURES", 2)
    with pytest.raises(MediaError, match=r"a\.mkv: has more than the limit of 2 pictures"):
        probe(path)


def test_the_cap_is_real():
    assert isinstance(apart(partial(bytearray, 2 * SPARE), partial(memory_capped, SPARE)), MemoryError)


def pictures(path):
    return probe(path), list(decoded(path))


def still(path):
    cv2.imwrite(str(path), np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8))


clip = partial(write_clip, seconds=0.4, flash=0.1, size=(64, 48), rate=16000)
stem = partial(write_stem, seconds=0.4, flash=0.1, rate=16000)
MEDIA = {
    "a.mp4": (clip, pictures, read_sound, read_channels),
    "a.mkv": (clip, pictures, read_sound, read_channels),
    "a.ts": (clip, pictures, read_sound, read_channels),
    "a.wav": (stem, read_sound, read_channels, read_wav),
    "a.flac": (stem, read_sound, read_channels, read_wav),
    "a.png": (still, read_image),
    "a.jpg": (still, read_image),
}


@pytest.mark.parametrize("name", MEDIA)
def test_empty_cut_and_spoilt_media_are_read_or_refused_by_name(name, tmp_path):
    (write, *readers), path, chance = MEDIA[name], tmp_path / name, random.Random(name)
    write(path)
    whole = path.read_bytes()
    for read in readers:
        path.write_bytes(b"")
        with pytest.raises(MediaError, match=name):
            read(path)
        for _ in range(12):
            at = chance.randrange(chance.choice((100, len(whole))))
            for content in (whole[:at], whole[:at] + chance.randbytes(4) + whole[at + 4 :]):
                path.write_bytes(content)
                with suppress(MediaError):
                    read(path)
