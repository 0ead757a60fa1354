"""The second pass: the models turn one clip into rows of the corpus."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar

from msgspec import UNSET

from reasonav.core.files import write_file
from reasonav.core.hashing import sha256_file
from reasonav.core.schemas import to_json
from reasonav.editbench.annotating.appearance import QUESTIONS, Appearances, describe
from reasonav.editbench.annotating.cutting import CorpusClip
from reasonav.editbench.annotating.listening import Calls, call_of, find_calls, name_of
from reasonav.editbench.annotating.masking import Masker, Subject, Subjects
from reasonav.editbench.annotating.products import StageCache, StageFiles, StageOutput
from reasonav.editbench.annotating.references import Cutouts, Reference, cut_out
from reasonav.editbench.annotating.report import Model
from reasonav.editbench.annotating.separating import Plugin, VoiceSeparator, write_stems
from reasonav.editbench.annotating.sources import safe_name
from reasonav.editbench.annotating.speaking import (
    Faces,
    Speakers,
    find_faces,
    find_speakers,
    has_two_voices,
    mouth_openings,
    point_on,
)
from reasonav.editbench.annotating.transcribing import Spoken, Transcriber
from reasonav.editbench.evidence.identities import SPEECH, Identities, read_identities
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.tracks.english import LEXICON, is_person, plain
from reasonav.media.audio import Samples, read_sound
from reasonav.media.timeline import Window
from reasonav.metrics.lip_sync import loudness
from reasonav.models.rnnoise import Rnnoise
from reasonav.scoring.roles import SoundModel

P = TypeVar("P", bound=StageOutput)


@dataclass(frozen=True)
class Labelled:
    """`cutouts` are by label. `remarks` are what the user should know of these rows."""

    rows: tuple[CorpusRow, ...]
    subjects: Subjects
    cutouts: Mapping[str, Reference]
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Labeller:
    """Each stage's result is kept apart, so that changing one model does not run the others again."""

    cache: StageCache
    masker: Masker
    transcriber: Transcriber
    separator: Plugin | VoiceSeparator | None
    listener: SoundModel | None
    models: Mapping[str, Model]

    def __call__(self, job: tuple[str, CorpusClip]) -> Labelled:
        """A row for each label that the clip shows and for each further speaker, or one without a mask."""
        source, clip = job
        finder = self.masker.finder
        tracker = self.masker.tracker
        models = [self.models[role] for role in ("detector", "common_detector", "matcher", "tracker")]
        video = sha256_file(self.cache.corpus / clip.video)
        inputs = (video, models, finder.labels, finder.threshold, self.masker.stride, tracker.size)
        subjects = self.cache.fetch(
            "masks", inputs, Subjects, partial(self.masker.write, self.cache.corpus, clip.video)
        )
        bare = CorpusRow(f"{safe_name(source)}_{clip.span.start_frame:06}", clip.video, source)
        if not subjects.instances:
            return Labelled((replace(bare, empty_scene=subjects.empty),), subjects, {})
        return _Clip(self, clip, subjects, subjects.instances).labelled(bare)


class _Clip:
    """The stages after the masks. `known` gains what each finds out about the instances."""

    def __init__(self, labeller: Labeller, clip: CorpusClip, subjects: Subjects, instances: str) -> None:
        self.labeller = labeller
        self.clip = clip
        self.subjects = subjects
        self.instances = instances
        self.corpus = labeller.cache.corpus
        self.finder = labeller.masker.finder
        self.video = self.corpus / clip.video
        self.known = read_identities(self.corpus / instances)
        self.remarks: list[str] = []

    def labelled(self, bare: CorpusRow) -> Labelled:
        self._describe()
        rows = [row for subject in self.subjects.found for row in self._rows(bare, subject)]
        instances = self._store("instances", self.known)
        cut = partial(cut_out, self.video, self.known, self._faces, self.finder.matcher, self.corpus)
        cutouts = self._stage("cutouts", [], QUESTIONS, Cutouts, cut)
        rows = [replace(row, instances=instances) for row in rows]
        return Labelled(tuple(rows), self.subjects, cutouts.found, tuple(self.remarks))

    def _stage(
        self, kind: str, roles: list[str], inputs: object, record: type[P], make: Callable[[str], P]
    ) -> P:
        """A cached stage.

        The instances' file name is in its key, as it covers the clip and the vision models.
        """
        models = [self.labeller.models.get(role) for role in roles]
        return self.labeller.cache.fetch(kind, (self.instances, models, inputs), record, make)

    def _store(self, kind: str, record: object) -> str:
        def write(prefix: str) -> StageFiles:
            write_file(self.corpus / f"{prefix}.json", to_json(record))
            return StageFiles((f"{prefix}.json",))

        return self.labeller.cache.fetch(kind, record, StageFiles, write).files[0]

    def _learn(self, number: int, **fields: object) -> None:
        instances = list(self.known.instances)
        instances[number] = replace(instances[number], **fields)  # type: ignore[arg-type]
        self.known = replace(self.known, instances=tuple(instances))

    def _describe(self) -> None:
        asked = QUESTIONS, LEXICON["settings"]
        seen = self._stage(
            "appearances",
            [],
            asked,
            Appearances,
            lambda _: describe(self.video, self.known, self.finder.matcher),
        )
        self.known = replace(
            self.known, format_version=Identities.format_version, setting=seen.setting or UNSET
        )
        sightings = (
            replace(one, label="blur") if n in seen.blurs else one
            for n, one in enumerate(self.known.sightings)
        )
        self.known = replace(self.known, sightings=tuple(sightings))
        for number, one in enumerate(seen.instances):
            self._learn(number, recognisable=one.recognisable, traits=one.traits)

    @cached_property
    def _faces(self) -> Faces:
        if not (people := [n for n, one in enumerate(self.known.instances) if is_person(plain(one.label))]):
            return Faces({})
        return self._stage(
            "faces",
            [],
            None,
            Faces,
            lambda _: find_faces(self.video, self.known, people, self.finder.detector),
        )

    def _rows(self, bare: CorpusRow, subject: Subject) -> Iterator[CorpusRow]:
        name = f"{bare.id}_{safe_name(subject.label.replace(' ', '-'))}"
        row = self._with_stems(replace(bare, id=name, mask=subject.mask, label=subject.label))
        if row.target_audio and len(subject.numbers) == 1:  # whoever gave the stem has said whose it is
            row = replace(row, target_point=point_on(self.known, subject.numbers[0]))
        # The build takes words for the target's own, and a dog does not say them.
        if is_person(plain(subject.label)):
            yield from self._speaking(row, subject)
        elif row.target_audio and not row.target_point:
            yield self._unattributed(row, subject, "it is not known whose its stem is")
        else:
            yield row if row.target_audio else self._calling(row, subject)

    def _with_stems(self, row: CorpusRow) -> CorpusRow:
        """The owner's stems are those of the first label."""
        if self.clip.stems and row.label == self.finder.labels[0]:
            return replace(row, target_audio=self.clip.stems[0], residual_audio=self.clip.stems[1])
        if isinstance(separator := self.labeller.separator, Plugin):
            assert row.label and row.mask
            separate = partial(separator, label=row.label, video=self.video, mask=self.corpus / row.mask)
            return self._separated(row, separate, row.mask)
        return row

    def _separated(
        self, row: CorpusRow, separate: Callable[[Samples], Samples | None], inputs: object
    ) -> CorpusRow:
        mix = self._sound(self.clip.video)
        stems = self._stage(
            "stems",
            ["separator"],
            inputs,
            StageFiles,
            lambda to: write_stems(separate(mix), mix, self.corpus, to),
        )
        if not (files := stems.files):
            return row
        return replace(row, target_audio=files[0], residual_audio=files[1], stem_origin="separated")

    def _speaking(self, row: CorpusRow, subject: Subject) -> Iterator[CorpusRow]:
        sound = row.target_audio or self.clip.video
        transcriber = self.labeller.transcriber
        models = [self.labeller.models[role] for role in ("whisper", "second_whisper", "vad")]
        inputs = (sha256_file(self.corpus / sound), models, transcriber.first.language)
        spoken = self.labeller.cache.fetch(
            "spoken", inputs, Spoken, lambda _: transcriber(self._sound(sound))
        )
        if spoken.words:
            row = replace(row, words=self._store("words", spoken.words), language=spoken.language)
        if row.target_point or not spoken.words:
            is_unknown = row.target_audio and not row.target_point
            yield self._unattributed(row, subject, "it is not known whose its stem is") if is_unknown else row
            return
        speakers = self._speakers(sound, spoken, subject)
        if not speakers.found:
            yield self._unattributed(row, subject, str(speakers.doubt))
        if not speakers.doubt:
            turns = {speaker.number: speaker.turns for speaker in speakers.found}
            for number in subject.numbers:
                self._learn(number, sound=SPEECH, turns=tuple(turn.seconds for turn in turns.get(number, ())))
        for place, speaker in enumerate(sorted(speakers.found, key=lambda one: one.turns[0].start_frame), 1):
            unsure = spoken.said_in(speaker.unsure)
            words = [replace(w, agreement=0) if w in unsure else w for w in spoken.said_in(speaker.turns)]
            own = replace(
                row,
                id=row.id if place == 1 else f"{row.id}_speaker{place}",
                words=self._store("words", words),
                target_point=point_on(self.known, speaker.number),
                target_confidence=speaker.confidence,
            )
            if len(words) == len(spoken.words):
                yield self._with_voice(own)
            else:  # a stem of all the speech is not this speaker's
                yield replace(own, target_audio=None, residual_audio=None, stem_origin=UNSET)

    def _speakers(self, sound: str, spoken: Spoken, subject: Subject) -> Speakers:
        def find(_: str) -> Speakers:
            voice = Rnnoise().voice(self._sound(sound))
            mouths = mouth_openings(self.video, self.known, self._faces)
            mouths = {number: mouths[number] for number in subject.numbers if number in mouths}
            utterances = spoken.utterances(self._whole.length)
            return find_speakers(mouths, loudness(voice), utterances, partial(has_two_voices, voice))

        return self._stage(
            "speakers", ["denoiser", "speaker_encoder"], (sound, spoken, subject), Speakers, find
        )

    def _with_voice(self, row: CorpusRow) -> CorpusRow:
        separator = self.labeller.separator
        listener = self.labeller.listener
        if row.target_audio or not isinstance(separator, VoiceSeparator):
            return row
        if not (rest := (row := self._separated(row, separator, SPEECH)).residual_audio):
            return row
        name = name_of(self._sound(rest), listener) if listener else None
        return replace(row, target_kind="voice", residual_kind="sound", residual_label=name)

    def _calling(self, row: CorpusRow, subject: Subject) -> CorpusRow:
        """With a second of its kind in view, even one without a mask, it is not known which calls."""
        listener = self.labeller.listener
        label = plain(subject.label)
        number, *others = subject.numbers
        if not (listener and self.labeller.separator and call_of(label)) or others:
            return row
        if any(seen.label == subject.label for seen in self.known.sightings):
            return row
        mix = self._sound(self.clip.video)
        calls = self._stage(
            "calls",
            ["sound"],
            (subject, QUESTIONS),
            Calls,
            lambda _: find_calls(self.video, mix, self.known, number, label, listener),
        )
        if not calls.turns:
            return row
        self._learn(number, sound=calls.name, turns=tuple(turn.seconds for turn in calls.turns))
        row = replace(row, target_point=point_on(self.known, number), target_confidence=calls.confidence)
        return replace(self._separated(row, calls.stem, calls), target_kind="sound")

    def _unattributed(self, row: CorpusRow, subject: Subject, doubt: str) -> CorpusRow:
        points = sorted(filter(None, (point_on(self.known, number) for number in subject.numbers)))
        lines = " or ".join(f'"target_point": {json.dumps(point)}' for point in points)
        choice = ", which are its instances from left to right" if len(points) > 1 else ""
        self.remarks.append(f"{doubt}; if you know, add to the row {row.id} {lines}{choice}")
        return row

    @property
    def _whole(self) -> Window:
        return Window(0, self.clip.span.length)

    def _sound(self, name: str) -> Samples:
        return read_sound(self.corpus / name).cut(self._whole)
