"""Subtitles: Whisper's words, written along the bottom as they are said."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from reasonav.agent.clip import Span
from reasonav.agent.tools.call import Lacking, Missed, ToolCall, ToolResult
from reasonav.agent.tools.filling import blend
from reasonav.agent.tools.framing import repainted
from reasonav.editbench.evidence.words import Word, sentences
from reasonav.media.video import Image

# The letters' height, as a share of the picture's short side; and how long a line outlasts its words.
_LETTERS, _LINGERS = 0.065, 0.6


def add_subtitles(call: ToolCall) -> ToolResult:
    sound = call.clip.sound
    picture = call.clip.picture
    # What is read must be right, so here the careful Whisper comes first.
    heard = call.resources.perception.words(sound.for_models(sound.mixed), careful=not call.tuning.search)
    if not (words := [Word(one.word, one.start, one.end) for one in heard]):
        raise Missed("speech", "no speech was heard")
    height, width = picture.frames.shape[1:3]
    from matplotlib.font_manager import findfont, get_font  # it ships a font of many scripts

    file = findfont("DejaVu Sans")
    font = ImageFont.truetype(file, max(round(_LETTERS * min(height, width)), 8))
    text = " ".join(word.word for word in words)
    if unknown := {letter for letter in text if not get_font(file).get_char_index(ord(letter))}:
        raise Lacking(f"the font has no letter {min(unknown)!r}")
    lines = list(_lines(words, font, 0.9 * width))

    @cache
    def drawn(line: str) -> Image:
        canvas = Pillow.new("RGBA", (width, height))
        outline = max(round(font.size / 10), 1)
        ImageDraw.Draw(canvas).text(
            (width / 2, 0.95 * height), line, "white", font, "md", stroke_width=outline, stroke_fill="black"
        )
        return np.asarray(canvas)

    def paint(index: int, frame: Image) -> Image:
        showing = [line for span, line in lines if span.start <= index / picture.rate < span.end + _LINGERS]
        return blend(frame, drawn(showing[-1])[..., :3], drawn(showing[-1])[..., 3]) if showing else frame

    return replace(repainted(call, paint), text=text, notes=(f"wrote {text!r}",))


def _lines(words: Sequence[Word], font: ImageFont.FreeTypeFont, width: float) -> Iterator[tuple[Span, str]]:
    """Each sentence, in as few lines of about one length as fit."""
    for sentence in sentences(words):
        said = words[sentence]
        for count in range(1, len(said) + 1):
            parts = np.array_split(np.arange(len(said)), count)
            texts = [" ".join(said[index].word for index in part) for part in parts]
            if max(map(font.getlength, texts)) <= width:
                break
        for part, text in zip(parts, texts, strict=True):
            yield Span(said[part[0]].start, said[part[-1]].end), text
