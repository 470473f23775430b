"""Hugging Face's `Trainer`, as a subbench model.

It borrows subbench's windows and span search, so that only training and the forward pass differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import torch
import transformers

from subbench import Answer, Example, Recipe, monitor, option
from subbench.builtin.models.encoder import Encoder
from subbench.training import Batch, SpanObjective, Window, Windower, loading
from subbench.training.hardware import actual_precision
from subbench.training.packing import Packing
from subbench.training.spans import answers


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
        return StockRunner(self, self.checkpoint.folder(), self.over(Recipe()))


class _Clock(transformers.TrainerCallback):
    def on_train_begin(self, *_: Any, **__: Any) -> None:
        monitor.progress("training", 0.0)


class StockRunner:
    def __init__(self, stock: Stock, folder: Path, recipe: Recipe) -> None:
        self.stock, self.folder, self.recipe = stock, folder, recipe
        self.tokenizer = loading.load_tokenizer(folder)
        self.windower = Windower(self.tokenizer, recipe.max_length, recipe.stride)

    def run(self, sample: Sequence[Example], test: Sequence[Example], seed: int) -> list[Answer]:
        stock, windows = self.stock, self.windower.cut(sample)
        tested = sorted(self.windower.cut(test), key=len, reverse=True)
        with TemporaryDirectory() as scratch, loading.quietly():
            transformers.set_seed(seed)
            model = transformers.AutoModelForQuestionAnswering.from_pretrained(
                self.folder, dtype=torch.float32, attn_implementation=stock.attention
            )
            # Layer by layer: `torch_compile=True` takes minutes, and does so again for each cell.
            for layer in model.modules():
                if stock.compile and isinstance(layer, transformers.GradientCheckpointingLayer):
                    layer.compile(dynamic=True)
            trainer = transformers.Trainer(
                model,
                self._arguments(scratch, seed),
                transformers.DataCollatorWithPadding(
                    self.tokenizer, pad_to_multiple_of=stock.pad_to if stock.fast else self.recipe.max_length
                ),
                [self._features(window) | _labels(window) for window in windows],
            )
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.add_callback(_Clock)
            trainer.train()
            monitor.progress("predicting", 0.0)
            trainer.args.train_sampling_strategy = "random"  # Or else it would shuffle the test too.
            features: Any = [self._features(window) for window in tested]
            found: Any = trainer.predict(features).predictions
        best = partial(_best_spans, SpanObjective(self.recipe.max_answer_length))
        logits = torch.stack([torch.from_numpy(side) for side in found], dim=-1)
        spans = torch.cat([best(tested[at : at + 64], logits[at : at + 64]) for at in range(0, len(tested), 64)])
        order = sorted(range(len(tested)), key=lambda at: tested[at].index)
        return answers([tested[at] for at in order], spans[order], self.recipe.abstain)

    def _arguments(self, scratch: str, seed: int) -> transformers.TrainingArguments:
        stock, recipe, gpu = self.stock, self.recipe, torch.cuda.is_available()
        bf16 = stock.fast and actual_precision(recipe.precision, torch.device("cuda" if gpu else "cpu")) == "bf16"
        batch = min(stock.train_batch, recipe.batch_size)
        return transformers.TrainingArguments(
            scratch,
            seed=seed,
            num_train_epochs=recipe.epochs,
            learning_rate=recipe.learning_rate,
            per_device_train_batch_size=batch,
            gradient_accumulation_steps=recipe.batch_size // batch,
            per_device_eval_batch_size=stock.predict_batch,
            train_sampling_strategy="group_by_length" if stock.grouped else "random",
            optim="adamw_torch_fused" if stock.fast else "adamw_torch",
            bf16=bf16,
            bf16_full_eval=bf16,
            use_cpu=not gpu,
            dataloader_pin_memory=gpu,
            logging_nan_inf_filter=not stock.fast,  # It makes the host wait for the device in every pass.
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )

    def _features(self, window: Window) -> dict[str, Any]:
        features = {"input_ids": window.ids.tolist(), "token_type_ids": window.types.tolist()}
        return {name: values for name, values in features.items() if name in self.tokenizer.model_input_names}


def _labels(window: Window) -> dict[str, int]:
    return dict(zip(("start_positions", "end_positions"), window.answer or (0, 0), strict=True))


def _best_spans(objective: SpanObjective, windows: Sequence[Window], padded: torch.Tensor) -> torch.Tensor:
    packing = Packing([len(window) for window in windows], padded.device)
    logits = packing.flatten(padded[:, : packing.width])
    return objective.predict(Batch(windows, packing, logits, logits))
