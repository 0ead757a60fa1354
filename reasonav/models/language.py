"""English language models: a masked one fills a gap, and a causal one rates and ends sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reasonav.models.loading import Pretrained, loader

_load_masked = loader("AutoModelForMaskedLM", "AutoTokenizer", "proposing words", halved="*")
_load_causal = loader("AutoModelForCausalLM", "AutoTokenizer", "proposing words", halved="*")


@dataclass(frozen=True)
class MaskedModel(Pretrained):
    name: str = "FacebookAI/roberta-base"

    def fill(self, before: str, after: str, count: int) -> dict[str, float]:
        """The likeliest whole words between two texts, and their probabilities. `after` has its own space."""
        model, tokenizer = _load_masked(self.name, self.device)
        tokens = tokenizer(f"{before} {tokenizer.mask_token}{after}", return_tensors="pt").to(model.device)
        gap = tokens.input_ids[0].tolist().index(tokenizer.mask_token_id)
        chances, ids = model(**tokens).logits[0, gap].float().softmax(-1).topk(count)
        pieces = zip(map(tokenizer.decode, ids[:, None]), chances.tolist(), strict=True)
        return {piece[1:]: chance for piece, chance in pieces if piece.startswith(" ")}


@dataclass(frozen=True)
class CausalModel(Pretrained):
    name: str = "HuggingFaceTB/SmolLM2-360M"

    def surprise(self, start: str, texts: Sequence[str]) -> list[NDArray[np.float32]]:
        """For each text, minus the log probability of each of its tokens, after `start`."""
        model, tokenizer = _load_causal(self.name, self.device)
        import torch

        known = len(tokenizer.encode(start))
        rows = [torch.tensor(tokenizer.encode(start + text)) for text in texts]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(model.device)
        logits = model(input_ids=ids[:, :-1]).logits.float()
        losses = torch.nn.functional.cross_entropy(logits.mT, ids[:, 1:], reduction="none").cpu().numpy()
        return [loss[known - 1 : len(row) - 1] for loss, row in zip(losses, rows, strict=True)]

    def continuations(self, start: str, unlike: str, count: int, tokens: int, seed: int) -> list[str]:
        """Sampled, of up to this many `tokens`. None opens as the text `unlike` does."""
        model, tokenizer = _load_causal(self.name, self.device)
        import torch

        prompt = tokenizer(start, return_tensors="pt").to(model.device)
        torch.manual_seed(seed)
        output = model.generate(
            **prompt,
            do_sample=True,
            temperature=0.8,
            top_p=0.9,
            num_return_sequences=count,
            max_new_tokens=tokens,
            begin_suppress_tokens=tokenizer.encode(unlike, add_special_tokens=False)[:1],
            pad_token_id=tokenizer.eos_token_id,
        )
        return tokenizer.batch_decode(output[:, prompt.input_ids.shape[1] :], skip_special_tokens=True)
