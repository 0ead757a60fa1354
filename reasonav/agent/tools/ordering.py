"""Steps that a generative tool carries out, and how its results are fitted to the clip."""

from pathlib import Path

import cv2
import numpy as np

from reasonav.agent.clip import WorkingClip
from reasonav.agent.generative.protocol import Order
from reasonav.agent.tools.call import ToolCall, ToolResult
from reasonav.agent.tools.framing import repainted
from reasonav.core.files import temporary_folder
from reasonav.media.audio import Samples, write_wav
from reasonav.media.native import read_channels, resampled
from reasonav.media.video import Image


def _order(call: ToolCall, capability: str, prompt: str, seconds: float, style: str = "") -> Path:
    if capability in ("video", "sound"):  # elsewhere the prompt is words to say, or a source's name
        prompt = f"{prompt} {call.tuning.guidance}".strip()
    with temporary_folder() as folder:
        video = None
        audio = folder / "sound.wav"
        sound = call.clip.sound
        write_wav(audio, sound.bed if capability == "separation" else sound.mixed, sound.rate)
        if capability in ("video", "lip_sync", "sound"):
            call.clip.write(video := folder / "clip.mkv", lossless=True)
        reference = call.resources.reference
        order = Order(capability, prompt, round(seconds, 3), call.tuning.seed, style, video, audio, reference)
        return call.resources.generative.make(order)


def ordered_sound(call: ToolCall, capability: str, prompt: str, seconds: float, style: str = "") -> Samples:
    """At the clip's rate, with its channels or with one."""
    samples, rate = read_channels(_order(call, capability, prompt, seconds, style))
    if capability != "separation" or samples.shape[1] != call.clip.sound.bed.shape[1]:
        samples = samples.mean(axis=1, keepdims=True)
    return resampled(samples, rate, call.clip.sound.rate)


def generate_video(call: ToolCall) -> ToolResult:
    return _repictured(call, "video", str(call.step.new))


def lip_sync(call: ToolCall) -> ToolResult:
    return _repictured(call, "lip_sync", call.step.new or "")


def _repictured(call: ToolCall, capability: str, prompt: str) -> ToolResult:
    """Generated video has a size and a length of its own. Its sound is never used."""
    made = WorkingClip.open(_order(call, capability, prompt, call.clip.seconds)).picture
    places = np.arange(call.clip.picture.length) * made.length // call.clip.picture.length

    def paint(index: int, frame: Image) -> Image:
        return cv2.resize(made.frames[places[index]], frame.shape[1::-1], interpolation=cv2.INTER_CUBIC)

    return repainted(call, paint)
