"""The voice in a sound, by Xiph's RNNoise. It cannot tell two voices apart."""

import numpy as np
import scipy
from numpy.typing import NDArray

from reasonav.media.audio import Samples
from reasonav.media.timeline import SAMPLE_RATE
from reasonav.models.loading import Packaged

# It takes 10 ms at a time at 48 kHz, and answers 20 ms late.
_UP, _FRAME, _DELAY = 3, 480, 960
_LEVEL = 0.05
# It needs a while to learn the noise, so it hears this much of the start twice.
_WARM_UP = 2 * SAMPLE_RATE
_WINDOW = 1024


class Rnnoise(Packaged):
    name = "pyrnnoise"
    purpose = "separating a voice"
    modules = ("pyrnnoise",)

    def voice(self, mix: Samples) -> Samples:
        """At the level that it has in `mix`. RNNoise alters phases, so its output only masks the spectrum."""
        padded = np.pad(mix, (0, max(_WINDOW - len(mix), 0)))
        window = scipy.signal.get_window("hann", _WINDOW)
        transform = scipy.signal.ShortTimeFFT(window, _WINDOW // 4, SAMPLE_RATE)
        whole = transform.stft(padded)
        kept = transform.stft(_denoised(padded))
        mask = np.minimum(np.abs(kept) / (np.abs(whole) + 1e-9), 1)
        return transform.istft(whole * mask, k1=len(padded))[: len(mix)].astype(np.float32)

    def kept_share(self, mix: Samples, among: NDArray[np.bool_]) -> float:
        """How much of the power in those samples it takes for a voice."""
        return min(float(np.sum(self.voice(mix)[among] ** 2) / (np.sum(mix[among] ** 2) + 1e-12)), 1.0)


def _denoised(mix: Samples) -> Samples:
    Rnnoise.require()
    from pyrnnoise import rnnoise

    gain = _LEVEL / max(float(mix.std()), 1e-6)
    heard = scipy.signal.resample_poly(np.concatenate([mix[:_WARM_UP], mix]) * gain, _UP, 1)
    frames = np.pad(heard, (0, _DELAY + -len(heard) % _FRAME)).clip(-1, 1).reshape(-1, _FRAME)
    state = rnnoise.create()
    output = np.concatenate([rnnoise.process_mono_frame(state, frame)[0] for frame in frames])
    rnnoise.destroy(state)
    own = output[_DELAY : _DELAY + len(heard)][-_UP * len(mix) :]
    return scipy.signal.resample_poly(own / (32767 * gain), 1, _UP)
