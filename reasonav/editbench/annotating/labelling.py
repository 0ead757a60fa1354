"""The second pass: the models turn one clip into rows of the corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from msgspec import UNSET

from reasonav.core.files import write_file
from reasonav.core.hashing import sha256_file
from reasonav.core.schemas import to_json
from reasonav.editbench.annotating.cutting import Clip
from reasonav.editbench.annotating.masking import Masker, Subject, Subjects
from reasonav.editbench.annotating.products import Products
from reasonav.editbench.annotating.report import Model
from reasonav.editbench.annotating.separating import Plugin, Separated
from reasonav.editbench.annotating.sources import safe
from reasonav.editbench.corpus import CorpusRow
from reasonav.editbench.tracks.english import is_person
from reasonav.media.audio import Samples, read_sound
from reasonav.media.timeline import Window
from reasonav.models.whisper import Whisper


@dataclass(frozen=True)
class Heard:
    """The file of word times, if anyone speaks."""

    files: tuple[str, ...]


@dataclass(frozen=True)
class Labelled:
    rows: tuple[CorpusRow, ...]
    subjects: Subjects


@dataclass(frozen=True)
class Labeller:
    """Masks, stems and words are kept apart, so that changing one model does not run the others again."""

    products: Products
    masker: Masker
    whisper: Whisper
    separator: Plugin | None
    models: Mapping[str, Model]

    def __call__(self, job: tuple[str, Clip]) -> Labelled:
        """One row for each label that the clip shows, or one without a mask if it shows none."""
        (source, clip), masker = job, self.masker
        settings = (masker.labels, masker.threshold, masker.stride, masker.tracker.size)
        inputs = (self._content(clip.video), self.models["detector"], self.models["tracker"], settings)
        write = partial(masker.write, self.products.corpus, clip.video)
        subjects = self.products.fetch("masks", inputs, Subjects, write)
        bare = CorpusRow(f"{safe(source)}_{clip.span.start_frame:06}", clip.video, source)
        return Labelled(tuple(self._row(bare, clip, found) for found in subjects.found) or (bare,), subjects)

    def _row(self, bare: CorpusRow, clip: Clip, subject: Subject) -> CorpusRow:
        target, residual = self._stems(clip, subject) or (None, None)
        return replace(
            bare,
            id=f"{bare.id}_{safe(subject.label.replace(' ', '-'))}",
            mask=subject.mask,
            label=subject.label,
            target_audio=target,
            residual_audio=residual,
            stem_origin="separated" if target and target not in clip.stems else UNSET,
            # The build takes words for the target's own, and a dog does not say them.
            words=self._words(clip, target or clip.video) if is_person(subject.label) else None,
        )

    def _stems(self, clip: Clip, subject: Subject) -> tuple[str, ...]:
        """The owner's stems are those of the first label."""
        if clip.stems and subject.label == self.masker.labels[0]:
            return clip.stems
        if self.separator is None:
            return ()
        mix = self._sound(clip, clip.video)
        write = partial(
            self.separator.write, mix, subject.label, clip.video, subject.mask, self.products.corpus
        )
        inputs = (self._content(clip.video), self._content(subject.mask), subject.label)
        return self.products.fetch("stems", (inputs, self.models["separator"]), Separated, write).files

    def _words(self, clip: Clip, sound: str) -> str | None:
        def make(prefix: str) -> Heard:
            if not (words := self.whisper.time_words(self._sound(clip, sound))):
                return Heard(())
            write_file(self.products.corpus / f"{prefix}.json", to_json(words, indent=2))
            return Heard((f"{prefix}.json",))

        inputs = (self._content(sound), self.models["whisper"], self.models["vad"], self.whisper.language)
        return next(iter(self.products.fetch("words", inputs, Heard, make).files), None)

    def _sound(self, clip: Clip, name: str) -> Samples:
        return read_sound(self.products.corpus / name).cut(Window(0, clip.span.length))

    def _content(self, name: str) -> str:
        return sha256_file(self.products.corpus / name)
