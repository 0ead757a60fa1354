"""An AVE-Compass checklist for a sample, filled in from its annotation. No model is involved."""

from collections.abc import Iterator

from reasonav.compass.records import Checklist, Question, Subdimension, Tag
from reasonav.editbench.annotation import Annotation, Modality

_MEDIA = {"video": "picture", "audio": "sound"}

# By operation and stream: what must have been done. The judge is given the instruction too.
_DONE = {
    ("replace_instance", "video"): (
        "Does {it} now look the way the instruction asks?",
        "Is the earlier look of {it} gone wherever the instruction replaces it?",
    ),
    ("replace_instance", "audio"): ("Does the sound of {it} suit what the instruction makes of it?",),
    ("swap_identity", "video"): (
        "Has {it} been replaced by {reference}?",
        "Does the replacement keep the place, pose and movement of the original?",
    ),
    ("add_instance", "video"): (
        "Has {new} been added to the scene?",
        "Is the addition placed and behaving as the instruction asks?",
    ),
    ("add_instance", "audio"): (
        "Can the addition be heard, making the sound that the instruction asks for?",
    ),
    ("remove_instance", "video"): (
        "Is {it} gone from the edited video?",
        "Is the place where {it} was filled with a fitting background?",
    ),
    ("remove_instance", "audio"): ("Is the sound that the instruction removes gone?",),
    ("remove_sound", "audio"): ("Is the sound that the instruction removes gone, with no faint trace?",),
    ("replace_sound", "audio"): (
        "Is the new sound that the instruction names clearly heard?",
        "Is the sound that it replaces gone?",
    ),
    ("change_voice", "audio"): ("Has the voice changed in the way that the instruction asks?",),
}
# What must stay, where there is more to say than that the rest does.
_KEPT = {
    "change_voice": "Does the speaker still say the same words, at the same times?",
    "replace_words": "Does the speaker still sound like the same person?",
}


def checklist_for(annotation: Annotation) -> Checklist:
    """Questions on the edit in each stream that must change, and on the rest in both."""
    questions = (Question(f"Q{n:02}", *asked) for n, asked in enumerate(_questions(annotation), 1))
    return Checklist(
        video=f"{annotation.id}.mp4",
        edit_prompt=annotation.instruction,
        labels="templated",
        questions=tuple(questions),
    )


def _questions(a: Annotation) -> Iterator[tuple[Subdimension, Tag, str]]:
    for tag in a.modalities:
        yield "edit_response", tag, f"Has the {_MEDIA[tag]} noticeably changed where the instruction applies?"
        yield from (("instruction_correctness", tag, text) for text in _done(a, tag))
    for tag in ("video", "audio"):
        yield from (("non_edit_preservation", tag, text) for text in _kept(a, tag))
    yield "hallucination_control", "video", "Is the video free of new people, things or text not asked for?"
    yield "hallucination_control", "audio", "Is the sound free of new voices, music or noises not asked for?"


def _done(a: Annotation, tag: Modality) -> Iterator[str]:
    reference = f"the {a.ref_label or 'subject'} of the reference image"
    names = {
        "it": f"the {a.label or 'subject'} that the instruction names",
        "reference": reference,
        "new": reference if a.has_reference else "what the instruction asks for",
    }
    if a.speech and tag == "audio":
        yield f'Does the speaker say "{a.speech.replacement}" where the original has "{a.speech.original}"?'
        yield f'Does the speaker say exactly "{a.speech.wanted_transcript}"?'
    else:
        general = (f"Does the {_MEDIA[tag]} do all that the instruction asks of it?",)
        yield from (text.format(**names) for text in _DONE.get((a.operation, tag), general))
    if tag == "video" and a.has_reference and a.operation not in ("swap_identity", "add_instance"):
        yield f"Does the edited part clearly resemble {reference}?"


def _kept(a: Annotation, tag: Modality) -> Iterator[str]:
    if tag == "video":
        but = "the speaker's lips" if a.speech else "what the instruction changes"
        yield f"Apart from {but}, are the scene, the framing and the motion as in the original?"
        if "video" in a.modalities and any(not instance.is_target for instance in a.instances):
            yield f"Is every {a.label or 'subject'} that the instruction leaves alone unchanged?"
    else:
        yield "Is every voice and sound that the instruction leaves alone still there, unchanged?"
        if a.operation in _KEPT:
            yield _KEPT[a.operation]
    if tag in a.modalities and a.edit_window.length < a.num_frames * 0.8:
        start, end = a.edit_window.seconds
        yield f"Outside {start:.1f} s to {end:.1f} s, is the {_MEDIA[tag]} as in the original?"
