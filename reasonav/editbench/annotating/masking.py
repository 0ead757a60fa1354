"""A clip's files of masks: one video for each label, and the instances of all."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reasonav.core.files import write_file
from reasonav.core.schemas import to_json
from reasonav.editbench.annotating.detecting import SURE, Finder, is_subject
from reasonav.editbench.annotating.following import Follower
from reasonav.editbench.evidence.identities import Identities
from reasonav.media.encode import MASK_ENCODER, from_mask, write_video
from reasonav.media.video import Image, decoded, frame_at, luma, to_rgb
from reasonav.models.sam2 import Sam2

# A picture whose brightness varies less is blank, and no scene.
_BLANK = 12


@dataclass(frozen=True)
class Subject:
    """A label that a clip shows, the numbers of its instances, and the mask over them."""

    label: str
    numbers: tuple[int, ...]
    mask: str


@dataclass(frozen=True)
class Subjects:
    found: tuple[Subject, ...]
    instances: str | None
    crowded: bool
    """Whether instances beyond `MOST_INSTANCES` were left out."""
    empty: bool
    """Whether it is a scene without people, animals, vehicles or anything that a label names."""

    @property
    def files(self) -> list[str]:
        return [*(subject.mask for subject in self.found), *filter(None, [self.instances])]


@dataclass(frozen=True)
class Masker:
    finder: Finder
    tracker: Sam2
    stride: int

    def write(self, corpus: Path, video: str, prefix: str) -> Subjects:
        follower = Follower(self.finder, self.tracker, self.stride)
        known = follower.follow(map(to_rgb, decoded(corpus / video)))
        if not known.instances:
            return Subjects((), None, False, self._is_empty(known, corpus / video))
        write_file(corpus / f"{prefix}/instances.json", to_json(known))
        found = []
        for place, label in enumerate(self.finder.labels):
            own = {number: one for number, one in enumerate(follower.instances) if label in one.labels}
            if not own:
                continue
            pictures = (from_mask(_union(known, tuple(own), index)) for index in range(len(known)))
            write_video(corpus / f"{prefix}/{place}.mp4", pictures, encoder=MASK_ENCODER)
            found.append(Subject(label, tuple(own), f"{prefix}/{place}.mp4"))
        return Subjects(tuple(found), f"{prefix}/instances.json", follower.crowded, False)

    def _is_empty(self, known: Identities, video: Path) -> bool:
        """What is glimpsed once, and unsurely, is most often a rock or a shadow."""
        seen = [one for one in known.sightings if is_subject(one.label) or one.label in self.finder.labels]
        glimpses = Counter(label for label, _ in {(one.label, one.pictures) for one in seen})
        if any(glimpses[one.label] > 1 or one.score >= SURE for one in seen):
            return False
        return bool(luma(frame_at(video, 0)).std() > _BLANK)


def _union(known: Identities, numbers: tuple[int, ...], index: int) -> Image:
    return np.any([known.mask(number, index) for number in numbers], axis=0) * np.uint8(255)
