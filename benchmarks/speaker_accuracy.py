"""How often the speaker is found, and how often a voice is given to a face that is not its own.

    python -m benchmarks.speaker_accuracy [tuning]

Each clip shows one talking head. A pair is two clips' heads, which both talk, with the sound of one. A
voice-over is another clip's sound under a head or a pair that talks. In a dialogue, two clips follow each
other, and each head rests while the other talks.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, permutations, product
from pathlib import Path

import numpy as np

from benchmarks.footage import clips
from reasonav.editbench.annotating.speaking import Faces, find_speakers, has_two_voices, mouth_openings
from reasonav.editbench.annotating.transcribing import Transcriber
from reasonav.editbench.evidence.identities import Followed, Identities, encode_mask
from reasonav.media.audio import Samples, read_sound
from reasonav.media.encode import from_rgb, write_video
from reasonav.media.excerpts import read_frames
from reasonav.media.timeline import Window
from reasonav.metrics.lip_sync import FACE_FRAMES, loudness
from reasonav.metrics.scales import Floats
from reasonav.models.detector import Detector, box_area
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.whisper import Whisper

GROUPS = {"GRID": ("grid",), "film": ("jav", "dub", "presenter", "seated_portrait")}
# Model-labelled from strips of their mouths: these faces do not speak.
LISTENERS = ("jav-background-1749",)
FRAMES = 125


@dataclass(frozen=True, eq=False)
class Head:
    name: str
    opening: Floats
    voice: Samples
    utterances: list[Window]


def head_of(clip: Path, scratch: Path) -> Head:
    frames = list(read_frames(clip))[:FRAMES]
    write_video(scratch / "clip.mp4", map(from_rgb, frames))
    height, width = frames[0].shape[:2]
    everywhere = Followed("person", 1, (encode_mask(np.ones((height, width), bool)),) * len(frames))
    boxes = {
        t: Detector(fast=True).faces(frames[t]).tolist() for t in range(0, len(frames) - 12, FACE_FRAMES)
    }
    faces = Faces({t: {0: tuple(max(found, key=box_area))} for t, found in boxes.items() if found})
    known = Identities(width=width, height=height, instances=(everywhere,))
    opening = mouth_openings(scratch / "clip.mp4", known, faces).get(0, np.zeros(len(frames)))
    sound = read_sound(clip).cut(Window(0, len(frames)))
    spoken = Transcriber.of(Whisper(language=None))(sound)
    return Head(clip.stem, opening, Rnnoise().voice(sound), spoken.utterances(len(frames)))


def speakers(faces: list[Head], heard: Head) -> list[Head]:
    mouths = {number: np.resize(face.opening, len(heard.opening)) for number, face in enumerate(faces)}
    found = find_speakers(mouths, loudness(heard.voice), heard.utterances).found
    return [faces[speaker.number] for speaker in found]


def dialogue(first: Head, second: Head) -> str:
    mouths = {0: np.r_[first.opening, 0 * second.opening], 1: np.r_[0 * first.opening, second.opening]}
    turns = [first.utterances, [turn.shifted(len(first.opening)) for turn in second.utterances]]
    voice = np.r_[first.voice / first.voice.std(), second.voice / second.voice.std()] / 20
    found = find_speakers(mouths, loudness(voice), turns[0] + turns[1], partial(has_two_voices, voice)).found
    if any(turn not in turns[speaker.number] for speaker in found for turn in speaker.turns):
        return "wrong"
    return "right" if len(found) == 2 else "abstained"


def outcomes(heads: list[Head]) -> Iterator[tuple[str, str]]:
    talkers = [head for head in heads if head.utterances and not head.name.startswith(LISTENERS)]
    for head in talkers:
        found = find_speakers(
            {0: head.opening}, loudness(head.voice), head.utterances, partial(has_two_voices, head.voice)
        )
        yield "a lone talker", "right" if found.found else "abstained"
    for one, other in permutations(talkers, 2):
        pair = speakers([one, other], one)
        yield "one of a pair", "wrong" if other in pair else "right" if pair else "abstained"
        yield "a voice-over, on a talking face", "wrong" if speakers([one], other) else "right"
    for listener, other in product((head for head in heads if head.name.startswith(LISTENERS)), talkers):
        yield "a voice-over, on a listener", "wrong" if speakers([listener], other) else "right"
    for one, other in pairwise(talkers):
        yield "a dialogue", dialogue(one, other)


def main(held_out: bool, scratch: Path) -> None:
    print("| heads | heard | right | wrong | abstained |\n|---|---|--:|--:|--:|")
    for group, names in GROUPS.items():
        heads = [head_of(clip, scratch) for clip in clips(held_out) if clip.name.startswith(names)]
        counts = Counter(outcomes(heads))
        for case in dict.fromkeys(case for case, _ in counts):
            cells = (str(counts[case, outcome]) for outcome in ("right", "wrong", "abstained"))
            print(f"| {group} | {case} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main("tuning" not in sys.argv, Path(folder))
