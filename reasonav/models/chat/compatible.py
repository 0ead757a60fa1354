"""Any server that speaks OpenAI's chat completions: vLLM, llama.cpp, `transformers serve`, OpenAI."""

import json
from base64 import b64encode
from functools import partial
from typing import Any

from reasonav.core.errors import require_extra
from reasonav.core.retry import asked_wait
from reasonav.media.audio import wav_bytes
from reasonav.media.images import image_bytes
from reasonav.models.chat.failures import BadRequest, Busy, NoAnswer, http_failure, while_busy
from reasonav.models.chat.protocol import Audio, ChatRefused, Message, Picture, Reply, Request
from reasonav.models.chat.reading import useless_if_truncated
from reasonav.models.chat.schema import portable
from reasonav.models.chat.spec import Spec
from reasonav.models.chat.stills import without_clips

_HEADERS = {"Accept", "Content-Type", "User-Agent"}


class CompatibleChat:
    """It learns from the first replies what its model does not take, and whether it reasons."""

    def __init__(self, spec: Spec) -> None:
        require_extra("judges", "an openai: model", "openai")
        import openai

        self.identity = spec.identity
        self.traits = spec.traits
        self._spec = spec
        self._client = openai.OpenAI(
            base_url=spec.url or "https://api.openai.com/v1",
            api_key=spec.secret(),
            timeout=spec.timeout,
            max_retries=0,
        )
        # The client takes an organisation, a project and other headers from the environment, for OpenAI.
        ambient = self._client.default_headers.keys() - _HEADERS if spec.url else ()
        self._headers: dict[str, Any] = dict.fromkeys(ambient, openai.Omit())
        self._headers |= {"Authorization": f"Bearer {spec.secret()}"} if spec.url else {}
        # OpenAI has renamed `max_tokens`; other servers know that name best.
        self._refused = set() if spec.url else {"max_tokens"}
        self._thinks = False

    def ask(self, request: Request) -> Reply:
        self.traits.admit(request)
        messages = [self._message(message) for message in request.messages]
        thinks = self._thinks
        spent = (0, 0)
        while True:
            choice, tokens = self._complete(messages, request, self._spec.thinking if thinks else 0)
            spent = (spent[0] + tokens[0], spent[1] + tokens[1])
            text = _text(choice.message.content)
            if not (choice.finish_reason == "length" and useless_if_truncated(text, request.schema)):
                break
            if thinks:
                reason = "the reply was cut off before its answer; give it more room with thinking=TOKENS"
                raise NoAnswer(f"{self._spec.model}: {reason}", *spent)
            self._thinks = thinks = True
        if refusal := getattr(choice.message, "refusal", None):
            raise NoAnswer(f"{self._spec.model}: refused: {refusal[:300]}", *spent)
        if not text or choice.finish_reason == "content_filter":
            raise NoAnswer(f"{self._spec.model}: the reply holds no answer ({choice.finish_reason})", *spent)
        return Reply(text, *spent)

    def _complete(
        self, messages: list[dict[str, Any]], request: Request, room: int
    ) -> tuple[Any, tuple[int, int]]:
        refused = set(self._refused)
        while True:
            body = self._body(messages, request, room, refused)
            try:
                found = while_busy(partial(self._send, body), self._spec.attempts)
            except BadRequest as error:
                if not (field := self._droppable_field(error, body)):
                    raise
                refused.add(field)
            else:
                self._refused |= refused
                return found

    def _body(
        self, messages: list[dict[str, Any]], request: Request, room: int, refused: set[str]
    ) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        body: dict[str, Any] = {
            "model": self._spec.model,
            "messages": messages,
            limit: request.max_tokens + room,
        }
        if "temperature" not in refused:
            body["temperature"] = self._spec.temperature or 0
        # OpenAI takes only an object's schema.
        if request.schema and request.schema.get("type") == "object" and self.traits.structured:
            answer = {"name": "answer", "schema": portable(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": answer}
        return {name: value for name, value in body.items() if name not in refused}

    def _droppable_field(self, error: BadRequest, body: dict[str, Any]) -> str | None:
        """GPT-5 names the temperature or `max_tokens`. OpenAI's audio models refuse a schema unnamed."""
        own = ["max_tokens", *(["temperature"] if self._spec.temperature is None else [])]
        if error.parameter in own and error.parameter in body:
            return error.parameter
        suspect = self.traits.hears and error.parameter in (None, "response_format")
        return "response_format" if suspect and "response_format" in body else None

    def _message(self, message: Message) -> dict[str, Any]:
        content = [
            _content(part) for part in without_clips(self._spec.split_stereo(message.parts), self.traits)
        ]
        if all(part["type"] == "text" for part in content):  # some servers take nothing but a string
            return {"role": message.role, "content": "\n".join(part["text"] for part in content)}
        return {"role": message.role, "content": content}

    def _send(self, body: dict[str, Any]) -> tuple[Any, tuple[int, int]]:
        import openai

        model = self._spec.model
        try:
            response = self._client.chat.completions.create(**body, extra_headers=self._headers)
        except openai.APIStatusError as error:
            if error.code == "insufficient_quota":  # which comes as a 429, and does not pass
                raise ChatRefused(f"{model}: {error.message}") from error
            wait = asked_wait(error.response.headers)
            raise http_failure(model, error.status_code, error.message, wait, error.param) from error
        except openai.APIConnectionError as error:
            raise Busy(f"{model}: no answer from {self._client.base_url}: {error.message}") from error
        except json.JSONDecodeError as error:
            raise Busy(f"{model}: the server's reply is not JSON") from error
        choices = getattr(response, "choices", None)
        if not choices or not choices[0].message:
            raise NoAnswer(f"{model}: the reply holds no text")
        usage = response.usage
        return choices[0], (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)


def _text(content: Any) -> str:
    """Some servers give a list of parts, among which are the model's thoughts."""
    if isinstance(content, list):
        return "".join(
            p["text"] for p in content if isinstance(p, dict) and p.get("type") == "text" and p.get("text")
        )
    return content if isinstance(content, str) else ""


def _content(part: str | Picture | Audio) -> dict[str, Any]:
    match part:
        case Picture(image):
            url = "data:image/jpeg;base64," + b64encode(image_bytes(image, ".jpg")).decode()
            return {"type": "image_url", "image_url": {"url": url}}
        case Audio(samples):
            data = b64encode(wav_bytes(samples)).decode()
            return {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}
        case _:
            return {"type": "text", "text": part}
