"""About how many input tokens a request takes, by the rates that each service documents."""

import math
import re
from dataclasses import dataclass

from reasonav.media.probe import probe
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.chat.protocol import Audio, Clip, Part, Picture, Request, Traits

_LETTERS_A_TOKEN = 4
# The time that stands before each frame.
_FRAME_LABEL = 7


@dataclass(frozen=True)
class _Rates:
    """Tokens for a video's frame, a picture and a second of sound. None: one for each patch of 28 pixels."""

    frame: int | None
    picture: int | None
    second: int


# By the start of a model's identity. The last is Qwen's, as an example of an open model.
_RATES = {
    r"gemini:gemini-[12]\b": _Rates(258, 258, 32),
    r"gemini:": _Rates(70, 1120, 32),
    r"openai:(gpt-4o|gpt-4\.1|gpt-5|gpt-audio|o\d)(?![\w.]*-(mini|nano))": _Rates(255, 255, 10),
    r"\w+:[^,]*SmolVLM": _Rates(64, 64, 25),
    r"": _Rates(None, None, 25),
}


def input_tokens(request: Request, identity: str, traits: Traits) -> int:
    rates = next(rates for start, rates in _RATES.items() if re.match(start, identity))
    return round(sum(_tokens(part, rates, traits) for part in request.parts))


def _tokens(part: Part, rates: _Rates, traits: Traits) -> float:
    match part:
        case Clip(path, with_sound):
            info = probe(path)
            scale = min(traits.side / max(info.display_size), 1)
            frame = rates.frame or math.prod(info.display_size) * (scale / 28) ** 2
            sound = info.duration * rates.second if with_sound and traits.hears and info.has_audio else 0
            return min(traits.frames, len(info.times)) * (frame + _FRAME_LABEL) + sound
        case Audio(samples):
            return len(samples) / SAMPLE_RATE * rates.second
        case Picture(image):
            return rates.picture or math.prod(image.shape[:2]) / 28**2
        case _:
            return len(part) / _LETTERS_A_TOKEN
