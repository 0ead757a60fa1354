"""`reasonav annotate`: plain videos in, a corpus out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import reasonav
from reasonav.core.errors import InputError, ReasonAVError, Rejection, listing
from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind, if_marked
from reasonav.core.hashing import sha256_file
from reasonav.core.output import OutputFolder, holds_work, output_folder
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import to_json
from reasonav.core.tables import SUFFIXES
from reasonav.core.text import fold
from reasonav.editbench.annotating.cutting import CorpusClip, cut
from reasonav.editbench.annotating.detecting import Finder
from reasonav.editbench.annotating.following import MOST_INSTANCES
from reasonav.editbench.annotating.labelling import Labelled, Labeller
from reasonav.editbench.annotating.masking import Masker
from reasonav.editbench.annotating.products import FOLDER, StageCache
from reasonav.editbench.annotating.references import Reference, read_references, with_references
from reasonav.editbench.annotating.report import AnnotateReport, Made, Model, Options
from reasonav.editbench.annotating.separating import Plugin, VoiceSeparator
from reasonav.editbench.annotating.sources import Sources, find_sources
from reasonav.editbench.annotating.transcribing import Transcriber
from reasonav.editbench.annotation import LENGTHS
from reasonav.editbench.inputs.corpus import TABLE, CorpusRow, corpus_lines
from reasonav.editbench.tracks import TRACKS
from reasonav.media.folders import printable
from reasonav.media.timeline import FPS, to_frame
from reasonav.models.detector import CommonDetector, Detector
from reasonav.models.loading import Packaged, Pretrained, available, prepare_workers, require_models
from reasonav.models.rnnoise import Rnnoise
from reasonav.models.sam2 import Sam2
from reasonav.models.siglip import Siglip
from reasonav.models.speaker import SpeakerEncoder
from reasonav.models.vad import Vad
from reasonav.models.weights import pinned, short_name
from reasonav.models.whisper import Whisper
from reasonav.scoring.models import DEFAULTS, model_for, parse_spec

__all__ = ["annotate"]

REPORT = "annotate_report.json"
# SAM2 at full size can take hours over a crowded clip on a CPU.
_TIMEOUT_SECONDS = 6 * 3600


def annotate(
    clips: StrPath,
    corpus: StrPath,
    *,
    labels: Sequence[str] = ("person",),
    separator: str | None = None,
    device: str = "auto",
    detector: str = Detector.name,
    tracker: str = Sam2.name,
    whisper: str = Whisper.name,
    language: str | None = None,
    threshold: float = 0.1,
    stride: int = 8,
    size: int = Sam2.size,
    clip_seconds: float = 10.0,
    clips_per_video: int | None = None,
    workers: int | None = None,
    engine: str = "local",
    references: StrPath | None = None,
    common_detector: str = CommonDetector.name,
    sound_model: str | None = None,
) -> AnnotateReport:
    """Make a corpus from plain videos, or bring it up to date. It needs the extra `models`.

    Args:
        clips: a folder of videos, or one video.
        corpus: the folder to write, or the `.jsonl` table to write in one.
        labels: what to find, as each should read after "the".
        separator: a plug-in's name, or `none`. By default, a speaker's voice is separated from the rest.
        device: where models run, such as `cpu` or `cuda:1`; by default, on an accelerator if there is one.
        detector: the model that finds any label, as a Hub name or a folder.
        tracker: the SAM2 that follows each instance.
        whisper: the Whisper that times words.
        language: what is spoken, such as `en`. By default, it is found out for each clip.
        threshold: the least score of a detection, from 0 to 1.
        stride: SAM2 sees one frame in this many, and more in quick motion.
        size: SAM2's working size, in pixels.
        clip_seconds: longer shots are split.
        clips_per_video: keep only the first clips of each video.
        workers: each holds every model, so by default there is one for each GPU, or one.
        engine: `local`, or `ray` for a Ray cluster.
        references: a folder of reference images. By default, they are cut from other videos.
        common_detector: the model that finds COCO's classes.
        sound_model: the model that names sounds, or `none`. By default, the scorer's, as `REASONAV_MODELS`
            sets it.

    Returns:
        The `rows` that were made, the videos that were `rejected`, and `notes`.

    Examples:
        >>> reasonav.annotate("clips", "corpus", labels=["person", "dog"]).rows  # doctest: +SKIP
    """
    table = _table(Path(corpus).resolve())
    sources = find_sources(Path(clips).resolve(), table.parent)
    options = Options(
        labels=_labels(labels),
        threshold=threshold,
        stride=stride,
        size=size,
        language=language,
        clip_frames=to_frame(min(clip_seconds, 3600)) if clip_seconds > 0 else 0,
        clips_per_video=clips_per_video,
    )
    _check(options)
    require_models("annotating", "torchvision", "timm", "silero_vad", "pyrnnoise")
    detector, common_detector, tracker, whisper = map(pinned, (detector, common_detector, tracker, whisper))
    detectors = Detector(detector, device), CommonDetector(common_detector, device)
    finder = Finder(options.labels, *detectors, Siglip(device=device), threshold)
    masker = Masker(finder, Sam2(tracker, device, size, fast=True), stride)
    speech = Transcriber.of(Whisper(whisper, device, language))
    listener, notes = _listener(sound_model, device)
    stems = None if separator == "none" else Plugin(separator) if separator else VoiceSeparator()
    kind = FolderKind.CORPUS
    names = (REPORT, table.name, FOLDER)
    inputs = [references, *(path for row in sources.rows for path in row.files(sources.base).values())]
    with output_folder(table.parent, kind, names, inputs, adopt=if_marked(kind, REPORT, FOLDER)) as out:
        used = _models(masker, speech) | ({"sound": listener} if listener else {})
        needs = replace(prepare_workers(used.values(), device, engine), heavy=True)
        models = {
            role: Model(short_name(model.name), model.revision)
            for role, model in (*used.items(), ("separator", stems))
            if model
        }
        out.claim(FOLDER, [FOLDER])
        run = _Annotator(
            sources,
            options,
            Labeller(StageCache(table.parent), masker, speech, stems, listener, models),
            notes=notes,
        )
        given = None
        if references:
            given, run.rejected = read_references(Path(references), finder, run.labeller.cache)
        with Runner(workers, engine) as runner:
            jobs = list(run.cut(runner))
        with Runner(workers, engine, timeout=_TIMEOUT_SECONDS, needs=needs) as runner:
            run.label(jobs, runner)
        if not run.rows:
            reasons = listing(rejection.reason for rejection in run.rejected)
            raise ReasonAVError(f"{clips}: no video became a row:{reasons}")
        run.rows = list(with_references(run.rows, given or list(run.cutouts.values()), run.cutouts))
        run.write_table(out, table)
        report = run.report(table)
        out.write(REPORT, {REPORT: to_json(report, indent=2)})
    return report


def _table(corpus: Path) -> Path:
    if corpus.is_dir() or corpus.suffix.lower() not in SUFFIXES:
        return corpus / TABLE
    if corpus.suffix.lower() != ".jsonl":
        raise InputError(f"{corpus}: the corpus is written as JSON Lines; name a folder or a .jsonl file")
    return corpus


def _labels(labels: Sequence[str]) -> tuple[str, ...]:
    """Each label once, whatever its case and spacing."""
    tidy = (" ".join(label.split()) for label in ([labels] if isinstance(labels, str) else labels))
    return tuple({label.casefold(): label for label in tidy if label}.values())


def _check(options: Options) -> None:
    demands = {
        "give at least one label": options.labels,
        "the threshold must lie between 0 and 1": 0 < options.threshold < 1,
        "the stride must be at least 1": options.stride >= 1,
        f"a clip must last {min(LENGTHS) / FPS} s or more": options.clip_frames >= min(LENGTHS),
        "a video must give at least 1 clip": options.clips_per_video is None or options.clips_per_video >= 1,
    }
    if broken := [demand for demand, holds in demands.items() if not holds]:
        raise InputError("; ".join(broken))


def _listener(name: str | None, device: str) -> tuple[Any, list[str]]:
    """The default is done without, with a note, where it cannot be had. One that was named must work."""
    given = name or (parse_spec("auto") or {}).get("sound")
    if fold(given or "") == "none":
        return None, []
    model = model_for("sound", pinned(given or DEFAULTS["sound"]), device)
    if given or available([model]):
        return model, []
    return None, [f"no sound is named and no call is found, as {model.name} cannot be had; see --sound-model"]


def _models(masker: Masker, speech: Transcriber) -> dict[str, Pretrained | Packaged]:
    return {
        "detector": masker.finder.detector,
        "common_detector": masker.finder.common,
        "matcher": masker.finder.matcher,
        "tracker": masker.tracker,
        "whisper": speech.first,
        "second_whisper": speech.second,
        "vad": Vad(),
        "denoiser": Rnnoise(),
        "speaker_encoder": SpeakerEncoder(),
    }


@dataclass
class _Annotator:
    sources: Sources
    options: Options
    labeller: Labeller
    rows: list[CorpusRow] = field(default_factory=list)
    made: list[Made] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    cutouts: dict[str, Reference] = field(default_factory=dict)

    def cut(self, runner: Runner) -> Iterator[tuple[str, CorpusClip]]:
        work = partial(
            cut,
            base=self.sources.base,
            cache=self.labeller.cache,
            longest=self.options.clip_frames,
            most=self.options.clips_per_video,
        )
        for source, outcome in runner.map(work, self.sources.rows, "Cutting"):
            if isinstance(outcome, Failure):
                reason = outcome.message.replace(f"{self.sources.base}/", "")
                self.rejected.append(Rejection(source.id, printable(reason), code=outcome.code))
            else:
                yield from ((source.id, clip) for clip in outcome.clips)

    def label(self, jobs: list[tuple[str, CorpusClip]], runner: Runner) -> None:
        files = {source.id: printable(source.video) for source in self.sources.rows}
        for (source, clip), outcome in runner.map(self.labeller, jobs, "Annotating"):
            where = "{}, {:g}-{:g} s".format(files[source], *clip.span.seconds)
            if isinstance(outcome, Failure):
                self.rejected.append(Rejection(source, f"{where}: {outcome.message}", code=outcome.code))
                continue
            counts = {subject.label: len(subject.numbers) for subject in outcome.subjects.found}
            self.rows += outcome.rows
            self.made += (
                Made(row.id, files[source], clip.span, counts.get(row.label or "", 0)) for row in outcome.rows
            )
            for row in outcome.rows:
                if row.label and row.label in outcome.cutouts:
                    self.cutouts[row.id] = replace(outcome.cutouts[row.label], source=source)
            self.notes += (f"{where}: {remark}" for remark in self._remarks(clip, outcome))

    def _remarks(self, clip: CorpusClip, labelled: Labelled) -> Iterator[str]:
        first = self.options.labels[0]
        if not (labelled.subjects.found or labelled.subjects.empty):
            yield "no label was found, so its row has no mask"
        if labelled.subjects.crowded:
            yield f"only {MOST_INSTANCES} instances were followed"
        if clip.stems and all(row.label != first for row in labelled.rows):
            yield f"its stems are not used, as no {first} was found"
        yield from labelled.remarks

    def write_table(self, out: OutputFolder, table: Path) -> None:
        """A table that someone has changed since it was written is kept beside the new one."""
        content = corpus_lines(self.rows)
        if holds_work(table) and table.read_bytes() != content and not out.is_intact(table.name):
            kept = table.rename(table.with_suffix(f".edited-{sha256_file(table)[:8]}.jsonl"))
            self.notes.append(f"{table.name} had been edited, and is kept as {kept.name}")
        out.write(table.name, {table.name: content})

    def report(self, table: Path) -> AnnotateReport:
        return AnnotateReport(
            version=reasonav.__version__,
            corpus=table.name,
            models=dict(self.labeller.models),
            options=self.options,
            rows=tuple(self.made),
            rejected=tuple(sorted(self.rejected)),
            rows_with_stems=sum(row.target_audio is not None for row in self.rows),
            tracks_needing_stems=tuple(name for name, track in TRACKS.items() if track.needs_stems),
            notes=tuple(self.notes),
        )
