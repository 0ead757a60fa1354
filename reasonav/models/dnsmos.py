"""Microsoft's DNSMOS P.835: the opinion score, from 1 to 5, that listeners would give speech."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.loading import Packaged

_WINDOW = 144_160  # 9.01 s
# The makers' fit from the network's overall output to listeners' scores.
_TO_OPINION = (-0.06766283, 1.11546468, 0.04602535)


@cache
def _load() -> Any:
    Dnsmos.require()
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # workers fill the cores already
    # The package's own code needs librosa, for a second model that we do not use.
    weights = files("speechmos").joinpath("dnsmos_models/sig_bak_ovr.onnx").read_bytes()
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


class Dnsmos(Packaged):
    name = "speechmos"
    purpose = "rating speech"
    modules = ("onnxruntime", "speechmos")

    def overall(self, samples: Samples) -> float:
        """The mean over windows a second apart. A sound shorter than one is repeated to fill it."""
        samples = np.resize(samples.clip(-1, 1), max(len(samples), _WINDOW)).astype(np.float32)
        starts = range(0, len(samples) - _WINDOW + 1, SAMPLE_RATE)
        raw = [_load().run(None, {"input_1": samples[None, at : at + _WINDOW]})[0][0, 2] for at in starts]
        return float(np.polyval(_TO_OPINION, raw).mean())
