"""`reasonav echoscout build`: panoramas with boxes and labelled sounds in, a root out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

from reasonav.core.errors import InputError, MediaError, Omission
from reasonav.core.files import StrPath
from reasonav.core.folder_kinds import FolderKind
from reasonav.core.hashing import seeded
from reasonav.core.runner import Failure, Runner
from reasonav.echoscout.building.conditions import Conditions, Surroundings
from reasonav.echoscout.building.library import Library, LibrarySound, take_sounds
from reasonav.echoscout.building.report import RootReport, write_root
from reasonav.echoscout.building.rows import plain_label
from reasonav.echoscout.building.scenes import (
    PanoramaInfo,
    PanoramaScene,
    read_scenes,
    split_scenes,
    take_panoramas,
)
from reasonav.echoscout.building.schedule import compose
from reasonav.echoscout.building.splits import Shares
from reasonav.echoscout.episodes import CLEAN, FOLDERS, HARD, MARKER, SPLITS, STARTS, TASKS, Episode, Split
from reasonav.echoscout.files import staging
from reasonav.echoscout.geometry import Box, Pose
from reasonav.echoscout.questions import clear_questions
from reasonav.echoscout.sound.head import Head, load_head
from reasonav.media.audio import write_wav

# How far a panorama's shape may be from 2:1.
_ASPECT = 0.05


def build(
    objects: StrPath,
    root: StrPath,
    *,
    sounds: StrPath | None = None,
    hrtf: StrPath | None = None,
    recordings: int = 4,
    validation_share: float = 0.1,
    test_share: float = 0.2,
    seed: int = 0,
    workers: int | None = None,
    engine: str = "local",
    echo: float | None = None,
    snr: float | None = None,
    vary_head: bool = False,
    clean_share: float = 0.0,
    encoding: str | None = None,
) -> RootReport:
    """Build the four tasks from panoramas, boxes and sounds.

    Args:
        objects: a table with a panorama, a label and a box in each row.
        root: the folder to write or replace.
        sounds: a folder of labelled sounds, or its index. Without it, there is only visual search.
        hrtf: a head, as a SOFA file; by default, a sphere.
        recordings: for each scene.
        validation_share: of the scenes and the sounds, from 0 to 1.
        test_share: the same.
        seed: of every random choice.
        workers: processes; by default, one for each core. With 0, the work runs in this process.
        engine: `local`, or `ray` for a Ray cluster.
        echo: give each scene a room, with a reverberation time from 0.2 seconds to this.
        snr: add background noise, from this many dB to 10 dB more below a sound's loudest moment.
        vary_head: hear each recording through another perturbation of the head.
        clean_share: the share of the recordings that has none of these three.
        encoding: of tables and transcripts that are not Unicode; by default, `cp1252`.

    Returns:
        The `counts` of episodes by task and split, the inputs that were `rejected`, and `notes`.

    Examples:
        >>> echoscout.build("demo/echoscout/sources/objects.jsonl", "root", workers=0).rejected
        ()
    """
    conditions = Conditions(echo=echo, snr=snr, vary_head=vary_head, clean_share=clean_share)
    conditions.check()
    if conditions.hard and not sounds:
        raise InputError("echo, noise and other heads need sounds to be heard in them")
    if recordings < 1:
        raise InputError(f"recordings must be at least 1, not {recordings}")
    table = Path(objects)
    shares = Shares(validation_share, test_share)
    head = load_head(hrtf)
    scenes, rejected = read_scenes(table, encoding)
    with (
        staging(
            root, FolderKind.ROOT, (MARKER, *FOLDERS), [table, sounds, *(s.file for s in scenes)]
        ) as staged,
        Runner(workers, engine) as runner,
    ):
        library = (
            take_sounds(Path(sounds), Path(root), staged, shares, seed, runner, encoding)
            if sounds
            else Library({})
        )
        pictures, unreadable = take_panoramas(scenes, Path(root), staged, runner)
        splits = split_scenes(pictures, shares, seed)
        jobs = [
            _Job(scene, picture, splits[scene.id], library.clips.get(splits[scene.id], []), conditions)
            for scene, picture in pictures.items()
        ]
        made = _Made(rejected=[*rejected, *library.rejected, *unreadable])
        work = partial(_make, head=head, root=staged, recordings=recordings, seed=seed)
        for job, outcome in runner.map(work, jobs, "Building scenes"):
            if isinstance(outcome, Failure):
                made.rejected.append(Omission.of(job.scene.id, outcome.message, job.scene.file))
            else:
                made.episodes += outcome.episodes
                made.rejected += outcome.rejected
                made.notes += outcome.notes
        report = RootReport(
            origin="built",
            seed=seed,
            head=head.name if sounds else None,
            counts={},
            sounds=library.credits,
            rejected=tuple(sorted(made.rejected)),
            notes=(*_gaps(made.episodes, library, shares), *made.notes),
        )
        if conditions.hard:
            report = replace(report, format_version=2, conditions=conditions)
        return write_root(staged, made.episodes, report, table)


def _gaps(episodes: Sequence[Episode], library: Library, shares: Shares) -> Iterator[str]:
    for split in SPLITS:
        tasks = {episode.task for episode in episodes if episode.split == split}
        if not tasks and shares.by_split[split]:
            yield f"{split} is empty: there are too few scenes"
        elif tasks and library.clips and len({clip.label for clip in library.clips[split]}) < 2:
            yield f"{split} has no sound tasks: they need two labels, with three recordings of each"
    if not library.clips:
        yield f"no sounds were given, so there is only the task {TASKS[0]}"


@dataclass(frozen=True)
class _Job:
    scene: PanoramaScene
    picture: PanoramaInfo
    split: Split
    clips: Sequence[LibrarySound]
    conditions: Conditions

    def episodes(self, name: str, **fields: Any) -> list[Episode]:
        """One from each start."""
        common = {"split": self.split, "scene": self.scene.id, "panorama": self.scene.panorama, **fields}
        return [
            Episode(id=f"{self.scene.id}-{name}-{number}", start=Pose(yaw, 0), **common)
            for number, yaw in enumerate(STARTS)
        ]


@dataclass
class _Made:
    episodes: list[Episode] = field(default_factory=list)
    rejected: list[Omission] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _make(job: _Job, head: Head, root: Path, recordings: int, seed: int) -> _Made:
    scene = job.scene
    width = job.picture.width
    height = job.picture.height
    if abs(width / height / 2 - 1) > _ASPECT:
        raise MediaError(f"{scene.file}: is {width}x{height}; a full panorama is twice as wide as it is high")
    made = _Made()
    boxes = []
    labels = Counter([*(plain_label(row.label) for row in scene.objects), *scene.unboxed])
    own_words = Counter(row.instruction for row in scene.objects)
    for number, row in enumerate(scene.objects):
        label = plain_label(row.label)
        box = row.box(width, height)
        if isinstance(box, str):
            made.rejected.append(Omission(scene.id, f"{label}: {box}"))
            continue
        boxes.append(box)
        if (own_words[row.instruction] if row.instruction else labels[label]) == 1:
            instruction = row.instruction or f"Find the {label} and face it."
            made.episodes += job.episodes(
                f"hos{number}", task="hos", instruction=instruction, target=box, asks=label
            )
        elif (note := f"{scene.id}: has more than one {label}, so none is searched for") not in made.notes:
            made.notes.append(note)
    if len({clip.label for clip in job.clips}) > 1:
        covered = [box for box in boxes if head.toward(*box.centre) is not None]
        _add_sound(job, covered, made, head, root, recordings, seed)
    return made


def _add_sound(
    job: _Job, boxes: Sequence[Box], made: _Made, head: Head, root: Path, recordings: int, seed: int
) -> None:
    name = job.scene.id
    if all(a.rivals(b) for a, b in combinations(boxes, 2)):
        made.notes.append(
            f"{name}: has no two objects far enough apart, in directions that the head has, to sound"
        )
        return
    surroundings = Surroundings(job.conditions, head, seeded(seed, name, "room"))
    for take in range(recordings):
        hard = job.conditions.hard and seeded(seed, name, take, "hard").random() >= job.conditions.clean_share
        composed = compose(
            boxes, job.clips, head, root, seeded(seed, name, take), surroundings if hard else None
        )
        if composed is None:
            made.rejected.append(Omission(name, f"recording {take}: no schedule had clear answers"))
            continue
        audio = f"audios/{name}-{take}.wav"
        samples, events = composed
        write_wav(root / audio, samples)
        # Shuffled, or a question's number would tell its answer's place in the recording.
        questions = clear_questions(events)
        seeded(seed, name, take, "questions").shuffle(questions)
        for number, question in enumerate(questions):
            made.episodes += job.episodes(
                f"r{take}q{number}",
                task=question.task,
                instruction=question.instruction,
                audio=audio,
                target=question.answer.box,
                asks=question.asks,
                events=events,
                level=HARD if hard else CLEAN if job.conditions.hard else None,
            )
