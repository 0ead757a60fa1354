"""Whether and when someone speaks, by Silero's voice activity detector."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE, Window, runs
from reasonav.models.loading import Packaged

CHUNK = 512
_PEAK_CHUNKS = 8  # 256 ms


@cache
def _load() -> Any:
    Vad.require()
    import torch

    # Importing silero_vad leaves torch one thread, which would slow every other model in the process.
    threads = torch.get_num_threads()
    from silero_vad import load_silero_vad

    torch.set_num_threads(threads)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about its use of torch.jit
        return load_silero_vad()


class Vad(Packaged):
    name = "silero-vad"
    purpose = "detecting speech"
    modules = ("torch", "silero_vad")

    def probabilities(self, samples: Samples) -> NDArray[np.float32]:
        """The probability of speech in each `CHUNK` of samples. A short sound is padded to 256 ms."""
        model = _load()
        import torch

        padded = np.pad(samples, (0, max(CHUNK * _PEAK_CHUNKS - len(samples), 0))).astype(np.float32)
        with torch.no_grad():
            return model.audio_forward(torch.from_numpy(padded)[None], SAMPLE_RATE)[0].numpy()

    def speech(self, samples: Samples) -> NDArray[np.bool_]:
        """Whether someone speaks at each sample."""
        probabilities = self.probabilities(samples)
        speech = np.zeros(len(probabilities), bool)
        for run in speech_runs(probabilities):
            speech[run.frames] = True
        return np.repeat(speech, CHUNK)[: len(samples)]

    def speech_score(self, samples: Samples) -> float:
        """The highest mean probability of speech over 256 ms."""
        return float(self._means(samples).max())

    def likeliest_speech(self, samples: Samples) -> NDArray[np.bool_]:
        """The samples of every 256 ms that scores nearly as high as the best."""
        means = self._means(samples)
        chunks = np.convolve(means >= means.max() - 0.05, np.ones(_PEAK_CHUNKS)) > 0
        return np.repeat(chunks, CHUNK)[: len(samples)]

    def _means(self, samples: Samples) -> NDArray[np.float64]:
        return np.convolve(self.probabilities(samples), np.ones(_PEAK_CHUNKS) / _PEAK_CHUNKS, "valid")


def speech_runs(probabilities: NDArray[np.floating]) -> list[Window]:
    """In chunks. Speech must be sure somewhere, and then reaches further."""
    likely = runs(probabilities > 0.35, bridge=3)
    return [run for run in likely if np.count_nonzero(probabilities[run.frames] > 0.8) >= 4]
