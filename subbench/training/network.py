"""Runs a stock Hugging Face model on many windows at once, with the results of one window at a time."""

import inspect
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from subbench.core.errors import SubbenchError, cause_of
from subbench.training.loading import quietly
from subbench.training.packing import Packing, Row
from subbench.training.speedups.attention import PACKED_ATTENTION, Attend, attend_together
from subbench.training.speedups.cpu_attention import attend_one_by_one
from subbench.training.speedups.dropout import use_fast_dropout
from subbench.training.windows import Window

Layout = Literal["packed", "padded", "single"]
"""How windows reach the model: end to end in one row, as a padded batch, or one at a time. The first is fastest."""


@dataclass(frozen=True)
class Batch:
    """What an objective gets. Tensors are flat, with no padding, whatever layout the model ran in."""

    windows: Sequence[Window]
    """Each window holds its example."""
    packing: Packing
    """Window `i` is the rows `packing.bounds[i]` to `packing.bounds[i + 1]`."""
    hidden: Tensor
    """[tokens, hidden size], in fp32: the encoder's last layer."""
    logits: Tensor
    """[tokens, 2], in fp32: start and end logits from the model's own span head."""


class Network(nn.Module):
    """Holds a `...ForQuestionAnswering` model and a copy of its weights to go back to.

    `new` names the parameters that the checkpoint lacked. For another kind of model, override `encode`.
    """

    def __init__(self, model: Any, new: Collection[str] = (), token_types: bool = True) -> None:
        super().__init__()
        self.model = model
        self.layout: Layout = "single"
        self.attend: Attend | None = None
        """The attention of the packed layout. None takes the one that works on every device of its kind."""
        self._first_position = 0
        self._pad_id = getattr(model.config, "pad_token_id", None) or 0
        self._takes_token_types = token_types and "token_type_ids" in inspect.signature(model.forward).parameters
        self._stock_attention = model.config._attn_implementation
        self._pretrained_weights = {name: value.to("cpu", copy=True) for name, value in model.state_dict().items()}
        outer_layers = _linear_layers_outside_encoder(model)
        self._new_layers = [layer for name, layer in outer_layers.items() if f"{name}.weight" in new]
        self._head_layers = [
            layer for layer in outer_layers.values() if layer.out_features == 2 or layer in self._new_layers
        ]
        use_fast_dropout(model)

    def reset(self, new_head: bool = True) -> None:
        """Go back to the pretrained weights, with a head drawn from torch's generator.

        Without `new_head`, only the layers that the checkpoint lacked are drawn.
        """
        self.model.load_state_dict(self._pretrained_weights)
        standard_deviation = getattr(self.model.config, "initializer_range", 0.02)
        layers = self._head_layers if new_head else self._new_layers
        with torch.no_grad():
            for layer in layers:
                layer.weight.copy_(torch.randn(layer.weight.shape) * standard_deviation)
                if layer.bias is not None:
                    layer.bias.zero_()

    def move_to(self, device: torch.device) -> None:
        """Move the model and its pretrained weights, so that `reset` copies nothing between devices."""
        self.to(device)
        self._pretrained_weights = {name: value.to(device) for name, value in self._pretrained_weights.items()}

    def forward(self, windows: Sequence[Window] | Row) -> Batch:
        row = windows if isinstance(windows, Row) else Row.of(windows, self.model.device)
        if self.layout == "single" and len(row.windows) > 1:
            hidden, logits = self._encode_one_by_one(row.windows)
        else:
            hidden, logits = self.encode(row)
        return Batch(row.windows, row.packing, hidden.float(), logits.float())

    def encode(self, row: Row) -> tuple[Tensor, Tensor]:
        """Run the model, and return the hidden states and the logits of a `Batch`."""
        if self.layout == "packed":
            hidden, logits = self._run_model(self._packed_inputs(row))
            return hidden.squeeze(0), logits.squeeze(0)
        hidden, logits = self._run_model(self._padded_inputs(row))
        return row.packing.flatten(hidden), row.packing.flatten(logits)

    @torch.no_grad()
    def choose_layout(self, windows: Sequence[Window]) -> None:
        """Take the fastest layout that reproduces the stock model on `windows`, which differ in length.

        Architectures mix tokens in ways that no attribute reveals, so this is found by trying.
        """
        self.eval()
        self._use_layout("single")
        try:
            expected = self(windows)
        except Exception as error:
            raise SubbenchError(
                f"It fails on windows of up to {max(map(len, windows))} tokens ({cause_of(error)}). "
                "Lower --max-length, or check that its tokenizer is its own."
            ) from error
        # RoBERTa numbers its positions from just after the padding's id.
        candidates: list[tuple[Layout, int]] = [("packed", 0), ("packed", self._pad_id + 1), ("padded", 0)]
        for layout, first_position in candidates:
            try:
                self._use_layout(layout, first_position)
                batch = self(windows)
            except Exception:  # A model that can't take this layout may fail in any way.
                continue
            # The logits count too, since a head can mix tokens.
            if _nearly_equal(batch.hidden, expected.hidden) and _nearly_equal(batch.logits, expected.logits):
                return
        self._use_layout("single")

    def _use_layout(self, layout: Layout, first_position: int = 0) -> None:
        self.layout = layout
        self._first_position = first_position
        with quietly():
            self.model.set_attn_implementation(PACKED_ATTENTION if layout == "packed" else self._stock_attention)
        if layout == "packed" and self.model.config._attn_implementation != PACKED_ATTENTION:
            raise NotImplementedError("this architecture has attention of its own")

    def _encode_one_by_one(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        outputs = [self.encode(Row.of([window], self.model.device)) for window in windows]
        return torch.cat([hidden for hidden, _ in outputs]), torch.cat([logits for _, logits in outputs])

    def _packed_inputs(self, row: Row) -> dict[str, Any]:
        """Return a batch of one row. The model passes `packing` and `attend` on to our attention."""
        usual_attention = attend_one_by_one if row.packing.device.type == "cpu" else attend_together
        positions = row.packing.positions + self._first_position
        inputs = {
            "input_ids": row.ids[None],
            "position_ids": positions[None],
            "packing": row.packing,
            "attend": self.attend or usual_attention,
        }
        if self._takes_token_types:
            inputs["token_type_ids"] = row.types[None]
        return inputs

    def _padded_inputs(self, row: Row) -> dict[str, Any]:
        inputs = {"input_ids": row.packing.pad(row.ids, self._pad_id), "attention_mask": row.packing.mask.long()}
        if self._takes_token_types:
            inputs["token_type_ids"] = row.packing.pad(row.types)
        return inputs

    def _run_model(self, inputs: dict[str, Any]) -> tuple[Tensor, Tensor]:
        """Return the encoder's last layer, which the model's own output lacks, and the start and end logits."""
        last_layers: list[Tensor] = []

        def keep_last_layer(_encoder: nn.Module, _inputs: object, encoder_output: Any) -> None:
            last_layers.append(encoder_output[0])

        with self.model.base_model.register_forward_hook(keep_last_layer):
            output = self.model(**inputs)
        return last_layers[0], torch.stack([output.start_logits, output.end_logits], dim=-1)


def _linear_layers_outside_encoder(model: Any) -> dict[str, nn.Linear]:
    encoder_modules = set(model.base_model.modules())
    return {
        name: module
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and module not in encoder_modules
    }


def _nearly_equal(actual: Tensor, expected: Tensor) -> bool:
    """Return whether two tensors are equal to within fp32's rounding."""
    if actual.shape != expected.shape:
        return False
    return bool((actual - expected).abs().max() <= 1e-4 * expected.abs().max())
