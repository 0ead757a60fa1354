"""A Hugging Face vision-language model as a policy: LoRA on its language model, and sound as tokens.

Every objective is a reply to a chat turn, and its loss is that of the reply's tokens.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForImageTextToText, AutoProcessor

from reasonav.core.errors import InputError
from reasonav.echoscout.evaluating.chatting import MAX_TOKENS
from reasonav.echoscout.prompt import SYSTEM, user_turn
from reasonav.echoscout.train.cues import Cues
from reasonav.echoscout.train.examples import Description, Imitation, Inversion, Situation
from reasonav.echoscout.train.features import Features
from reasonav.echoscout.train.learner import Learner
from reasonav.echoscout.train.wording import Prompt, describing, inverting
from reasonav.models.loading import load
from reasonav.models.weights import folder_of, loading

_AUDIO = "<|binaural|>"
# Five steps of the encoder, 0.4 s, make one token; so a recording is 25.
_POOLED = 5
_END = "</answer>"


class VisionLanguagePolicy(Learner):
    def __init__(self, name: str, rank: int, cues: Cues) -> None:
        try:
            model = load(AutoModelForImageTextToText, name, "cpu")
        except ValueError as error:
            raise InputError(f"{name}: is no vision-language model: {str(error).splitlines()[0]}") from error
        super().__init__(model.get_input_embeddings().embedding_dim, cues)
        language = {module for module in model.get_decoder().modules() if isinstance(module, nn.Linear)}
        targets = [path for path, module in model.named_modules() if module in language]
        adapters = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets)
        self.model = inject_adapter_in_model(adapters, model)
        with loading(name):
            self.processor = AutoProcessor.from_pretrained(folder_of(name))
        if hasattr(self.processor.image_processor, "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False  # a view is about one tile
        self.tokenizer = self.processor.tokenizer
        self.tokenizer.add_tokens([_AUDIO], special_tokens=True)

    def learnable(self) -> dict[str, nn.Parameter]:
        return {k: v for k, v in self.named_parameters() if not k.startswith("model.") or ".lora_" in k}

    def describe(self, examples: Sequence[Description]) -> Tensor:
        return torch.stack([self._loss(*describing(example)) for example in examples]).mean()

    def imitate(self, examples: Sequence[Imitation]) -> Tensor:
        replies = (
            (_deciding(example.situation), example.action.response(example.thought)) for example in examples
        )
        return torch.stack([self._loss(turn, reply) for turn, reply in replies]).mean()

    def invert(self, examples: Sequence[Inversion]) -> Tensor:
        return torch.stack([self._loss(*inverting(example)) for example in examples]).mean()

    def respond(self, situation: Situation) -> str:
        with self._inputs(_deciding(situation)) as inputs:
            tokens = self.model.generate(
                **inputs,
                do_sample=False,
                max_new_tokens=MAX_TOKENS,
                stop_strings=_END,
                tokenizer=self.tokenizer,
            )
        reply = self.tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return reply.strip()

    def _loss(self, turn: Prompt, reply: str) -> Tensor:
        """Examples go one at a time, as each model pads its pictures in its own way."""
        with self._inputs(turn, reply) as inputs:
            # The reply, and the token that ends it.
            count = len(self.tokenizer.encode(reply, add_special_tokens=False)) + 1
            logits = self.model(**inputs, logits_to_keep=count + 1, use_cache=False).logits
        return functional.cross_entropy(logits[0, :-1].float(), inputs["input_ids"][0, -count:])

    @contextmanager
    def _inputs(self, turn: Prompt, reply: str | None = None) -> Iterator[Any]:
        """The model's inputs. Within the block, it embeds the audio tokens as the turn's sound."""
        heard = None if turn.sound is None else self._tokens(turn.sound)
        content = [
            {"type": "image"} if not isinstance(part, str) else {"type": "text", "text": _inert(part)}
            for part in turn.parts
        ]
        if heard is not None:
            place = next(index for index, part in enumerate(turn.parts) if part is turn.sound)
            content[place] = {"type": "text", "text": _AUDIO * len(heard)}
        system = (
            [{"role": "system", "content": [{"type": "text", "text": turn.system}]}] if turn.system else []
        )
        messages = [*system, {"role": "user", "content": content}]
        prompt = self.processor.apply_chat_template(messages, add_generation_prompt=True)
        views = [part for part in turn.parts if not isinstance(part, str) and part is not turn.sound]
        inputs = self.processor(text=[prompt], images=[views] if views else None, return_tensors="pt")
        if reply is not None:
            said = [*self.tokenizer.encode(reply, add_special_tokens=False), self.tokenizer.eos_token_id]
            shape = inputs["input_ids"].shape
            for key in [key for key, value in inputs.items() if value.shape == shape]:
                more = said if key == "input_ids" else [int(key == "attention_mask")] * len(said)
                inputs[key] = torch.cat([inputs[key], inputs[key].new_tensor([more])], 1)
        inputs = inputs.to(self.model.device)
        # The audio token has no row among the embeddings, so any other holds its place.
        slots = inputs["input_ids"] == self.tokenizer.convert_tokens_to_ids(_AUDIO)
        inputs["input_ids"] = inputs["input_ids"].masked_fill(slots, 0)

        def embed(_: nn.Module, __: Any, embedded: Tensor) -> Tensor:
            if heard is None or embedded.shape[:-1] != slots.shape:
                return embedded
            return embedded.masked_scatter(slots[..., None], heard.to(embedded.dtype))

        with self.model.get_input_embeddings().register_forward_hook(embed):
            yield inputs

    def _tokens(self, sound: Features) -> Tensor:
        return functional.avg_pool1d(self.hear([sound]).mT, _POOLED)[0].T


def _deciding(s: Situation) -> Prompt:
    return Prompt(SYSTEM, user_turn(s.instruction, s.sound, s.history, s.pose, s.views, s.decisions), s.sound)


def _inert(text: str) -> str:
    """An instruction must not spell one of the model's own tokens, such as `<image>`."""
    return text.replace("<", "< ")
