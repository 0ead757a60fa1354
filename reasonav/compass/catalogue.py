"""Which automated metrics AVE-Compass has, and in which branches.

One carries upstream's name only if it is upstream's model and formula. A stand-in has a name of its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from reasonav.compass.records import BRANCHES
from reasonav.core.devices import Needs
from reasonav.core.errors import InputError, MissingExtra, MissingModel
from reasonav.core.text import fold
from reasonav.models.loading import prepare_workers
from reasonav.scoring.registry import MEASURES, Measure, Named, distinct, listed, measure_named


@dataclass(frozen=True)
class ObjectiveMetric:
    """`letters` are its branches. `replaces` is upstream's metric and model, if this is a stand-in."""

    measure: Measure
    letters: str = "JSVA"
    replaces: tuple[str, str] | None = None
    by_default: bool = True

    def applies(self, branch: str) -> bool:
        return branch in (BRANCHES[letter] for letter in self.letters)


_NEED_TRUTH = ("edit_where", "edit_which")
CATALOGUE = (
    ObjectiveMetric(MEASURES["jaw_sync"], "S", ("lip_sync", "SyncNet")),
    # It is at chance unless something in view plainly makes the sound.
    ObjectiveMetric(MEASURES["onset_sync"], "JSA", ("av_sync", "Synchformer"), by_default=False),
    ObjectiveMetric(MEASURES["picture_clarity"], "JSV", ("video_aesthetic", "Aesthetic Predictor 2.5")),
    ObjectiveMetric(MEASURES["subject_consistency"], "JSV"),
    ObjectiveMetric(MEASURES["flow_smoothness"], "JSV", ("motion_smoothness", "AMT-G")),
    ObjectiveMetric(MEASURES["audio_aesthetic"], "JSA"),
    ObjectiveMetric(MEASURES["dnsmos"], "S", ("speech_quality", "NISQA")),
    ObjectiveMetric(MEASURES["dino_video_similarity"], "A", ("videoclip_video_similarity", "VideoCLIP-XL")),
    ObjectiveMetric(MEASURES["audio_similarity"], "V"),
    ObjectiveMetric(MEASURES["sound_kept"], "V"),
)


def chosen(names: Named | Iterable[Named]) -> list[ObjectiveMetric]:
    """From `all`, `none`, `light` (those without a model), and names. Upstream's name picks its stand-in."""
    known = {m.measure.name: [m] for m in CATALOGUE} | {m.replaces[0]: [m] for m in CATALOGUE if m.replaces}
    usual = [one for one in CATALOGUE if one.by_default]
    known |= {"all": usual, "none": [], "light": [one for one in usual if not one.measure.model]}
    wanted = [fold(name) if isinstance(name, str) and fold(name) in known else name for name in listed(names)]
    ours = [one for name in wanted if isinstance(name, str) for one in known.get(name, ())]
    others = distinct(measure_named(name, known) for name in wanted if name not in known)
    if needy := [m.name for m in others if m.group in ("reasoning", "speech") or m.name in _NEED_TRUTH]:
        raise InputError(f"{needy[0]} needs a bench's truth, which a Compass set does not have")
    if of_set := [measure.name for measure in others if measure.of_set]:
        raise InputError(f"{of_set[0]} is of a whole set of outputs; give it to `score`, with a table")
    return [*(one for one in CATALOGUE if one in ours), *map(ObjectiveMetric, others)]


def prepare(chosen: Iterable[ObjectiveMetric], device: str, engine: str) -> Needs:
    """Download these metrics' models. Without the extra there are none, and the metrics are `unavailable`."""
    models = []
    for measure in (one.measure for one in chosen):
        try:
            if measure.model and measure.versions():
                measure.model.fetch()
                models.append(measure.model)
        except MissingModel as error:
            raise MissingModel(
                f"{error}; give --metrics light, or name metrics other than {measure.name}"
            ) from error
        except MissingExtra:
            continue
    return prepare_workers(models, device, engine)
