"""The training loop, which every model that is fine-tuned shares."""

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, Self, TypeVar

import torch
import transformers
from accelerate.utils import gather_object
from torch import Tensor, nn

from subbench.core import monitor
from subbench.core.errors import SubbenchError, cause_of
from subbench.core.recipe import Recipe
from subbench.execution.device_holder import hold_device
from subbench.training.batches import draw_optimizer_steps, split_into_passes
from subbench.training.gpu_check import check_gpus_are_usable
from subbench.training.hardware import (
    DTYPES,
    actual_precision,
    choose_tokens_per_pass,
    device_name,
    plain_accelerator,
    process_count,
    process_rank,
)
from subbench.training.network import Network
from subbench.training.objective_interface import Objective
from subbench.training.packing import Row
from subbench.training.speedups import cpu, gpu, heap
from subbench.training.windows import Window

MAX_GRADIENT_NORM = 1.0
_STEPS_BETWEEN_LOSS_CHECKS = 20  # Reading the loss makes the host wait for a GPU.
_FEWEST_PARAMETERS_TO_COMPILE = 20_000_000  # A smaller model's study can end before its compiler has.

AnyObjective = TypeVar("AnyObjective", bound=Objective)
T = TypeVar("T")


@dataclass(frozen=True)
class _Pass:
    """The input of one forward pass. `indices` are the places of its windows among all the windows."""

    indices: list[int]
    row: Row


@dataclass(frozen=True)
class _Predictions:
    """The objective's predictions for the windows at `indices`."""

    indices: list[int]
    values: Tensor

    @classmethod
    def join_on_cpu(cls, parts: Sequence[Self]) -> Self:
        indices = list(chain.from_iterable(part.indices for part in parts))
        return cls(indices, torch.cat([part.values for part in parts]).cpu())


@dataclass
class _TrainingState:
    """What the steps of one call of `fit` share."""

    objective: Objective
    windows: Sequence[Window]
    parameters: list[nn.Parameter]
    optimizer: torch.optim.Optimizer
    scaler: torch.amp.GradScaler
    loss_sum: Tensor
    """It stays on the device, and is only read to see whether it is finite."""
    windows_in_all_steps: int
    windows_done: int = 0
    dense_gradients: dict[nn.Parameter, Tensor] = field(default_factory=dict)
    """Each step's sparse gradients are written into these. New ones would cost a page fault for every 4 kB."""


class Trainer:
    """Fine-tunes a network again and again, each time from its pretrained weights.

    It uses AdamW with no weight decay, a rate that falls linearly with no warm-up, and gradients clipped at 1.
    Under `torchrun`, processes share each step's windows and all end with the same weights and predictions.
    It refuses a machine whose GPU torch can't use, unless the job `is_brief` even on a CPU.
    """

    def __init__(self, network: Network, recipe: Recipe, *, is_brief: bool = False) -> None:
        if not is_brief:
            check_gpus_are_usable()
        self.accelerator = plain_accelerator()
        self.device: torch.device = self.accelerator.device
        self.network = network
        self.recipe = recipe
        self.precision = actual_precision(recipe.precision, self.device)
        self.tokens = choose_tokens_per_pass(self.device, network.model.config)
        """About how many tokens one forward pass has. It falls if the device's memory runs out."""
        self.compiled = False
        self.fallbacks: dict[str, str] = {}
        """For each faster way that was tried and left out, the reason."""
        self._windows_to_compile_on: Sequence[Window] = ()
        self._test_passes: list[_Pass] = []
        self._test_passes_key: object = None
        weakref.finalize(self, heap.release_freed_memory)

    @property
    def rank(self) -> int:
        """This process's number among those that share the work."""
        return process_rank(self.accelerator)

    @property
    def processes(self) -> int:
        """How many processes share the work."""
        return process_count(self.accelerator)

    def facts(self) -> dict[str, Any]:
        """Return what a cell should record of how it was trained."""
        return {
            "device": device_name(self.device),
            "threads": torch.get_num_threads(),
            "processes": self.processes,
            "precision": self.precision,
            "layout": self.network.layout,
            "compiled": self.compiled,
            "fallbacks": dict(self.fallbacks),
            "versions": {"torch": str(torch.__version__), "transformers": transformers.__version__},
        }

    @contextmanager
    def on_device(self) -> Iterator[None]:
        """Put the network on the device. It stays there afterwards, until another model needs the device."""
        hold_device(self._leave_device)
        self.network.move_to(self.device)
        try:
            yield
        finally:
            self.network.zero_grad()

    @torch.no_grad()
    def probe(self, windows: Sequence[Window]) -> None:
        """Settle the layout and the precision by trying them on `windows`, which differ in length."""
        self.network.choose_layout(windows)
        if self.precision != "fp32":
            self._try_half_precision(windows[0])
        if self.device.type == "cuda" and self.network.layout == "packed" and self.precision != "fp32":
            self._try_gpu_kernels(windows)

    def fit(self, objective: Callable[[], AnyObjective], windows: Sequence[Window], seed: int) -> AnyObjective:
        """Build an objective, train it and the network on `windows`, and return it.

        The objective is built here so that `seed` decides its parameters too. With no windows nothing is trained, so
        a checkpoint that has a span head keeps it.
        """
        with self._keep_callers_random_state():
            if windows:  # Prediction alone would not repay compiling.
                self._compile_once()
            self._report_kernels()
            torch.manual_seed(seed)
            self.network.reset(new_head=bool(windows))
            new_objective = objective().to(self.device)
            # Each process needs dropout masks of its own.
            dropout_seed = int(torch.randint(2**62, ())) + self.rank
            torch.manual_seed(dropout_seed)
            self._train(new_objective, windows, seed)
        return new_objective

    @torch.no_grad()
    def predict(self, objective: Objective, windows: Sequence[Window]) -> Tensor:
        """Return the objective's prediction for each window, in order, on the CPU."""
        if not windows:
            return torch.empty(0)
        self.network.eval()
        objective.eval()
        monitor.progress("predicting", 0.0)
        with self._fast_arithmetic():
            parts = self._retry_if_out_of_memory(partial(self._predict_passes, objective, windows))
        shares = [_Predictions.join_on_cpu(parts)] if parts else []  # A process may have got no window.
        if self.processes > 1:
            shares = gather_object(shares)
        predictions = _Predictions.join_on_cpu(shares)
        return predictions.values[torch.tensor(predictions.indices).argsort()]

    def _try_half_precision(self, window: Window) -> None:
        try:
            with self._fast_arithmetic():
                self.network([window])
        except RuntimeError as error:  # The first DeBERTa masks with a number that only fp32 can hold.
            if self.recipe.precision != "auto":
                raise SubbenchError(
                    f"It can't run in {self.precision} ({cause_of(error)}). Use --precision fp32."
                ) from error
            self.precision = "fp32"

    def _try_gpu_kernels(self, windows: Sequence[Window]) -> None:
        if reason := gpu.try_unpadded_attention(self.network, windows, self._autocast):
            self.fallbacks["FlashAttention"] = reason
            return
        is_large = self.network.model.num_parameters() >= _FEWEST_PARAMETERS_TO_COMPILE
        if is_large and os.environ.get("TORCH_COMPILE_DISABLE") != "1":
            self._windows_to_compile_on = windows

    def _compile_once(self) -> None:
        if not self._windows_to_compile_on:
            return
        if reason := gpu.try_compiling(self.network, self._windows_to_compile_on, self._autocast):
            self.fallbacks["torch.compile"] = reason
        else:
            self.compiled = True
        self._windows_to_compile_on = ()

    def _report_kernels(self) -> None:
        """Every cell keeps these notes, and a study shows those that are alike once."""
        monitor.record(compiled=self.compiled, fallbacks=dict(self.fallbacks))
        for name, reason in self.fallbacks.items():
            monitor.note(f"It ran without {name}, which is slower ({reason}).")

    def _leave_device(self) -> None:
        self.network.move_to(torch.device("cpu"))
        self._test_passes = []
        self._test_passes_key = None
        if self.device.type == "cuda":
            torch.cuda.empty_cache()  # The next model may be in another process.

    def _train(self, objective: Objective, windows: Sequence[Window], seed: int) -> None:
        modules = nn.ModuleList([self.network, objective]).train()
        parameters = [parameter for parameter in modules.parameters() if parameter.requires_grad]
        steps = draw_optimizer_steps(len(windows), self.recipe.batch_size, self.recipe.epochs, seed)
        state = _TrainingState(
            objective,
            windows,
            parameters,
            optimizer=torch.optim.AdamW(parameters, self.recipe.learning_rate, weight_decay=0.0, fused=True),
            scaler=torch.amp.GradScaler(self.device.type, enabled=self.precision == "fp16"),
            loss_sum=torch.zeros((), device=self.device),
            windows_in_all_steps=sum(len(step) for step in steps),
        )
        state.scaler.scale(state.loss_sum)  # This starts the scaler even in a process that gets no window at first.
        monitor.progress("training", 0.0)
        for number, step in enumerate(steps):
            self._retry_if_out_of_memory(partial(self._compute_gradients, state, step))
            state.windows_done += len(step)
            self._update_weights(state, learning_rate=self.recipe.learning_rate * (1 - number / len(steps)))
            if number % _STEPS_BETWEEN_LOSS_CHECKS == 0 or number == len(steps) - 1:
                self._check_loss(state.loss_sum)
        state.optimizer.zero_grad()

    def _compute_gradients(self, state: _TrainingState, step: Sequence[int]) -> None:
        """Run the forward and backward passes of this process's share of a step."""
        with self._fast_arithmetic():
            state.optimizer.zero_grad()
            windows_done = state.windows_done
            for forward_pass in self._upload_share(step, state.windows):
                loss = state.objective.loss(self.network(forward_pass.row)).sum() / len(step)
                with torch.autocast(self.device.type, enabled=False):
                    self.accelerator.backward(state.scaler.scale(loss))
                state.loss_sum.add_(loss.detach())
                windows_done += len(forward_pass.indices) * self.processes
                monitor.progress("training", min(windows_done / state.windows_in_all_steps, 1.0))

    def _update_weights(self, state: _TrainingState, learning_rate: float) -> None:
        for parameter in state.parameters:
            if parameter.grad is not None and parameter.grad.is_sparse:
                if parameter not in state.dense_gradients:
                    state.dense_gradients[parameter] = torch.empty_like(parameter)
                parameter.grad = state.dense_gradients[parameter].zero_().add_(parameter.grad)
        if self.processes > 1:
            self._sum_gradients_of_processes(state.parameters)
        state.scaler.unscale_(state.optimizer)
        self.accelerator.clip_grad_norm_(state.parameters, MAX_GRADIENT_NORM)
        state.optimizer.param_groups[0]["lr"] = learning_rate
        state.scaler.step(state.optimizer)
        state.scaler.update()

    def _sum_gradients_of_processes(self, parameters: Sequence[nn.Parameter]) -> None:
        for parameter in parameters:
            gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
            parameter.grad = self.accelerator.reduce(gradient, "sum")

    def _check_loss(self, loss_sum: Tensor) -> None:
        if self.processes > 1:
            loss_sum = self.accelerator.reduce(loss_sum, "sum")
        if not loss_sum.isfinite():
            raise SubbenchError("The loss became NaN or infinite. Lower --learning-rate, or use --precision fp32.")

    def _predict_passes(self, objective: Objective, windows: Sequence[Window]) -> list[_Predictions]:
        """Predict this process's share of the windows. The predictions stay on the device."""
        passes = self._upload_test_once(windows)
        total_tokens = sum(len(forward_pass.row.ids) for forward_pass in passes)
        tokens_done = 0
        parts = []
        for forward_pass in passes:
            parts.append(_Predictions(forward_pass.indices, objective.predict(self.network(forward_pass.row))))
            tokens_done += len(forward_pass.row.ids)
            monitor.progress("predicting", tokens_done / total_tokens)
        return parts

    def _upload_test_once(self, windows: Sequence[Window]) -> list[_Pass]:
        """A study predicts one test set many times, so its tokens stay on the device."""
        key = (tuple(windows), self.tokens, self.network.layout)
        if key != self._test_passes_key:
            self._test_passes = self._upload_share(range(len(windows)), windows)
            self._test_passes_key = key
        return self._test_passes

    def _upload_share(self, indices: Sequence[int], windows: Sequence[Window]) -> list[_Pass]:
        """Put this process's share of the windows at `indices` on the device, split into passes."""
        share = indices[self.rank :: self.processes]
        lengths = {index: len(windows[index]) for index in share}
        return [
            _Pass(pass_indices, Row.of([windows[index] for index in pass_indices], self.device))
            for pass_indices in split_into_passes(share, lengths, self.tokens, self.network.layout)
        ]

    def _retry_if_out_of_memory(self, work: Callable[[], T]) -> T:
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
                # The last try has a size of 1, which gives each window a pass of its own.
                self.tokens = self.tokens // 2 if self.tokens > self.recipe.max_length else 1

    def _keep_callers_random_state(self) -> AbstractContextManager[object]:
        if self.device.type == "cpu":
            return torch.random.fork_rng([], device_type="cuda")
        return torch.random.fork_rng([self.device.index or 0], device_type=self.device.type)

    @contextmanager
    def _fast_arithmetic(self) -> Iterator[None]:
        """Use the precision and the device's kernels. The weights are converted once, so must not change inside."""
        with ExitStack() as stack:
            stack.enter_context(self._autocast())
            if self.device.type == "cpu":
                stack.enter_context(cpu.speed_up(self.network.model.base_model, DTYPES[self.precision], self.tokens))
            yield

    def _autocast(self) -> torch.autocast:
        if self.precision == "fp32":
            return torch.autocast(self.device.type, enabled=False)
        return torch.autocast(self.device.type, DTYPES[self.precision])
