"""The one training loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

import torch
import transformers
from accelerate.utils import gather_object
from torch import Tensor, nn

from subbench.core import monitor
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.recipe import Recipe
from subbench.training.batches import micro_batches, optimizer_steps
from subbench.training.hardware import (
    DTYPES,
    actual_precision,
    device_name,
    micro_batch_tokens,
    plain_accelerator,
    rank_and_size,
)
from subbench.training.kernels import cpu, gpu
from subbench.training.kernels.attention import attend_unpadded
from subbench.training.network import Batch, Network
from subbench.training.packing import Row
from subbench.training.windows import Window

MAX_GRADIENT_NORM = 1.0
_STEPS_BETWEEN_CHECKS = 20  # Reading the loss makes the host wait for a GPU.
_WORTH_COMPILING = 20_000_000  # Parameters. A smaller model's study can end before its compiler has.


class Objective(nn.Module, ABC):
    """What the encoder is trained for. Parameters of its own are trained along with the encoder's."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """[windows]: one loss for each. A step minimises their mean."""

    @abstractmethod
    def predict(self, batch: Batch) -> Tensor:
        """[windows, ...]: a row of the same shape for each."""


AnObjective = TypeVar("AnObjective", bound=Objective)
T = TypeVar("T")


class Trainer:
    """Fine-tunes a network again and again, each time from its pretrained weights.

    AdamW with no weight decay, a rate that falls linearly with no warm-up, and gradients clipped at 1.
    Under `torchrun`, processes share each step's windows and all end with the same weights and predictions.
    """

    def __init__(self, network: Network, recipe: Recipe) -> None:
        self.accelerator = plain_accelerator()
        self.device: torch.device = self.accelerator.device
        self.network, self.recipe = network, recipe
        self.precision = actual_precision(recipe.precision, self.device)
        self.tokens = micro_batch_tokens(self.device, network.model.config)
        self.compiled = False
        self._compile_on: Sequence[Window] = ()
        self._resident: tuple[object, list[tuple[list[int], Row]]] = None, []

    @property
    def rank(self) -> int:
        return rank_and_size(self.accelerator)[0]

    @property
    def processes(self) -> int:
        return rank_and_size(self.accelerator)[1]

    def facts(self) -> dict[str, Any]:
        """What a cell should record of how it was trained."""
        return {
            "device": device_name(self.device),
            "threads": torch.get_num_threads(),
            "processes": self.processes,
            "precision": self.precision,
            "layout": self.network.layout,
            "compiled": self.compiled,
            "versions": {"torch": str(torch.__version__), "transformers": transformers.__version__},
        }

    @contextmanager
    def on_device(self) -> Iterator[None]:
        """Hold the device only while working, so that a study's other models find it free."""
        self.network.to(self.device)
        try:
            yield
        finally:
            self.network.zero_grad()
            self.network.to("cpu")

    @torch.no_grad()
    def probe(self, windows: Sequence[Window]) -> None:
        """Settle the layout and the precision by trying them on `windows`, which differ in length."""
        self.network.choose_layout(windows)
        if self.precision == "fp32":
            return
        try:
            with self._passes():
                self.network(windows[:1])
        except RuntimeError as error:  # The first DeBERTa masks with a number that only fp32 can hold.
            if self.recipe.precision != "auto":
                raise SubbenchError(
                    f"It can't run in {self.precision} ({cause_of(error)}). Use --precision fp32."
                ) from error
            self.precision = "fp32"
        if self.device.type == "cuda" and self.network.layout == "packed" and self.precision != "fp32":
            gpu.try_unpadded_attention(self.network, windows, self._autocast)
            if self.network.attend is attend_unpadded and self.network.model.num_parameters() >= _WORTH_COMPILING:
                self._compile_on = windows

    def fit(self, objective: Callable[[], AnObjective], windows: Sequence[Window], seed: int) -> AnObjective:
        """Train on `windows`. The objective is built here so that `seed` decides its parameters too.

        With no windows nothing is trained, so a checkpoint that has a span head keeps it.
        """
        devices = [] if self.device.type == "cpu" else [self.device.index or 0]
        with torch.random.fork_rng(devices, device_type=self.device.type if devices else "cuda"):
            if windows and self._compile_on:  # Not at loading, since prediction alone would not repay it.
                self.compiled = gpu.try_compiling(self.network, self._compile_on, self._autocast)
                self._compile_on = ()
            torch.manual_seed(seed)
            self.network.reset(new_head=bool(windows))
            built = objective().to(self.device)
            # Each process needs dropout masks of its own.
            torch.manual_seed(int(torch.randint(2**62, ())) + self.rank)
            self._train(built, windows, seed)
        return built

    @torch.no_grad()
    def predict(self, objective: Objective, windows: Sequence[Window]) -> Tensor:
        """The objective's row for each window, in order, on the CPU."""
        if not windows:
            return torch.empty(0)
        self.network.eval()
        objective.eval()
        monitor.progress("predicting", 0.0)
        with self._passes():
            order, rows = self._in_memory(partial(self._predict, objective, windows))
        mine = [(order, torch.cat(rows).cpu())] if rows else []
        parts = gather_object(mine) if self.processes > 1 else mine
        indices = torch.tensor([index for order, _ in parts for index in order])
        return torch.cat([rows for _, rows in parts])[indices.argsort()]

    def _predict(self, objective: Objective, windows: Sequence[Window]) -> tuple[list[int], list[Tensor]]:
        # A study predicts one test set many times, so its tokens stay on the device.
        if self._resident[0] != (key := (tuple(windows), self.tokens, self.network.layout)):
            self._resident = key, self._my_rows(range(len(windows)), windows)
        passes = self._resident[1]
        done, total, rows = 0, sum(len(row.ids) for _, row in passes), []
        for _, row in passes:
            rows.append(objective.predict(self.network(row)))
            done += len(row.ids)
            monitor.progress("predicting", done / total)
        return [index for group, _ in passes for index in group], rows

    def _train(self, objective: Objective, windows: Sequence[Window], seed: int) -> None:
        trained = nn.ModuleList([self.network, objective]).train()
        parameters = [parameter for parameter in trained.parameters() if parameter.requires_grad]
        optimizer = torch.optim.AdamW(parameters, self.recipe.learning_rate, weight_decay=0.0, fused=True)
        scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == "fp16")
        steps = optimizer_steps(len(windows), self.recipe.batch_size, self.recipe.epochs, seed)
        done, total = 0, sum(map(len, steps))
        losses = torch.zeros((), device=self.device)
        scaler.scale(losses)  # Starts the scaler, even in a process that gets no window of the first step.

        @self._passes()
        def backward(step: Sequence[int]) -> None:
            optimizer.zero_grad()
            passed = done
            for group, row in self._my_rows(step, windows):
                loss = objective.loss(self.network(row)).sum() / len(step)
                with torch.autocast(self.device.type, enabled=False):
                    self.accelerator.backward(scaler.scale(loss))
                losses.add_(loss.detach())
                passed += len(group) * self.processes
                monitor.progress("training", min(passed / total, 1.0))

        monitor.progress("training", 0.0)
        for number, step in enumerate(steps):
            self._in_memory(partial(backward, step))
            done += len(step)
            for parameter in parameters:
                if parameter.grad is not None and parameter.grad.is_sparse:
                    parameter.grad = parameter.grad.to_dense()
            if self.processes > 1:
                self._add_up_gradients(parameters)
            scaler.unscale_(optimizer)
            self.accelerator.clip_grad_norm_(parameters, MAX_GRADIENT_NORM)
            optimizer.param_groups[0]["lr"] = self.recipe.learning_rate * (1 - number / len(steps))
            scaler.step(optimizer)
            scaler.update()
            due = number % _STEPS_BETWEEN_CHECKS == 0 or number == len(steps) - 1
            if due and not (self.accelerator.reduce(losses, "sum") if self.processes > 1 else losses).isfinite():
                raise SubbenchError("The loss became NaN or infinite. Lower --learning-rate, or use --precision fp32.")
        optimizer.zero_grad()

    def _in_memory(self, work: Callable[[], T]) -> T:
        """Do `work`, again with passes of half the size for as long as the device's memory runs out."""
        while True:
            try:
                return work()
            except torch.OutOfMemoryError as error:
                if self.tokens <= 1:
                    raise SubbenchError(
                        "The device's memory can't hold even one window. Use fewer --workers, a lower --max-length "
                        "or a smaller model."
                    ) from error
                self.tokens = self.tokens // 2 if self.tokens > self.recipe.max_length else 1

    def _my_rows(self, chosen: Sequence[int], windows: Sequence[Window]) -> list[tuple[list[int], Row]]:
        mine = chosen[self.rank :: self.processes]
        groups = micro_batches(mine, {index: len(windows[index]) for index in mine}, self.tokens, self.network.layout)
        return [(group, Row.of([windows[index] for index in group], self.device)) for group in groups]

    @contextmanager
    def _passes(self) -> Iterator[None]:
        """Around all the passes between two changes of the weights, which are then converted only once."""
        tuned = cpu.tuned(self.network.model.base_model, DTYPES[self.precision], self.tokens)
        with self._autocast(), tuned if self.device.type == "cpu" else nullcontext():
            yield

    def _add_up_gradients(self, parameters: Sequence[nn.Parameter]) -> None:
        for parameter in parameters:
            mine = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            parameter.grad = self.accelerator.reduce(mine, "sum")

    def _autocast(self) -> torch.autocast:
        if self.precision == "fp32":
            return torch.autocast(self.device.type, enabled=False)
        return torch.autocast(self.device.type, DTYPES[self.precision])
