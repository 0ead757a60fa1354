"""A phrase that picks out one instance, and the frames in which it is clearly true."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reasonav.editbench.annotation import Evidence, ReferredBy
from reasonav.media.timeline import Window

# The margin of a phrase that leaves no doubt.
CLEAR = 2.0


@dataclass(frozen=True)
class Name:
    """`margin` is how clearly the phrase holds in each frame, as a multiple of the recipe's least.

    `score` is how sure the model was that described the instance, and `agreement` what a second one found.
    """

    phrase: str
    margin: NDArray[np.float64]
    kind: ReferredBy = "label"
    relation: str | None = None
    score: float = 1.0
    agreement: float | None = None

    @property
    def holds(self) -> NDArray[np.bool_]:
        return self.margin >= 1

    @property
    def takes_reasoning(self) -> bool:
        """Whether a detector and a coordinate are not enough to follow it."""
        return self.kind not in ("label", "position", "size")

    def clarity(self, window: Window) -> float:
        """In 0..1: half at the least margin, and all at twice that."""
        return min(float(self.margin[window.frames].min()) / CLEAR, 1.0)

    def evidence(self, window: Window) -> tuple[Evidence, ...]:
        found = [Evidence.measured("relation", self.relation)] if self.relation else []
        if self.kind in ("position", "size", "relation"):
            found.append(Evidence.measured("relation_margin", self.margin[window.frames].min()))
        if self.score < 1:
            found.append(Evidence.measured("description_score", self.score))
        if self.agreement is not None:
            found.append(Evidence.measured("second_model_agreement", self.agreement))
        return tuple(found)
