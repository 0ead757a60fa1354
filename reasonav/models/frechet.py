"""The Fréchet distance of two sets of features, by torchmetrics."""

from typing import Any

from numpy.typing import NDArray

from reasonav.core.errors import require_extra


def frechet_distance(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Each has a row of features for each item."""
    require_extra("models", "a Fréchet distance", "torch", "torchmetrics")
    import torch
    from torchmetrics.image.fid import FrechetInceptionDistance

    given: Any = torch.nn.Identity()
    given.num_features = first.shape[1]
    metric = FrechetInceptionDistance(given)
    metric.update(torch.from_numpy(first).double(), real=True)
    metric.update(torch.from_numpy(second).double(), real=False)
    return max(float(metric.compute()), 0.0)
