"""Prompts a chat model on this machine, with greedy decoding."""

from collections.abc import Sequence
from copy import deepcopy
from os.path import commonprefix
from pathlib import Path
from typing import Any

import torch
import transformers

from subbench import Answer, Example, Precision, SubbenchError, monitor, training
from subbench_generative.prompts import Message, Prompting


class ChatRunner:
    """The runner of `fewshot:`. It holds the device only while it answers."""

    def __init__(self, folder: Path, prompting: Prompting, precision: Precision, trusted: bool) -> None:
        self._prompting = prompting
        self._tokenizer = training.load_tokenizer(folder, trusted)
        if not self._tokenizer.chat_template:
            raise SubbenchError("It has no chat template. Give an instruction-tuned checkpoint.")
        self._device = training.plain_accelerator().device
        self._precision = training.actual_precision(precision, self._device)
        dtype = training.DTYPES[self._precision]
        self._model = training.load_weights(transformers.AutoModelForCausalLM, folder, trusted, dtype=dtype).eval()
        # Of the checkpoint's own settings, which may ask for sampling, only the tokens that end a reply are kept.
        end_tokens = self._model.generation_config.eos_token_id
        if end_tokens is None:
            end_tokens = self._tokenizer.eos_token_id
        self._model.generation_config = transformers.GenerationConfig(
            eos_token_id=end_tokens, max_new_tokens=prompting.max_tokens
        )

    @torch.no_grad()
    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        monitor.record(device=training.device_name(self._device), precision=self._precision)
        monitor.progress("predicting", 0.0)
        prompts = self._tokenize(self._prompting.build_conversations(sample, test))
        self._check_length(max(map(len, prompts)))
        self._model.to(self._device)
        try:
            with training.quietly():
                replies = self._generate_replies(prompts)
        finally:
            self._model.to("cpu")
        return [self._prompting.parse_reply(reply, example) for reply, example in zip(replies, test, strict=True)]

    def _tokenize(self, conversations: list[list[Message]]) -> list[list[int]]:
        # A template may print today's date, and a cell must not depend on the day.
        encoded = self._tokenizer.apply_chat_template(
            conversations, add_generation_prompt=True, enable_thinking=False, date_string="1 Jan 2025", return_dict=True
        )
        prompts: list[list[int]] = encoded["input_ids"]
        return prompts

    def _check_length(self, prompt_tokens: int) -> None:
        limit = getattr(self._model.config, "max_position_embeddings", None)
        if limit and prompt_tokens + (self._prompting.max_tokens or 0) > limit:
            raise SubbenchError(
                f"A prompt has {prompt_tokens:,} tokens, and it reads {limit:,} with its reply. Lower shots=."
            )

    def _generate_replies(self, prompts: Sequence[list[int]]) -> list[str]:
        """The demonstrations are read once, and each question goes on from a copy of that state."""
        shared_state = self._read_shared_tokens(prompts)
        replies = []
        for prompt in prompts:
            ids = torch.tensor([prompt], device=self._device)
            output = self._model.generate(ids, attention_mask=torch.ones_like(ids), **deepcopy(shared_state))
            replies.append(self._tokenizer.decode(output[0, len(prompt) :], skip_special_tokens=True))
            monitor.progress("predicting", len(replies) / len(prompts))
        return replies

    def _read_shared_tokens(self, prompts: Sequence[list[int]]) -> dict[str, Any]:
        """Run the model on the tokens that open every prompt, and return its state as arguments for `generate`."""
        # `generate` needs at least one token left to read.
        shared_tokens = commonprefix(prompts)[:-1]  # noqa: RUF071 (these are no paths)
        if not shared_tokens:
            return {}
        output = self._model.base_model(torch.tensor([shared_tokens], device=self._device), use_cache=True)
        name = "cache" if "cache" in output else "past_key_values"  # Newer transformers renamed it.
        return {name: output[name]}
