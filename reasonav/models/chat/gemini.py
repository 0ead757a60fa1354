"""Gemini, through Google's own SDK. Clips go as video, inline, so nothing is left on Google's side."""

import json
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from reasonav.core.errors import MissingExtra
from reasonav.core.files import temporary_folder
from reasonav.media.audio import wav_bytes
from reasonav.media.excerpts import write_copy
from reasonav.media.images import image_bytes
from reasonav.media.probe import probe
from reasonav.models.chat.backoff import Busy, http_failure, patiently
from reasonav.models.chat.protocol import Audio, ChatError, ChatRefused, Clip, Part, Picture, Reply, Request
from reasonav.models.chat.spec import Spec

# Gemini's thoughts count against its limit on output, so they get room of their own.
_THINKING_TOKENS = 16_384
_MOST_FPS = 24


class GeminiChat:
    def __init__(self, spec: Spec) -> None:
        if not (find_spec("google") and find_spec("google.genai")):
            raise MissingExtra('a gemini: model needs google-genai; in a clone, run: pip install ".[judges]"')
        self.identity, self.traits, self._spec = spec.identity, spec.traits, spec
        # With a key and without Vertex, the SDK looks for no other credentials.
        self._client = import_module("google.genai").Client(
            vertexai=False,
            api_key=spec.secret("GEMINI_API_KEY"),
            http_options={"base_url": spec.url, "timeout": spec.timeout * 1000},
        )

    def ask(self, request: Request) -> Reply:
        self.traits.admit(request)
        config: dict[str, Any] = {
            "temperature": 0,
            "max_output_tokens": request.max_tokens + _THINKING_TOKENS,
            "automatic_function_calling": {"disable": True},
        }
        if request.schema and self.traits.structured:
            config |= {"response_mime_type": "application/json", "response_json_schema": dict(request.schema)}
        contents = []
        for message in request.messages:
            parts = [self._part(part) for part in message.parts]
            if message.role == "system":
                config.setdefault("system_instruction", {"parts": []})["parts"] += parts
            else:
                contents.append({"role": "user" if message.role == "user" else "model", "parts": parts})
        return patiently(lambda: self._send(contents, config), self._spec.attempts)

    def _part(self, part: Part) -> dict[str, Any]:
        match part:
            case Picture(image):
                return _inline("image/jpeg", image_bytes(image, ".jpg"))
            case Audio(samples):
                return _inline("audio/wav", wav_bytes(samples))
            case Clip(path, with_sound):
                info = probe(path)
                with temporary_folder() as folder:
                    copy = folder / "clip.mp4"
                    write_copy(info, copy, self.traits.side, with_sound=with_sound and self.traits.hears)
                    fps = min(round(self.traits.frames / info.duration, 3), _MOST_FPS)
                    return _inline("video/mp4", copy.read_bytes()) | {"video_metadata": {"fps": fps}}
            case _:
                return {"text": part}

    def _send(self, contents: list[dict[str, Any]], config: dict[str, Any]) -> Reply:
        errors, model = import_module("google.genai.errors"), self._spec.model
        # The SDK lets through the errors of whichever of these it was installed with.
        transport = [import_module(name).TransportError for name in ("httpx", "httpx2") if find_spec(name)]
        try:
            response = self._client.models.generate_content(model=model, contents=contents, config=config)
        except errors.APIError as error:
            if "API_KEY_INVALID" in str(error.details):  # which comes as a 400
                raise ChatRefused(f"{model}: {error.message}") from error
            headers = getattr(error.response, "headers", {})
            raise http_failure(model, error.code, str(error.message), headers) from error
        except (*transport, json.JSONDecodeError, errors.UnknownApiResponseError) as error:
            raise Busy(f"{model}: no answer: {type(error).__name__}") from error
        if not response.text:
            ended = response.candidates[0].finish_reason if response.candidates else None
            reason = getattr(response.prompt_feedback, "block_reason", None) or ended
            raise ChatError(f"{model}: the reply holds no text{f' ({reason.value})' if reason else ''}")
        read, total = (getattr(response.usage_metadata, f"{n}_token_count", 0) for n in ("prompt", "total"))
        return Reply(response.text, read or 0, max((total or 0) - (read or 0), 0))


def _inline(mime_type: str, data: bytes) -> dict[str, Any]:
    return {"inline_data": {"mime_type": mime_type, "data": data}}
