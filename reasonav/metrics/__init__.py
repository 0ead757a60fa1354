"""The measurements of an edit, as pure functions on arrays. They read no file and run no model.

Conventions:
    - A clip is 8-bit RGB, indexed `[frame, row, column, channel]`, at 25 frames a second.
    - A sound is one channel of floats at 16 kHz, with full scale at 1. A frame is 640 samples.
    - A window is `(start, end)` in frames, without its end.
    - Scores run from 0 to 1 and higher is better, but for `si_sdr` and `word_error_rate`.
    - Arrays of the wrong shape raise `ValueError`.
"""

from reasonav.metrics.change import Change, edit_metrics
from reasonav.metrics.content import content_match, scene_kept
from reasonav.metrics.picture import picture_change
from reasonav.metrics.reasoning import acoustic_score, si_sdr, temporal_iou, visual_iou
from reasonav.metrics.sound import sound_delay, sound_gone, sound_kept
from reasonav.metrics.sound_changes import sound_change
from reasonav.metrics.words import word_error_rate, words_match

__all__ = [
    "Change",
    "acoustic_score",
    "content_match",
    "edit_metrics",
    "picture_change",
    "scene_kept",
    "si_sdr",
    "sound_change",
    "sound_delay",
    "sound_gone",
    "sound_kept",
    "temporal_iou",
    "visual_iou",
    "word_error_rate",
    "words_match",
]
