"""The checks of a root, in its own folder or as a release."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from reasonav.core.errors import Finding
from reasonav.core.runner import Failure, Runner
from reasonav.core.schemas import plain
from reasonav.echoscout.episodes import HARD, MARKER, SPLITS, TASKS, Episode, episodes_path
from reasonav.echoscout.questions import clear_questions
from reasonav.echoscout.sound.recording import RMS, SAMPLES, channel_rms, heard, stand_out
from reasonav.media.audio import read_wav
from reasonav.media.images import read_image
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.release.checks import check_rows, checked, documents
from reasonav.release.manifest import Manifest
from reasonav.release.stored import Stored, folder_files, release_files


def check_root(folder: Path, manifest: Manifest | None, deep: bool, runner: Runner) -> list[Finding]:
    files = folder_files(folder) if manifest is None else release_files(folder, manifest)
    findings: list[Finding] = []
    episodes = list(_episodes(files, findings))
    if MARKER not in files:
        return [*findings, Finding(MARKER, "missing", "is missing")]
    report, faults = checked(files[MARKER], "echoscout_root")
    findings += faults
    if not findings:  # or every unreadable line would be reported twice
        findings += _miscounts(report["counts"], episodes)
    ids = Counter(episode.id for episode in episodes)
    findings += [Finding("episodes", "id", f"{name!r} is used {n} times") for name, n in ids.items() if n > 1]
    needed = {path: episode for episode in episodes for path in episode.files}
    findings += [
        Finding(p, "missing", f"is missing; {e.id} needs it") for p, e in needed.items() if p not in files
    ]
    findings += [Finding(p, "empty", "is empty") for p in needed.keys() & files.keys() if not files[p].length]
    panoramas = {episode.panorama for episode in episodes} & files.keys()
    sha256 = {path: hashlib.sha256(files[path].read()).hexdigest() for path in panoramas}
    findings += [Finding("episodes", "isolation", leak) for leak in leaks((episodes, sha256))]
    if deep:
        jobs = [(files[path], episode) for path, episode in needed.items() if path in files]
        for (stored, _), fault in runner.map(_media_fault, jobs, "Decoding"):
            if fault:
                findings.append(
                    Finding(stored.path, "media", fault.message if isinstance(fault, Failure) else fault)
                )
    if findings or not manifest:
        return findings
    tasks = replace(manifest, files=tuple(entry for entry in manifest.files if entry.group in TASKS))
    return list(check_rows(folder, tasks, {(e.task, e.id): plain(e) for e in episodes}, "episodes"))


def _episodes(files: Mapping[str, Stored], findings: list[Finding]) -> Iterator[Episode]:
    for path in (episodes_path(split, task) for split in SPLITS for task in TASKS):
        for place, document in documents(files[path], "echoscout_episode", findings) if path in files else ():
            episode = msgspec.convert(document, Episode, strict=False)
            findings += [Finding(place, "episode", fault) for fault in _faults(episode, path)]
            yield episode


def _faults(episode: Episode, path: str) -> Iterator[str]:
    yield from episode.faults()
    if path != episodes_path(episode.split, episode.task):
        yield f"belongs in {episodes_path(episode.split, episode.task)}"
    if episode.task == "hos":
        if episode.audio or episode.events:
            yield "visual search has no sound"
    elif not episode.audio or not 2 <= len(episode.events) <= 4:
        yield "a sound task needs a recording with two to four events"
    else:
        asked = {(q.task, q.asks, q.answer.box) for q in clear_questions(episode.events)}
        if (episode.task, episode.asks, episode.target) not in asked:
            yield f"by its events, its target is not the one clear answer to {episode.asks!r}"
        if sum(event.box.rivals(episode.target) for event in episode.events) > 1:
            yield "one pose faces both its target and another sound"


def _miscounts(counts: Mapping[str, Mapping[str, int]], episodes: Sequence[Episode]) -> Iterator[Finding]:
    found = Counter((episode.task, episode.split) for episode in episodes)
    for task in TASKS:
        for split in SPLITS:
            if found[task, split] != counts[task][split]:
                message = f"has {found[task, split]} episodes, and {MARKER} counts {counts[task][split]}"
                yield Finding(episodes_path(split, task), "count", message)


def _media_fault(job: tuple[Stored, Episode]) -> str | None:
    stored, episode = job
    if stored.path.startswith("panoramas/"):
        read_image(stored.read())
        return None
    samples, rate = read_wav(stored.read())
    if stored.path.startswith("sounds/"):
        return None if (rate, samples.ndim) == (SAMPLE_RATE, 1) else f"is not mono at {SAMPLE_RATE} Hz"
    if (rate, samples.shape) != (SAMPLE_RATE, (SAMPLES, 2)):
        return f"is not ten seconds of stereo at {SAMPLE_RATE} Hz"
    if not np.allclose(channel_rms(samples), RMS, rtol=0.01):
        return f"its channels do not each have an RMS of {RMS}"
    events = episode.events
    as_said = stand_out(events, samples) if episode.level == HARD else heard(events, samples) == events
    return None if as_said else "its sounds are not heard when its events say"


def leaks(*roots: tuple[Sequence[Episode], Mapping[str, str]]) -> list[str]:
    """Each scene, panorama and sound in two splits. A root is its episodes and its panoramas' SHA-256s."""
    splits = defaultdict(set)
    names = defaultdict(set)
    for episodes, sha256 in roots:
        for episode in episodes:
            held = {
                ("scene", episode.scene): episode.scene,
                ("panorama", sha256.get(episode.panorama, episode.panorama)): episode.panorama,
                **{("sound", event.sound): event.sound for event in episode.events},
                **{("source of sounds", event.source_id): event.source_id for event in episode.events},
            }
            for key, name in held.items():
                splits[key].add(episode.split)
                names[key].add(name)
    return sorted(
        f"the {key[0]} {' = '.join(sorted(names[key]))} is in {' and '.join(sorted(found))}"
        for key, found in splits.items()
        if len(found) > 1
    )
