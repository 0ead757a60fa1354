"""Clips without stems, and sounds and a voice to lay over them, all from the demo's corpus."""

import json
import shutil

from reasonav.media.audio import read_sound, write_wav
from reasonav.media.encode import write_video
from reasonav.media.video import decoded
from tests.support.paths import write_lines


def mixing_inputs(corpus, folder):
    """Write `corpus.jsonl`, `sounds/` and `voices/` in `folder`."""
    given = {
        row["id"][10:]: row for row in map(json.loads, (corpus / "corpus.jsonl").read_text().splitlines())
    }

    def stem(code, role):
        return read_sound(corpus / given[code][f"{role}_audio"]).samples

    rows, voice = [], stem("T1", "target")
    clips = {
        "talk": ("T1", voice),
        "noisy": ("T1", voice + stem("H2", "residual")),
        "dog": ("C3", stem("C3", "residual")),
    }
    for name, (code, sound) in clips.items():
        write_video(folder / f"{name}.mp4", decoded(corpus / given[code]["video"]), sound)
        shutil.copy(corpus / given[code]["mask"], folder / f"{name}_mask.mp4")
        own = {column: given[code].get(column) for column in ("label", "words")}
        rows.append({"id": name, "video": f"{name}.mp4", "mask": f"{name}_mask.mp4", **own})
    write_lines(folder / "corpus.jsonl", rows)
    write_wav(folder / "voices/other.wav", stem("H1", "residual"))
    sounds = {
        "dog_bark": stem("C3", "target"),
        "rain": stem("H2", "residual"),
        "bell": stem("H3", "residual")[:24000],
    }
    for label, sound in sounds.items():
        write_wav(folder / f"sounds/{label}.wav", sound)
    credit = {"title": "A | B", "author": "our synthesiser", "licence": "CC0"}
    index = [
        {"file": f"{label}.wav", "label": label, "source_id": f"{label}_0042", **credit} for label in sounds
    ]
    write_lines(folder / "sounds/index.jsonl", index)
    return folder
