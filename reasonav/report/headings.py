"""A metric's name as a table or a figure shows it."""

import re

from reasonav.report.results import Metric

_SPELT = {
    "intent score": "Intent", "content match": "Content", "scene kept": "Scene kept", "iou": "IoU",
    "word error rate": "WER", "si sdr": "SI-SDR", "psnr": "PSNR", "ssim": "SSIM", "dnsmos": "DNSMOS",
    "dino": "DINO", "frechet": "Fréchet", "text frame": "Text-frame",
}  # fmt: skip


def heading(metric: Metric) -> tuple[str, str]:
    """Its words, and the model that computed it if its name has one."""
    name = metric.name
    model = metric.meaning.rpartition(", by ")[2]
    suffix = f"_{re.sub(r'[^a-z0-9]+', '_', model.lower())}"
    name, model = (name.removesuffix(suffix), model) if name.endswith(suffix) else (name, "")
    words = re.sub(rf"\b(?:{'|'.join(_SPELT)})\b", lambda found: _SPELT[found[0]], name.replace("_", " "))
    return words[0].upper() + words[1:], model


def with_arrow(metric: Metric) -> str:
    words, model = heading(metric)
    return f"{words}{f' ({model})' if model else ''} {'↓' if metric.lower_is_better else '↑'}"
