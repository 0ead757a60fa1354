"""Gemini, through Google's own SDK. Clips go as video, inline, so nothing is left on Google's side."""

import json
import re
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from reasonav.core.errors import MissingExtra
from reasonav.core.files import temporary_folder
from reasonav.core.retry import asked_wait
from reasonav.media.audio import wav_bytes
from reasonav.media.excerpts import write_copy
from reasonav.media.images import image_bytes
from reasonav.media.probe import probe
from reasonav.models.chat.failures import Busy, NoAnswer, http_failure, while_busy
from reasonav.models.chat.protocol import Audio, ChatRefused, Clip, Part, Picture, Reply, Request
from reasonav.models.chat.reading import useless_if_truncated
from reasonav.models.chat.schema import portable
from reasonav.models.chat.spec import Spec

_MOST_FPS = 24


class GeminiChat:
    def __init__(self, spec: Spec) -> None:
        if not (find_spec("google") and find_spec("google.genai")):
            raise MissingExtra('a gemini: model needs google-genai; in a clone, run: pip install ".[judges]"')
        self.identity = spec.identity
        self.traits = spec.traits
        self._spec = spec
        # With a key and without Vertex, the SDK looks for no other credentials.
        self._client = import_module("google.genai").Client(
            vertexai=False,
            api_key=spec.secret(),
            http_options={"base_url": spec.url, "timeout": spec.timeout * 1000},
        )

    def ask(self, request: Request) -> Reply:
        self.traits.admit(request)
        config: dict[str, Any] = {
            "max_output_tokens": request.max_tokens + self._spec.thinking,
            "automatic_function_calling": {"disable": True},
        }
        # From Gemini 3 on, Google advises its default of 1, as the model may loop at less.
        if self._spec.temperature is not None or re.search(r"gemini-[12]\b", self._spec.model):
            config["temperature"] = self._spec.temperature or 0
        if request.schema and self.traits.structured:
            config |= {
                "response_mime_type": "application/json",
                "response_json_schema": portable(request.schema),
            }
        contents = []
        for message in request.messages:
            parts = [self._part(part) for part in self._spec.split_stereo(message.parts)]
            if message.role == "system":
                config.setdefault("system_instruction", {"parts": []})["parts"] += parts
            else:
                contents.append({"role": "user" if message.role == "user" else "model", "parts": parts})
        return while_busy(lambda: self._send(contents, config, request), self._spec.attempts)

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

    def _send(self, contents: list[dict[str, Any]], config: dict[str, Any], request: Request) -> Reply:
        errors = import_module("google.genai.errors")
        model = self._spec.model
        # The SDK lets through the errors of whichever of these it was installed with.
        transport = [import_module(name).TransportError for name in ("httpx", "httpx2") if find_spec(name)]
        try:
            response = self._client.models.generate_content(model=model, contents=contents, config=config)
        except errors.APIError as error:
            details = _details(error.details)
            if any(detail.get("reason") == "API_KEY_INVALID" for detail in details):  # it comes as a 400
                raise ChatRefused(f"{model}: {error.message}") from error
            wait = _retry_delay(details) or asked_wait(getattr(error.response, "headers", {}))
            raise http_failure(model, error.code, str(error.message), wait) from error
        except (*transport, json.JSONDecodeError, errors.UnknownApiResponseError) as error:
            raise Busy(f"{model}: no answer: {type(error).__name__}") from error
        read, total = (getattr(response.usage_metadata, f"{n}_token_count", 0) for n in ("prompt", "total"))
        spent = read or 0, max((total or 0) - (read or 0), 0)
        ended = response.candidates[0].finish_reason if response.candidates else None
        if not response.text or (
            ended not in (None, "STOP") and useless_if_truncated(response.text, request.schema)
        ):
            reason = getattr(response.prompt_feedback, "block_reason", None) or ended
            raise NoAnswer(
                f"{model}: the reply holds no answer{f' ({reason.value})' if reason else ''}", *spent
            )
        return Reply(response.text, *spent)


def _details(body: Any) -> list[dict[str, Any]]:
    error = body.get("error", body) if isinstance(body, dict) else None
    details = error.get("details", ()) if isinstance(error, dict) else ()
    return [detail for detail in details if isinstance(detail, dict)]


def _retry_delay(details: list[dict[str, Any]]) -> float | None:
    """Gemini says how long to wait in the error's `RetryInfo`, and not in a header. It rounds down."""
    for detail in details:
        if delay := re.fullmatch(r"(\d+(?:\.\d+)?)s", str(detail.get("retryDelay"))):
            return float(delay[1]) + 1
    return None


def _inline(mime_type: str, data: bytes) -> dict[str, Any]:
    return {"inline_data": {"mime_type": mime_type, "data": data}}
