"""A language or vision-language model run in this process by transformers. It cannot hear."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from reasonav.models.chat.protocol import ChatRefused, Message, Picture, Reply, Request
from reasonav.models.chat.spec import Spec
from reasonav.models.chat.stills import without_clips
from reasonav.models.loading import require_models, torch_device
from reasonav.models.weights import folder_of, loading, revision, short_name

_ONE_AT_A_TIME = threading.Lock()


@cache
def _load(name: str, visual: bool, device: str) -> tuple[Any, Any]:
    import transformers

    transformers.logging.disable_progress_bar()
    kind = transformers.AutoModelForImageTextToText if visual else transformers.AutoModelForCausalLM
    with loading(name):
        processor = transformers.AutoProcessor.from_pretrained(folder_of(name))
        if not getattr(processor, "chat_template", None):
            raise ChatRefused(f"{name}: not a chat model, as it has no chat template")
        model = kind.from_pretrained(folder_of(name), dtype="float32" if device == "cpu" else "auto")
    if hasattr(getattr(processor, "image_processor", None), "do_image_splitting"):
        processor.image_processor.do_image_splitting = False  # or a picture is enlarged into 17
    return processor, model.to(device).eval()


class LocalChat:
    """Of schemas, it is held only to a plain choice, `{"enum": [...]}`, which even a tiny model can make."""

    def __init__(self, spec: Spec) -> None:
        require_models("a local: model", "torchvision", "PIL")
        if spec.traits.hears:
            raise ChatRefused("a local: model cannot hear; serve it, and use openai:MODEL@URL,hears=yes")
        with loading(spec.model):
            import transformers

            try:
                config = transformers.AutoConfig.from_pretrained(folder_of(spec.model))
            except ValueError as error:
                raise ChatRefused(f"{spec.model}: {str(error).splitlines()[0]}") from error
        self._visual = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        if not self._visual and type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
            raise ChatRefused(f"{spec.model}: not a chat model")
        self.traits = replace(spec.traits, sees=spec.traits.sees and self._visual)
        recorded = replace(spec, model=short_name(spec.model), traits=self.traits)
        self.identity = f"{recorded.identity},revision={revision(spec.model)}"
        self._spec = spec
        self._device = torch_device(spec.device)

    def ask(self, request: Request) -> Reply:
        self.traits.admit(request)
        messages = [self._message(message) for message in request.messages]
        with _ONE_AT_A_TIME:
            processor, model = _load(self._spec.model, self._visual, self._device)
            inputs = processor.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
            ).to(model.device, **({"dtype": model.dtype} if self._visual else {}))
            read = inputs["input_ids"].shape[1]
            choices = (request.schema or {}).get("enum")
            allowed = choices and _allowed_tokens(
                choices, getattr(processor, "tokenizer", processor), model, read
            )
            temperature = self._spec.temperature
            sampling = (
                {"do_sample": True, "temperature": temperature} if temperature else {"do_sample": False}
            )
            tokens = model.generate(
                **inputs, **sampling, max_new_tokens=request.max_tokens, prefix_allowed_tokens_fn=allowed
            )[0, read:]
            return Reply(processor.decode(tokens, skip_special_tokens=True).strip(), read, len(tokens))

    def _message(self, message: Message) -> dict[str, Any]:
        parts = list(without_clips(message.parts, self.traits))
        if not self._visual:
            return {"role": message.role, "content": "\n".join(map(str, parts))}
        from PIL.Image import fromarray

        content = [
            {"type": "image", "image": fromarray(part.image)}
            if isinstance(part, Picture)
            else {"type": "text", "text": part}
            for part in parts
        ]
        return {"role": message.role, "content": content}


def _allowed_tokens(choices: Sequence[object], tokenizer: Any, model: Any, start: int) -> Any:
    """For `generate`: the tokens that lead to one of the choices, with or without a space before it."""
    end = model.generation_config.eos_token_id or tokenizer.eos_token_id
    end = end[0] if isinstance(end, list) else end
    spelled = [
        [*tokenizer.encode(f"{space}{choice}", add_special_tokens=False), end]
        for choice in choices
        for space in ("", " ")
    ]

    def allowed(_: int, tokens: Any) -> list[int]:
        said = tokens[start:].tolist()
        return [way[len(said)] for way in spelled if way[: len(said)] == said and way != said] or [end]

    return allowed
