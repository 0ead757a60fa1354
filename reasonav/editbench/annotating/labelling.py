"""The second pass: the models turn one clip into rows of the corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from reasonav.core.errors import MediaError
from reasonav.core.files import write_file
from reasonav.core.hashing import sha256_file
from reasonav.core.schemas import to_json
from reasonav.editbench.annotating.cutting import CorpusClip
from reasonav.editbench.annotating.masking import Masker, Subject, Subjects
from reasonav.editbench.annotating.products import StageCache, StageFiles
from reasonav.editbench.annotating.report import Model
from reasonav.editbench.annotating.separating import Plugin, VoiceSeparator, write_stems
from reasonav.editbench.annotating.sources import safe_name
from reasonav.editbench.annotating.speaking import Speaker, find_speaker, point_on
from reasonav.editbench.evidence.identities import Identities, read_identities
from reasonav.editbench.inputs.corpus import CorpusRow
from reasonav.editbench.tracks.english import is_animal, is_person, plain
from reasonav.media.audio import Samples, read_sound
from reasonav.media.timeline import Window
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.whisper import Whisper


@dataclass(frozen=True)
class Labelled:
    """`remarks` are what the user should know of these rows."""

    rows: tuple[CorpusRow, ...]
    subjects: Subjects
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Labeller:
    """Masks, stems and words are kept apart, so that changing one model does not run the others again."""

    cache: StageCache
    masker: Masker
    whisper: Whisper
    separator: Plugin | VoiceSeparator | None
    models: Mapping[str, Model]

    def __call__(self, job: tuple[str, CorpusClip]) -> Labelled:
        """One row for each label that the clip shows, or one without a mask if it shows none."""
        source, clip = job
        subjects = self._subjects(clip)
        bare = CorpusRow(f"{safe_name(source)}_{clip.span.start_frame:06}", clip.video, source)
        if not subjects.instances:
            if clip.silent:
                raise MediaError("it has no sound, and no animal whose calls `mix` could add", "silent_audio")
            return Labelled((replace(bare, empty_scene=subjects.empty),), subjects)
        known = read_identities(self.cache.corpus / subjects.instances)
        bare = replace(bare, instances=subjects.instances)
        rows, remarks = zip(*(self._row(bare, clip, found, known) for found in subjects.found), strict=True)
        return Labelled(rows, subjects, tuple(filter(None, remarks)))

    def _subjects(self, clip: CorpusClip) -> Subjects:
        """In a silent clip, only an animal is of use."""
        finder, tracker, stride = self.masker.finder, self.masker.tracker, self.masker.stride
        labels = tuple(label for label in finder.labels if is_animal(plain(label)) or not clip.silent)
        masker = replace(self.masker, finder=replace(finder, labels=labels))
        models = [self.models[role] for role in ("detector", "common_detector", "matcher", "tracker")]
        inputs = (self._content(clip.video), models, labels, finder.threshold, stride, tracker.size)
        return self.cache.fetch(
            "masks", inputs, Subjects, partial(masker.write, self.cache.corpus, clip.video)
        )

    def _row(
        self, bare: CorpusRow, clip: CorpusClip, subject: Subject, known: Identities
    ) -> tuple[CorpusRow, str | None]:
        name = f"{bare.id}_{safe_name(subject.label.replace(' ', '-'))}"
        row = self._with_stems(replace(bare, id=name, mask=subject.mask, label=subject.label), clip, subject)
        # The build takes words for the target's own, and a dog does not say them.
        if is_person(plain(subject.label)):
            row = replace(row, words=self._words(clip, row.target_audio or clip.video))
        if row.target_audio and len(subject.numbers) == 1:  # whoever gave the stem has said whose it is
            return replace(row, target_point=point_on(known, subject.numbers[0])), None
        if not row.words:
            unknown = f"give {name} a target_point, to say which of {len(subject.numbers)} is heard"
            return row, unknown if row.target_audio else None
        speaker = self._speaker(clip, row.target_audio or clip.video, subject, known)
        if speaker.number is None:
            return row, speaker.doubt and f"{speaker.doubt}; if you know better, give {name} a target_point"
        row = replace(row, target_point=point_on(known, speaker.number), target_confidence=speaker.confidence)
        if isinstance(self.separator, VoiceSeparator) and not row.target_audio:
            row = self._separated(row, clip, self.separator)
            row = replace(row, target_kind="voice", residual_kind="sound") if row.target_audio else row
        return row, None

    def _with_stems(self, row: CorpusRow, clip: CorpusClip, subject: Subject) -> CorpusRow:
        """The owner's stems are those of the first label."""
        if clip.stems and subject.label == self.masker.finder.labels[0]:
            return replace(row, target_audio=clip.stems[0], residual_audio=clip.stems[1])
        if isinstance(self.separator, Plugin) and not clip.silent:
            return self._separated(row, clip, self.separator)
        return row

    def _separated(self, row: CorpusRow, clip: CorpusClip, separator: Plugin | VoiceSeparator) -> CorpusRow:
        assert row.mask and row.label
        corpus, mix = self.cache.corpus, self._sound(clip, clip.video)
        separate = partial(separator, mix, label=row.label, video=corpus / clip.video, mask=corpus / row.mask)
        inputs = (self._content(clip.video), self._content(row.mask), row.label, self.models["separator"])
        stems = self.cache.fetch(
            "stems", inputs, StageFiles, lambda to: write_stems(separate(), mix, corpus, to)
        )
        if not stems.files:
            return row
        return replace(
            row, target_audio=stems.files[0], residual_audio=stems.files[1], stem_origin="separated"
        )

    def _speaker(self, clip: CorpusClip, sound: str, subject: Subject, known: Identities) -> Speaker:
        def find(_: str) -> Speaker:
            voice, video = Rnnoise().voice(self._sound(clip, sound)), self.cache.corpus / clip.video
            return find_speaker(video, voice, known, subject.numbers, self.masker.finder.detector)

        models = [self.models.get(role) for role in ("vad", "denoiser", "speaker_encoder")]
        return self.cache.fetch("speakers", (self._content(sound), subject.mask, models), Speaker, find)

    def _words(self, clip: CorpusClip, sound: str) -> str | None:
        def make(prefix: str) -> StageFiles:
            if not (words := self.whisper.time_words(self._sound(clip, sound))):
                return StageFiles(())
            write_file(self.cache.corpus / f"{prefix}.json", to_json(words, indent=2))
            return StageFiles((f"{prefix}.json",))

        inputs = (self._content(sound), self.models["whisper"], self.models["vad"], self.whisper.language)
        return next(iter(self.cache.fetch("words", inputs, StageFiles, make).files), None)

    def _sound(self, clip: CorpusClip, name: str) -> Samples:
        return read_sound(self.cache.corpus / name).cut(Window(0, clip.span.length))

    def _content(self, name: str) -> str:
        return sha256_file(self.cache.corpus / name)
