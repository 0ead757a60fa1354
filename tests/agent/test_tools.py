"""Each tool, judged from the file that the agent writes."""

from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasonav.agent.clip import Span, WorkingClip
from reasonav.agent.tools.spectra import during, level
from reasonav.core.errors import InputError
from reasonav.core.schemas import check
from reasonav.core.text import read_json
from reasonav.media.assemble import NewPicture, assemble
from reasonav.media.audio import write_wav
from reasonav.media.images import write_image
from reasonav.media.native import stretched
from reasonav.metrics.voice import pitch
from tests.support import scenes
from tests.support.clips import write_clip
from tests.support.scenes import BARKS, RATE, SAID, WHISTLE, DrawnPerception, ground, tone, where, write_scene


def packets(path, kind):
    with av.open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(getattr(container.streams, kind)[0])]


def loudness(clip, *spans):
    return level(during(clip.sound.bed, spans, clip.sound.rate))


def heard(clip):
    return DrawnPerception().words(clip.sound.for_models(clip.sound.bed), False)


def test_removing_the_dog_takes_its_barks_and_leaves_the_rest(edited, scene, tmp_path):
    trace, clip = edited("Remove the dog")
    source = WorkingClip.open(scene)
    assert trace.status == "passed" and check(read_json(tmp_path / "out.trace.json"), "agent_trace", "") == []
    assert np.abs(clip.picture.frames[:, 38:58].astype(int) - ground()[38:58]).mean() < 4
    assert loudness(clip, *BARKS) < loudness(source, *BARKS) - 25
    assert loudness(clip, WHISTLE) == pytest.approx(loudness(source, WHISTLE), abs=0.5)
    assert (clip.picture.rate, clip.sound.rate, clip.sound.bed.shape) == (20, RATE, (2 * RATE, 2))
    assert "ok: the dog is no longer seen" in (tmp_path / "out.trace.txt").read_text()


@pytest.mark.parametrize(
    ("instruction", "kind"), [("Mute the first second", "video"), ("Make it sepia", "audio")]
)
def test_an_untouched_stream_is_copied(edited, scene, tmp_path, instruction, kind):
    assert edited(instruction)[0].status == "passed"
    assert packets(tmp_path / "out.mp4", kind) == packets(scene, kind)


def test_intermediates_lose_nothing(edited, scene, tmp_path):
    edited("Invert the colours, then invert the colours")
    twice = (tmp_path / "out.mp4").read_bytes()
    edited("Invert the colours, invert the colours, invert the colours and invert the colours")
    assert (tmp_path / "out.mp4").read_bytes() == twice


@pytest.mark.parametrize(
    "options", [{"turns": 1}, {"video_start": 0.4}, {"audio_start": 0.3}, {"layout": "5.1"}]
)
@pytest.mark.parametrize("instruction", ["Make it darker", "Make it quieter"])
def test_awkward_clips_stay_upright_and_in_step(edited, tmp_path, options, instruction):
    path = write_clip(tmp_path / "in.mp4", seconds=1.8, **options)
    source, (_, clip) = WorkingClip.open(path), edited(instruction, path)
    flash = np.flatnonzero(clip.picture.frames[:, 20, 40, 0] > 120)[0] / clip.picture.rate
    beep = np.flatnonzero(np.abs(clip.sound.bed[:, 0]) > 0.1)[0] / clip.sound.rate
    assert beep == pytest.approx(float(flash), abs=0.03) and clip.sound.bed.shape == source.sound.bed.shape


def test_a_clip_without_sound_gains_a_track_only_with_a_sound(edited, tmp_path):
    path = write_clip(tmp_path / "in.mp4", seconds=0.6, audio_codec=None)
    write_wav(tmp_path / "sounds/bell.wav", tone(700, Span(0, 0.3)), RATE)
    assert not edited("Reverse it", path)[1].had_track
    assert not edited("Add the sound of a bell", path, sounds=tmp_path / "sounds")[1].sound.silent
    assert "the clip is silent" in edited("Make it louder", path)[0].reasons[0]


def test_recolouring_picks_the_named_instance(edited):
    frame = edited("Make the right cup blue")[1].picture.frames[5]
    assert frame[12, 105].argmax() == 2 and where(frame, "cup")[12, 13]


def test_a_plural_takes_every_instance(edited):
    class Counting(DrawnPerception):
        def detect(self, image, name):
            return super().detect(image, name.removesuffix("s"))

    trace, clip = edited("Remove the cups", perception=Counting())
    assert not where(clip.picture.frames[9], "cup").any()
    # They never move, so no picture shows the uneven ground behind them.
    assert trace.status == "flawed" and ["no smear" in reason for reason in trace.reasons] == [True]


def test_what_the_detector_takes_for_something_absent_is_not_removed(edited, tmp_path):
    class Credulous(DrawnPerception):
        def detect(self, image, name):
            return super().detect(image, "dog")

    trace, _ = edited("Remove the giraffe", perception=Credulous())
    assert (
        trace.status == "failed" and "a check denies that what was edited is the giraffe" in trace.reasons[0]
    )


def test_without_a_recogniser_the_trace_says_why_it_is_unverified(edited):
    class Unrecognising(DrawnPerception):
        picture_leads = None

    trace, _ = edited("Make the dog blue", perception=Unrecognising())
    assert trace.status == "unverified" and "models are not in use" in trace.reasons[0]


def test_a_sound_that_no_model_can_name_is_left_alone(edited):
    class Deaf(DrawnPerception):
        def sound_leads(self, sounds, name):
            return None

    trace, clip = edited("Mute the rooster", perception=Deaf())
    assert trace.status == "refused" and clip is None and "--stem" in trace.reasons[0]


def test_a_colour_that_slips_out_of_its_outline_is_a_flaw(edited):
    class Forgetful(DrawnPerception):
        def segment(self, images, box, stride=1):
            masks = super().segment(images, box)
            masks[14:20] = 0
            return masks

    trace, clip = edited("Make the dog blue", perception=Forgetful())
    assert trace.status == "flawed" and where(clip.picture.frames[17], "dog").any()


def test_a_shadow_goes_with_what_casts_it(edited, tmp_path):
    frames = np.array(list(scenes.frames()))
    for index, frame in enumerate(frames):
        frame[56:64, 12 + 2 * index : 24 + 2 * index] = 0
    assemble(path := tmp_path / "in.mp4", NewPicture(frames, Fraction(scenes.FPS)), None)
    _, clip = edited("Remove the dog", path)
    assert np.abs(clip.picture.frames[20, 57:64, 52:64].astype(int) - ground()[57:64, 52:64]).mean() < 12


def test_what_is_painted_in_holds_still(edited):
    _, clip = edited("Remove the left cup")
    gap = clip.picture.frames[:, 6:18, 8:18].astype(int)
    assert not where(clip.picture.frames[0], "cup")[12, 13] and np.abs(gap - gap[0]).mean() < 2


def test_a_blur_keeps_to_its_target(edited):
    def detail(frame, area):
        return np.abs(np.diff(frame[area].astype(int), axis=1)).max()

    source, dog, far = next(scenes.frames()), np.s_[42:54, 6:34], np.s_[24:36, 70:120]
    frame = edited("Blur the dog")[1].picture.frames[0]
    assert detail(frame, np.s_[44:52, 9:31]) < detail(source, dog) / 2
    assert np.abs(frame[far].astype(int) - source[far]).mean() < 3


@pytest.mark.parametrize("verb", ["Cut out", "Delete the word"])
def test_cutting_a_word_cuts_picture_and_sound_together(edited, talk, verb):
    trace, clip = edited(f'{verb} "blue"', talk)
    assert trace.status == "passed" and clip.seconds == pytest.approx(1.6, abs=0.06)
    assert [(word.word, word.start) for word in heard(clip)] == [
        ("set", pytest.approx(0.2, abs=0.04)),
        ("now", pytest.approx(0.5, abs=0.06)),
    ]
    assert np.flatnonzero(where(clip.picture.frames[10], "dog")[48])[0] == pytest.approx(46, abs=2)


def test_a_bleep_covers_the_word_and_keeps_the_length(edited, talk):
    trace, clip = edited('Bleep out the word "blue"', talk)
    spectrum = np.abs(np.fft.rfft(clip.sound.bed[Span(0.55, 0.85).at(RATE), 0], RATE))
    assert trace.delivered and clip.seconds == 2 and spectrum[1200] < spectrum[1000] / 100


def test_subtitles_show_while_their_words_are_said(edited, talk):
    trace, clip = edited("Add subtitles", talk)
    changed = np.abs(clip.picture.frames.astype(int) - list(scenes.frames()))[:, 58:].max(axis=(1, 2, 3)) > 90
    assert trace.status == "passed" and changed[[1, 12, 39]].tolist() == [False, True, False]


def test_new_words_under_old_lips_are_a_flaw(edited, talk):
    class SeeingLips(DrawnPerception):
        def score(self, task, output):
            return {"lip_sync": 0.1}

    trace, _ = edited('Change "blue" to "green"', talk, perception=SeeingLips())
    assert trace.status == "flawed" and "lip_sync tool" in trace.reasons[0]


def test_a_quiet_stem_is_measured_alone(edited, tmp_path):
    write_wav(tmp_path / "bird.wav", np.outer(tone(5000, WHISTLE, 0.1), [1, 0.5]), RATE)
    trace, _ = edited("Make the bird 10 dB quieter", stems={"bird": tmp_path / "bird.wav"})
    assert trace.status == "passed" and "it moved by -10.0 dB" in str(trace.rounds[0].steps[0].attempts)


def test_a_step_keeps_to_its_event(edited):
    trace, clip = edited("Make it black and white when the dog barks")
    coloured = [bool(where(clip.picture.frames[index], "dog").any()) for index in (2, 8, 18, 28, 38)]
    assert trace.status == "passed" and coloured == [True, False, True, False, True]


def test_a_fade_ends_in_black_and_silence(edited, scene):
    trace, clip = edited("Fade out")
    source = WorkingClip.open(scene)
    assert (
        trace.status == "passed" and clip.picture.frames[-1].mean() < 3 < 100 < clip.picture.frames[15].mean()
    )
    gains = [level(clip.sound.bed[b.at(RATE)]) - level(source.sound.bed[b.at(RATE)]) for b in BARKS]
    assert gains == pytest.approx([0, -4.4], abs=0.5)


@pytest.mark.parametrize(
    ("instruction", "least", "most"), [("Muffle it", -99, -20), ("Boost the treble", 6, 10)]
)
def test_a_filter_changes_its_own_band(edited, scene, instruction, least, most):
    trace, clip = edited(instruction)
    bark, whistle = (
        level(clip.sound.bed[span.at(RATE)]) - level(WorkingClip.open(scene).sound.bed[span.at(RATE)])
        for span in (BARKS[0], WHISTLE)
    )
    assert trace.status == "passed" and abs(bark) < 1 and least < whistle < most


def test_moving_and_copying(edited):
    frame = edited("Move the left cup to the bottom left")[1].picture.frames[30]
    assert not where(frame, "cup")[12, 13] and where(frame, "cup")[57, 25]
    frame = edited("Add another dog on the right")[1].picture.frames[0]
    assert where(frame, "dog")[48, 20] and where(frame, "dog")[48, 102]


def test_the_reference_is_inserted_by_its_alpha(edited, tmp_path):
    image = np.full((20, 20, 4), (*scenes.KINDS["person"], 0), np.uint8)
    image[:, 5:15, 3] = 255
    write_image(tmp_path / "ref.png", image)
    instruction = "Add the reference image on the right after 1 s"
    frames = edited(instruction, reference=tmp_path / "ref.png")[1].picture.frames
    assert not where(frames[19], "person").any()
    assert np.argwhere(where(frames[20], "person")).mean(axis=0) == pytest.approx((36, 102), abs=2)
    assert "needs a reference image" in edited(instruction)[0].reasons[0]
    write_image(tmp_path / "ref.png", np.full((1, 400, 4), 255, np.uint8))
    assert edited(instruction, reference=tmp_path / "ref.png")[0].delivered


def test_crop_and_zoom(edited):
    assert edited("Crop it to a square")[1].picture.frames.shape == (40, 72, 72, 3)
    frame = edited("Zoom in 2x on the dog")[1].picture.frames[20]
    assert where(frame, "dog").sum() == pytest.approx(4 * 320, rel=0.15) and where(frame, "dog")[36, 64]


@pytest.mark.parametrize(
    ("instruction", "frames", "first_left", "bark"),
    [
        ("Speed it up 2x", 20, 10, 0.2),
        ("Play it in slow motion", 80, 10, 0.8),
        ("Reverse the clip", 40, 88, 0.6),
        ("Keep only the last second", 20, 50, 0.4),
        ("Cut out from 0.2 to 1 s", 24, 10, 0.6),
    ],
)
def test_time_moves_both_streams(edited, instruction, frames, first_left, bark):
    trace, clip = edited(instruction)
    assert trace.status == "passed" and clip.picture.length == frames
    assert np.flatnonzero(where(clip.picture.frames[0], "dog")[48])[0] == pytest.approx(first_left, abs=1)
    sound = clip.sound.bed[Span(bark - 0.03, bark + 0.03).at(RATE), 0]
    assert np.abs(np.fft.rfft(sound, RATE)).argmax() in (
        pytest.approx(300, abs=12),
        pytest.approx(450, abs=12),
    )


@settings(max_examples=15)
@given(st.integers(1, 4000), st.integers(1, 8000), st.integers(1, 3))
def test_stretching_gives_the_length_asked_for(length, wanted, channels):
    assert stretched(np.ones((length, channels), np.float32), 8000, wanted).shape == (wanted, channels)


def test_gain_and_mute_keep_to_their_windows(edited, scene):
    source, (_, clip) = (
        WorkingClip.open(scene),
        edited("Mute the first 0.6 s and lower the volume by 9 dB after 1.2 s"),
    )
    assert loudness(clip, BARKS[0]) < -80
    for span, change in ((WHISTLE, 0), (BARKS[1], -9)):
        assert loudness(clip, span) - loudness(source, span) == pytest.approx(change, abs=0.3)


def test_denoising(edited, tmp_path):
    path = write_scene(tmp_path / "noisy.mp4", hiss=0.03)
    source, (trace, clip) = WorkingClip.open(path), edited("Reduce the background noise", path)
    assert trace.status == "passed" and loudness(clip, Span(1.6, 2)) < loudness(source, Span(1.6, 2)) - 10
    assert loudness(clip, *BARKS) == pytest.approx(loudness(source, *BARKS), abs=1)


def test_a_later_sound_step_keeps_an_earlier_one(edited, tmp_path):
    write_wav(tmp_path / "sounds/duck_quack.wav", tone(700, Span(0, 0.3)), RATE)
    trace, clip = edited(
        "Remove the first bark, and add a duck quacking at 1.7 s", sounds=tmp_path / "sounds"
    )
    assert trace.status == "passed" and loudness(clip, BARKS[0]) < -40 < loudness(clip, Span(1.7, 2))
    _, clip = edited("Replace the barks with a duck's quack", sounds=tmp_path / "sounds")
    assert [np.abs(np.fft.rfft(clip.sound.bed[s.at(RATE), 0], RATE)).argmax() for s in BARKS] == [700, 700]


def test_a_stem_removes_what_events_cannot(edited, tmp_path):
    write_wav(tmp_path / "bird.wav", np.outer(tone(5000, WHISTLE, 0.1), [1, 0.5]), RATE)
    _, clip = edited("Remove the sound of the bird", stems={"bird": tmp_path / "bird.wav"})
    assert loudness(clip, WHISTLE) < -45 and loudness(clip, *BARKS) > -16
    write_wav(tmp_path / "other.wav", tone(900, WHISTLE), RATE)
    with pytest.raises(InputError, match="no stem of this clip"):
        edited("Remove the sound of the bird", stems={"bird": tmp_path / "other.wav"})


def test_new_words_match_the_old_in_level_and_length(edited, talk):
    trace, clip = edited('Change "blue" to "green"', talk)
    assert trace.status == "passed" and "needs a generative lip_sync tool" in trace.notes[0]
    assert [(w.word, w.start, w.end) for w in heard(clip)][1] == (
        "green",
        pytest.approx(0.5, abs=0.03),
        pytest.approx(0.9, abs=0.03),
    )
    assert loudness(clip, SAID["blue"]) == pytest.approx(
        loudness(WorkingClip.open(talk), SAID["blue"]), abs=1
    )


@pytest.mark.parametrize(
    ("instruction", "said"),
    [
        ('Delete the word "blue"', "set now"),
        ('Insert "very" before "blue"', "set very blue now"),
        ('Add "green" at the end', "set blue now green"),
        ('Change the dialogue to "very green"', "very green"),
    ],
)
def test_speech_edits(edited, talk, instruction, said):
    assert " ".join(word.word for word in heard(edited(instruction, talk)[1])) == said


def test_a_sound_to_keep_beneath_a_voice_is_not_taken_on_trust(edited, talk):
    assert edited('Change "blue" to "green", and keep the music', talk)[0].status == "unverified"


def test_a_voice_is_pitched(edited, talk):
    sound = edited("Raise the pitch by 12 semitones", talk, reflect=False)[1].sound
    assert np.abs(np.fft.rfft(sound.bed[SAID["blue"].at(RATE), 0], RATE)).argmax() == pytest.approx(
        2400, abs=20
    )
    assert pitch(sound.for_models(tone(120, Span(0, 1))[:, None])) == pytest.approx(120, abs=3)


@pytest.mark.parametrize(
    ("instruction", "status", "why"),
    [
        ("Replace the dog with a pirate", "refused", "needs a generative video tool"),
        ("Mute the violin but keep the guitar", "refused", "separation"),
        ("Remove the off-screen voice", "failed", "no sound of the voice"),
        ("Mute the cat", "failed", "a check denies that the sound that was edited is that of the cat"),
        ("Mute it when the cat meows", "failed", "a check denies that the times"),
        ("Add thunder", "refused", "--sounds"),
        ("Remove the giraffe", "failed", "no giraffe was found"),
        ('Change "red" to "green"', "failed", "no speech was heard"),
    ],
)
def test_an_edit_that_is_not_made_writes_no_clip(edited, tmp_path, instruction, status, why):
    trace, _ = edited(instruction)
    assert trace.status == status and why in trace.reasons[0] and not (tmp_path / "out.mp4").exists()
