"""Prompts a chat model on this machine, with greedy decoding."""

from collections.abc import Sequence
from copy import deepcopy
from os.path import commonprefix
from pathlib import Path

import torch
import transformers

from subbench import Answer, Example, Precision, SubbenchError, monitor, training
from subbench_generative.prompts import Prompting


class ChatRunner:
    def __init__(self, folder: Path, prompting: Prompting, precision: Precision, trusted: bool) -> None:
        self._prompting = prompting
        self._tokenizer = training.load_tokenizer(folder, trusted)
        if not self._tokenizer.chat_template:
            raise SubbenchError("It has no chat template. Give an instruction-tuned checkpoint.")
        self._device = training.plain_accelerator().device
        self._precision = training.actual_precision(precision, self._device)
        dtype = training.DTYPES[self._precision]
        self._model = training.load_weights(transformers.AutoModelForCausalLM, folder, trusted, dtype=dtype).eval()
        ends = self._model.generation_config.eos_token_id
        self._model.generation_config = transformers.GenerationConfig(
            eos_token_id=self._tokenizer.eos_token_id if ends is None else ends, max_new_tokens=prompting.max_tokens
        )

    @torch.no_grad()
    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        monitor.record(device=training.device_name(self._device), precision=self._precision)
        monitor.progress("predicting", 0.0)
        conversations = self._prompting.conversations(sample, test)
        # A template may print today's date, and a cell must not depend on the day.
        prompts = self._tokenizer.apply_chat_template(
            conversations, add_generation_prompt=True, enable_thinking=False, date_string="1 Jan 2025", return_dict=True
        )["input_ids"]
        self._check_length(max(map(len, prompts)))
        self._model.to(self._device)
        try:
            with training.quietly():
                replies = self._replies(prompts)
        finally:
            self._model.to("cpu")
        return list(map(self._prompting.prediction, replies, test))

    def _check_length(self, tokens: int) -> None:
        limit = getattr(self._model.config, "max_position_embeddings", None)
        if limit and tokens + (self._prompting.max_tokens or 0) > limit:
            raise SubbenchError(f"A prompt has {tokens:,} tokens, and it reads {limit:,} with its reply. Lower shots=.")

    def _replies(self, prompts: Sequence[list[int]]) -> list[str]:
        """The demonstrations are read once, and each question goes on from a copy of that state."""
        shared = commonprefix(prompts)[:-1]  # noqa: RUF071 (these are no paths)
        read = self._model.base_model(torch.tensor([shared], device=self._device), use_cache=True) if shared else None
        name = "cache" if read and "cache" in read else "past_key_values"  # Newer transformers renamed it.
        replies = []
        for prompt in prompts:
            ids = torch.tensor([prompt], device=self._device)
            state = {name: deepcopy(read[name])} if read else {}
            written = self._model.generate(ids, attention_mask=torch.ones_like(ids), **state)
            replies.append(self._tokenizer.decode(written[0, len(prompt) :], skip_special_tokens=True))
            monitor.progress("predicting", len(replies) / len(prompts))
        return replies
