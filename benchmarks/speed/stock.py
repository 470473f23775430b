"""Offers Hugging Face's `Trainer` as a subbench model.

It borrows subbench's windows and span search, so that only training and the forward pass differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import torch
import transformers

from subbench import Answer, Encoder, Example, Recipe, monitor, option
from subbench.training import Batch, Packing, SpanObjective, Window, Windower, actual_precision, load_tokenizer, quietly
from subbench.training.span_objective import choose_answers

_WINDOWS_PER_SPAN_SEARCH = 64


@dataclass(frozen=True)
class Stock(Encoder):
    """The defaults are the paper's set-up, in as many passes as memory asks for."""

    fast: bool = option(False, "Take bf16 where the hardware has it, pad to each batch's longest, and fuse AdamW.")
    grouped: bool = option(False, "Group training windows by length, across optimizer steps.")
    train_batch: int = option(4, "Windows in one training pass.")
    predict_batch: int = option(8, "Windows in one prediction pass.")
    pad_to: int = option(1, "With `fast`, round each batch's width up to a multiple of this.")
    attention: Literal["sdpa", "eager"] = option("sdpa", "The implementation.")
    compile: bool = option(False, "Use torch.compile.")

    def load(self) -> "StockRunner":
        return StockRunner(self, self.checkpoint.folder(), self.recipe)


class _ReportTrainingStart(transformers.TrainerCallback):
    def on_train_begin(self, *_: Any, **__: Any) -> None:
        monitor.progress("training", 0.0)


class StockRunner:
    def __init__(self, stock: Stock, folder: Path, recipe: Recipe) -> None:
        self.stock = stock
        self.folder = folder
        self.recipe = recipe
        self.tokenizer = load_tokenizer(folder)
        self.windower = Windower(self.tokenizer, recipe.max_length, recipe.stride)

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        training_windows = self.windower.cut(sample)
        test_windows = sorted(self.windower.cut(test), key=len, reverse=True)
        with TemporaryDirectory() as scratch, quietly():
            trainer = self._build_trainer(training_windows, scratch, seed)
            trainer.train()
            monitor.progress("predicting", 0.0)
            trainer.args.train_sampling_strategy = "random"  # Or else it would shuffle the test too.
            test_inputs: Any = [self._inputs(window) for window in test_windows]
            start_and_end_logits: Any = trainer.predict(test_inputs).predictions
        padded_logits = torch.stack([torch.from_numpy(logits) for logits in start_and_end_logits], dim=-1)
        spans = self._find_best_spans(test_windows, padded_logits)
        example_order = sorted(range(len(test_windows)), key=lambda place: test_windows[place].index)
        windows_in_order = [test_windows[place] for place in example_order]
        return choose_answers(windows_in_order, spans[example_order], self.recipe.abstain)

    def _build_trainer(self, windows: Sequence[Window], scratch: str, seed: int) -> transformers.Trainer:
        transformers.set_seed(seed)
        model = transformers.AutoModelForQuestionAnswering.from_pretrained(
            self.folder, dtype=torch.float32, attn_implementation=self.stock.attention
        )
        if self.stock.compile:
            # It is done layer by layer, since `torch_compile=True` takes minutes, and does so again for each cell.
            for module in model.modules():
                if isinstance(module, transformers.GradientCheckpointingLayer):
                    module.compile(dynamic=True)
        width_multiple = self.stock.pad_to if self.stock.fast else self.recipe.max_length
        trainer = transformers.Trainer(
            model,
            self._training_arguments(scratch, seed),
            transformers.DataCollatorWithPadding(self.tokenizer, pad_to_multiple_of=width_multiple),
            [self._inputs(window) | _labels(window) for window in windows],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.add_callback(_ReportTrainingStart)
        return trainer

    def _training_arguments(self, scratch: str, seed: int) -> transformers.TrainingArguments:
        stock = self.stock
        recipe = self.recipe
        has_gpu = torch.cuda.is_available()
        bf16 = stock.fast and actual_precision(recipe.precision, torch.device("cuda" if has_gpu else "cpu")) == "bf16"
        windows_per_pass = min(stock.train_batch, recipe.batch_size)
        return transformers.TrainingArguments(
            scratch,
            seed=seed,
            num_train_epochs=recipe.epochs,
            learning_rate=recipe.learning_rate,
            per_device_train_batch_size=windows_per_pass,
            gradient_accumulation_steps=recipe.batch_size // windows_per_pass,
            per_device_eval_batch_size=stock.predict_batch,
            train_sampling_strategy="group_by_length" if stock.grouped else "random",
            optim="adamw_torch_fused" if stock.fast else "adamw_torch",
            bf16=bf16,
            bf16_full_eval=bf16,
            use_cpu=not has_gpu,
            dataloader_pin_memory=has_gpu,
            logging_nan_inf_filter=not stock.fast,  # It makes the host wait for the device in every pass.
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )

    def _inputs(self, window: Window) -> dict[str, Any]:
        inputs = {"input_ids": window.ids.tolist(), "token_type_ids": window.types.tolist()}
        return {name: values for name, values in inputs.items() if name in self.tokenizer.model_input_names}

    def _find_best_spans(self, windows: Sequence[Window], padded_logits: torch.Tensor) -> torch.Tensor:
        objective = SpanObjective(self.recipe.max_answer_length)
        spans = []
        for start in range(0, len(windows), _WINDOWS_PER_SPAN_SEARCH):
            part = slice(start, start + _WINDOWS_PER_SPAN_SEARCH)
            packing = Packing([len(window) for window in windows[part]], padded_logits.device)
            logits = packing.flatten(padded_logits[part, : packing.width])
            # The search reads no hidden states, so the logits stand in for them.
            spans.append(objective.predict(Batch(windows[part], packing, hidden=logits, logits=logits)))
        return torch.cat(spans)


def _labels(window: Window) -> dict[str, int]:
    first_token, last_token = window.answer or (0, 0)
    return {"start_positions": first_token, "end_positions": last_token}
