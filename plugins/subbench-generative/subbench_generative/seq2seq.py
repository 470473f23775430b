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
from subbench_generative.prompts import locate_answer

_IGNORED_LABEL = -100


class EncoderHalf(training.Network):
    """Runs only the encoder, and leaves the decoder to the objective. It has no span logits."""

    def encode(self, row: Row) -> tuple[Tensor, Tensor]:
        packing = row.packing
        output = self.model.get_encoder()(input_ids=packing.pad(row.ids), attention_mask=packing.mask.long())
        hidden = packing.flatten(output[0])
        no_logits = hidden[:, :0]
        return hidden, no_logits


class DecoderObjective(training.Objective):
    """The decoder's cross-entropy on the answer. For a window without the answer, it is to write nothing."""

    def __init__(self, runner: "Seq2SeqRunner") -> None:
        super().__init__()
        # Holding the model itself would make it a submodule, and so a part of the objective.
        self.runner = runner

    def loss(self, batch: Batch) -> Tensor:
        labels = self._tokenize_answers(batch)
        logits = self.runner.model(**_decoder_inputs(batch), labels=labels, use_cache=False).logits
        token_losses = nn.functional.cross_entropy(
            logits.float().mT, labels, ignore_index=_IGNORED_LABEL, reduction="none"
        )
        return token_losses.sum(1) / (labels != _IGNORED_LABEL).sum(1)

    def predict(self, batch: Batch) -> Tensor:
        """Return the log-probability of each greedy answer and then its tokens, in the shape [windows, 1 + tokens]."""
        tokenizer = self.runner.tokenizer
        recipe = self.runner.trainer.recipe
        special_token_count = len(tokenizer(text_target="")["input_ids"])
        most_tokens = recipe.max_answer_length + special_token_count
        output = self.runner.model.generate(
            **_decoder_inputs(batch),
            max_new_tokens=most_tokens,
            min_new_tokens=0 if recipe.abstain else special_token_count,
            return_dict_in_generate=True,
            output_logits=True,
        )
        tokens = output.sequences[:, 1:]  # The decoder's start token is no part of the answer.
        log_probabilities = _token_log_probabilities(output.logits, tokens)
        scores = log_probabilities.masked_fill(tokens == tokenizer.pad_token_id, 0).sum(1, keepdim=True)
        padded_tokens = nn.functional.pad(tokens, (0, most_tokens - tokens.shape[1]), value=tokenizer.pad_token_id)
        return torch.cat([scores, padded_tokens], 1)

    def _tokenize_answers(self, batch: Batch) -> Tensor:
        answers = [window.example.answers[0].text if window.answer else "" for window in batch.windows]
        targets = self.runner.tokenizer(text_target=answers, split_special_tokens=True)["input_ids"]
        width = max(map(len, targets))
        padded = np.array([target + [_IGNORED_LABEL] * (width - len(target)) for target in targets], np.int64)
        return training.upload(padded, batch.hidden.device)


class Seq2SeqRunner:
    """The runner of `seq2seq:`."""

    def __init__(self, folder: Path, recipe: Recipe, trusted: bool) -> None:
        self.tokenizer = training.load_tokenizer(folder, trusted)
        self.model = training.load_weights(transformers.AutoModelForSeq2SeqLM, folder, trusted)
        # Only the special tokens are kept: a checkpoint made for summaries comes with beams and a least length.
        settings = vars(self.model.generation_config)
        special_tokens = {name: value for name, value in settings.items() if name.endswith("token_id")}
        self.model.generation_config = transformers.GenerationConfig(**special_tokens)
        network = EncoderHalf(self.model)
        network.layout = "padded"
        self.trainer = training.Trainer(network, recipe)
        self._windower = training.Windower(self.tokenizer, recipe.max_length, recipe.stride)

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        training_windows = self.cut_windows(sample)
        test_windows = self.cut_windows(test)
        monitor.record(**self.trainer.facts(), training_windows=len(training_windows), test_windows=len(test_windows))
        with self.trainer.on_device(), training.quietly():
            objective = self.trainer.fit(lambda: DecoderObjective(self), training_windows, seed)
            predictions = self.trainer.predict(objective, test_windows)
        if predictions.isnan().any():
            raise SubbenchError("The model's logits are NaN. Lower --learning-rate, or use --precision fp32.")
        return self._choose_answers(test, test_windows, predictions)

    def save(self, folder: Path) -> None:
        with training.quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def cut_windows(self, examples: Sequence[Example]) -> list[Window]:
        """Return the windows, with each question worded as T5 saw questions."""
        reworded = [replace(example, question=f"question: {example.question.strip()} context:") for example in examples]
        return self._windower.cut(reworded)

    def _choose_answers(self, test: Sequence[Example], windows: Sequence[Window], predictions: Tensor) -> list[Answer]:
        """Return for each example the likeliest answer that any of its windows wrote."""
        scores = predictions[:, 0].tolist()
        texts = self.tokenizer.batch_decode(predictions[:, 1:].long(), skip_special_tokens=True)
        best_score_and_text = [(-np.inf, "")] * len(test)
        for window, score, text in zip(windows, scores, texts, strict=True):
            if text.strip():
                best_score_and_text[window.index] = max(best_score_and_text[window.index], (score, text.strip()))
        return [locate_answer(text, example) for (_, text), example in zip(best_score_and_text, test, strict=True)]


def _decoder_inputs(batch: Batch) -> dict[str, Any]:
    hidden: Any = batch.packing.pad(batch.hidden)
    return {"encoder_outputs": BaseModelOutput(last_hidden_state=hidden), "attention_mask": batch.packing.mask.long()}


def _token_log_probabilities(logits_by_step: Sequence[Tensor], tokens: Tensor) -> Tensor:
    """Return the log-probability of each token that was written, in the shape [windows, steps]."""
    columns = []
    for step, logits in enumerate(logits_by_step):
        columns.append(logits.float().log_softmax(-1).gather(1, tokens[:, [step]]))
    return torch.cat(columns, 1)
