"""A hosted model as a generative tool, through `huggingface_hub`'s inference client."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reasonav.agent.generative.protocol import GeneratorError, Order
from reasonav.language.lexicon import stems
from reasonav.media.excerpts import read_frames
from reasonav.media.images import image_bytes

# The client has no task for lip sync.
SERVED = ("video", "sound", "separation", "voice")


@dataclass(frozen=True)
class HostedGenerator:
    """`model` is a Hub name or an endpoint's address, and `key` the variable that holds the token."""

    model: str
    cost: float
    provider: str | None = None
    key: str | None = None
    timeout: float = 1200.0

    @property
    def identity(self) -> str:
        return repr((self.model, self.provider))

    @property
    def uses_hub_token(self) -> bool:
        return not self.key and "://" not in self.model

    def generate(self, order: Order, output: Path) -> None:
        from huggingface_hub import InferenceClient, InferenceTimeoutError, constants
        from huggingface_hub.errors import HTTPError

        # Left to itself, the client would send the user's Hub token to any address.
        token = os.environ[self.key] if self.key else None if self.uses_hub_token else "none"
        provider: Any = self.provider or ("hf-inference" if "://" in self.model else None)
        try:
            model = self.model
            if order.capability == "sound" and "://" not in model and _is_text_to_audio(model, token):
                # The client has no such task, and checks no task of a model that is given by its address.
                if provider not in (None, "auto", "hf-inference"):
                    raise GeneratorError(f"{model}: the Hub's client cannot ask {provider} for a sound")
                router = constants.INFERENCE_PROXY_TEMPLATE.format(provider="hf-inference")
                model = f"{router}/models/{model}"
                provider = "hf-inference"
            with InferenceClient(model, provider=provider, token=token, timeout=self.timeout) as client:
                output.write_bytes(_ask(client, order))
        except (HTTPError, InferenceTimeoutError, ValueError) as error:
            raise GeneratorError(f"{self.model}: {str(error).strip()[:300]}") from error


def _is_text_to_audio(model: str, token: str | None) -> bool:
    from huggingface_hub import HfApi

    return HfApi().model_info(model, token=token).pipeline_tag == "text-to-audio"


def _ask(client: Any, order: Order) -> bytes:
    if order.capability == "video" and order.video:
        first = image_bytes(next(read_frames(order.video)))
        return client.image_to_video(first, prompt=order.prompt, seed=order.seed)
    if order.capability == "separation":
        parts = client.audio_to_audio(order.audio)
        for part in parts:
            if stems(part.label) & stems(order.prompt):
                return part.blob
        raise GeneratorError(f"{order.prompt!r} is none of the sources {[part.label for part in parts]}")
    # Text-to-audio models are served with the request of text-to-speech.
    return client.text_to_speech(
        order.prompt, extra_body={"description": order.style} if order.style else None
    )
