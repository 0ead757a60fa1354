"""Multiplying in bfloat16 where the device can, which takes about a third of the time.

Only the products are rounded. Sums, norms and activations stay in float32, so a result depends on neither the
batch nor the number of threads.
"""

import os
from functools import cache, partial
from typing import Any

from reasonav.core.errors import InputError

VARIABLE = "REASONAV_PRECISION"
# Below this many keys, attention costs little, and torch's own in float32 is quicker.
_LONG = 500


def asked_precision() -> str:
    if (asked := os.environ.get(VARIABLE) or "auto") not in ("auto", "float32"):
        raise InputError(f"{VARIABLE}={asked}: give auto or float32")
    return asked


def uses_bfloat16(device: str) -> bool:
    import torch

    if asked_precision() == "float32":
        return False
    if device == "cpu":
        return torch.cpu._is_avx512_bf16_supported()
    return device.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)


def halve(layer: Any) -> None:
    """Make a linear or convolutional layer multiply in bfloat16. Any other is left as it is."""
    import torch

    if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
        layer.forward = partial(_halved, layer, layer.forward)


def _halved(layer: Any, forward: Any, given: Any) -> Any:
    """Weights are rounded at their first use, so those of an unused tower are never read from the disk."""
    given = given.bfloat16()
    if layer.weight.dtype != given.dtype:
        layer.bfloat16()
    return forward(given).float()


@cache
def halved_attention() -> str:
    """Registers attention as two products, as torch's fused one gains nothing from bfloat16 on a CPU."""
    import torch
    from transformers import AttentionInterface, AttentionMaskInterface
    from transformers.integrations.sdpa_attention import sdpa_attention_forward
    from transformers.masking_utils import sdpa_mask

    def attend(module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any) -> Any:
        is_plain = attention_mask is None and not getattr(module, "is_causal", False)
        if not is_plain or min(query.shape[2], key.shape[2]) < _LONG:
            return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
        scaled = query * (options.get("scaling") or query.shape[-1] ** -0.5)
        query, key, value = (tensor.contiguous().bfloat16() for tensor in (scaled, key, value))
        # A head at a time, so that its weights stay in the processor's cache.
        heads = zip(query.unbind(1), key.unbind(1), value.unbind(1), strict=True)
        return torch.stack([(q @ k.mT).softmax(-1) @ v for q, k, v in heads], dim=2).float(), None

    AttentionInterface.register("halved", attend)
    AttentionMaskInterface.register("halved", sdpa_mask)
    return "halved"
