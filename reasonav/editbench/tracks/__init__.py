"""The 26 sub-tracks. After changing this list, run `make schemas`."""

from reasonav.core.text import fold, short_name
from reasonav.editbench.annotation import Modality
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.tracks import adding, legacy, seen, sounding, spoken
from reasonav.editbench.tracks.track import Track

VIDEO: tuple[Modality, ...] = ("video",)
AUDIO: tuple[Modality, ...] = ("audio",)
BOTH = VIDEO + AUDIO

# fmt: off
_TRACKS = (
    Track("W1_same_class_pair", "where", 110, seen.same_class_pair, "replace_instance", BOTH),
    Track("W2_spatial_reference", "where", 80, seen.spatial_reference, "replace_instance", BOTH),
    Track("W3_small_or_occluded", "where", 70, seen.small_target, "replace_instance", BOTH),
    Track("H1_overlapping_voices", "which", 130, sounding.overlapping_voices, "change_voice", AUDIO,
          needs_stems=True),
    Track("H2_speech_vs_ambient", "which", 100, sounding.speech_vs_ambient, "change_voice", AUDIO,
          needs_stems=True),
    Track("H3_offscreen_source", "which", 80, sounding.offscreen_source, "remove_sound", AUDIO,
          "residual", "null_anchor", needs_stems=True),
    Track("T1_word_phrase_swap", "when", 210, spoken.word_swap, "replace_words", AUDIO),
    Track("T2_sentence_rewrite", "when", 100, spoken.sentence_rewrite, "replace_words", AUDIO),
    Track("C1_overlap_local_speech", "combined", 100, spoken.swap_under_voice, "replace_words", AUDIO,
          needs_stems=True),
    Track("C2_ambient_local_speech", "combined", 50, spoken.swap_under_ambience, "replace_words", AUDIO,
          needs_stems=True),
    Track("C3_animal_local", "combined", 40, sounding.one_event, "replace_sound", AUDIO, needs_stems=True),
    Track("C4_spatial_add", "combined", 50, adding.another, "add_instance", VIDEO, "null_anchor"),
    Track("C5_complex_remove", "combined", 10, seen.busy_removal, "remove_instance", BOTH),
    Track("R1_person_identity", "reference", 50, seen.person_identity, "swap_identity", VIDEO,
          needs_reference=True),
    Track("R3_ref_guided_add", "reference", 20, adding.from_reference, "add_instance", VIDEO, "null_anchor",
          needs_reference=True),
    Track("L1_region_human_add", "legacy", 200, legacy.addition, "add_instance", VIDEO, "null_anchor"),
    Track("L2_region_human_swap", "legacy", 203, legacy.region, "swap_identity", VIDEO),
    Track("L3_region_human_multi", "legacy", 102, legacy.region, "swap_identity", VIDEO),
    Track("L4_region_animal_object", "legacy", 173, legacy.region, "replace_instance", BOTH),
    Track("L5_speech_edit_wordlevel", "legacy", 100, legacy.words, "replace_words", AUDIO),
    Track("L6_singing", "legacy", 50, legacy.addition, "add_instance", BOTH, "null_anchor"),
    Track("L7_reason_prod", "legacy", 154, legacy.free_form, "free_form", BOTH, "mixture", "unavailable"),
    Track("L8_reason_scratch", "legacy", 77, legacy.free_form, "free_form", BOTH, "mixture", "unavailable"),
    Track("L9_reason_headshot", "legacy", 41, legacy.free_form, "free_form", BOTH, "mixture", "unavailable"),
    Track("L10_reason_xa", "legacy", 7, legacy.free_form, "free_form", BOTH, "mixture", "unavailable"),
    Track("L11_reason_xb", "legacy", 6, legacy.free_form, "free_form", BOTH, "mixture", "unavailable"),
)
# fmt: on

TRACKS = {track.name: track for track in _TRACKS}
CATEGORIES = tuple(dict.fromkeys(track.category for track in _TRACKS))
_BY_FORM = {fold(form): track for track in _TRACKS for form in (track.name, short_name(track.name))}


def track_named(name: str) -> Track | None:
    """The sub-track with this name or short name, whatever its case and spacing."""
    return _BY_FORM.get(fold(name))


def is_legacy(row: CorpusRow) -> bool:
    return row.sub_track is not None and TRACKS[row.sub_track].legacy
