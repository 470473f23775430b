"""Fine-tunes an encoder-decoder with subbench's trainer, on the same windows as an encoder gets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from subbench import Answer, Example, Recipe, SubbenchError, monitor, training
from subbench.training import Batch, Row, Window
from subbench_generative.prompts import located

_IGNORED = -100


class EncoderHalf(training.Network):
    def encode(self, row: Row) -> tuple[Tensor, Tensor]:
        packing = row.packing
        output = self.model.get_encoder()(input_ids=packing.pad(row.ids), attention_mask=packing.mask.long())
        hidden = packing.flatten(output[0])
        return hidden, hidden[:, :0]


class Writing(training.Objective):
    """The decoder's cross-entropy on the answer. For a window without the answer, it is to write nothing."""

    def __init__(self, runner: "Seq2SeqRunner") -> None:
        super().__init__()
        self.runner = runner

    def loss(self, batch: Batch) -> Tensor:
        answers = [window.example.answers[0].text if window.answer else "" for window in batch.windows]
        targets = self.runner.tokenizer(text_target=answers, split_special_tokens=True)["input_ids"]
        width = max(map(len, targets))
        padded = np.array([target + [_IGNORED] * (width - len(target)) for target in targets], np.int64)
        labels = training.upload(padded, batch.hidden.device)
        logits = self.runner.model(**_encoded(batch), labels=labels, use_cache=False).logits
        losses = nn.functional.cross_entropy(logits.float().mT, labels, ignore_index=_IGNORED, reduction="none")
        return losses.sum(1) / (labels != _IGNORED).sum(1)

    def predict(self, batch: Batch) -> Tensor:
        """[windows, 1 + tokens]: the log-probability of the greedy answer, then its tokens."""
        model, tokenizer, recipe = self.runner.model, self.runner.tokenizer, self.runner.trainer.recipe
        marks = len(tokenizer(text_target="")["input_ids"])
        room = recipe.max_answer_length + marks
        written = model.generate(
            **_encoded(batch),
            max_new_tokens=room,
            min_new_tokens=0 if recipe.abstain else marks,
            return_dict_in_generate=True,
            output_logits=True,
        )
        tokens = written.sequences[:, 1:]
        chances = torch.stack(
            [step.float().log_softmax(-1).gather(1, tokens[:, [n]])[:, 0] for n, step in enumerate(written.logits)], 1
        )
        score = chances.masked_fill(tokens == tokenizer.pad_token_id, 0).sum(1, keepdim=True)
        return torch.cat(
            [score, nn.functional.pad(tokens, (0, room - tokens.shape[1]), value=tokenizer.pad_token_id)], 1
        )


class Seq2SeqRunner:
    def __init__(self, folder: Path, recipe: Recipe, trusted: bool) -> None:
        self.tokenizer = training.load_tokenizer(folder, trusted)
        self.model = training.load_weights(transformers.AutoModelForSeq2SeqLM, folder, trusted)
        # A checkpoint made for summaries comes with beams and a least length.
        marks = {name: value for name, value in vars(self.model.generation_config).items() if name.endswith("token_id")}
        self.model.generation_config = transformers.GenerationConfig(**marks)
        network = EncoderHalf(self.model)
        network.layout = "padded"
        self.trainer = training.Trainer(network, recipe)
        self._windower = training.Windower(self.tokenizer, recipe.max_length, recipe.stride)

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        taught, asked = self._windows(sample), self._windows(test)
        monitor.record(**self.trainer.facts(), training_windows=len(taught), test_windows=len(asked))
        with self.trainer.on_device(), training.quietly():
            objective = self.trainer.fit(lambda: Writing(self), taught, seed)
            rows = self.trainer.predict(objective, asked)
        if rows.isnan().any():
            raise SubbenchError("The model's logits are NaN. Lower --learning-rate, or use --precision fp32.")
        texts = self.tokenizer.batch_decode(rows[:, 1:].long(), skip_special_tokens=True)
        best = [(-np.inf, "")] * len(test)
        for window, score, text in zip(asked, rows[:, 0].tolist(), texts, strict=True):
            if text.strip():
                best[window.index] = max(best[window.index], (score, text.strip()))
        return [located(text, example) for (_, text), example in zip(best, test, strict=True)]

    def save(self, folder: Path) -> None:
        with training.quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def _windows(self, examples: Sequence[Example]) -> list[Window]:
        return self._windower.cut([replace(e, question=f"question: {e.question.strip()} context:") for e in examples])


def _encoded(batch: Batch) -> dict[str, Any]:
    hidden: Any = batch.packing.pad(batch.hidden)
    return {"encoder_outputs": BaseModelOutput(last_hidden_state=hidden), "attention_mask": batch.packing.mask.long()}
