"""A stock Hugging Face model, run on many windows at once with the results of one at a time."""

import inspect
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from subbench.core.errors import SubbenchError, cause_of
from subbench.training.kernels.attention import ATTENTION, Attend, attend_one_by_one, attend_together
from subbench.training.kernels.dropout import use_fast_dropout
from subbench.training.loading import quietly
from subbench.training.packing import Packing, Row
from subbench.training.windows import Window

Layout = Literal["packed", "padded", "single"]


@dataclass(frozen=True)
class Batch:
    """What an objective gets. Tensors are flat, with no padding, whatever layout the model ran in."""

    windows: Sequence[Window]
    """Each holds its example."""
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
        """For the packed layout. None takes the route that works on every device of its kind."""
        self._first_position = 0
        self._pad_id = getattr(model.config, "pad_token_id", None) or 0
        self._token_types = token_types and "token_type_ids" in inspect.signature(model.forward).parameters
        self._stock_attention = model.config._attn_implementation
        self._pretrained = {name: value.to("cpu", copy=True) for name, value in model.state_dict().items()}
        encoder = set(model.base_model.modules())
        head = {
            name: module
            for name, module in model.named_modules()
            if isinstance(module, nn.Linear) and module not in encoder
        }
        self._lacking = [layer for name, layer in head.items() if f"{name}.weight" in new]
        self._head = [layer for layer in head.values() if layer.out_features == 2 or layer in self._lacking]
        use_fast_dropout(model)

    def reset(self, new_head: bool = True) -> None:
        """Go back to the pretrained weights, with a head drawn from torch's generator.

        Without `new_head`, only the layers that the checkpoint lacked are drawn.
        """
        self.model.load_state_dict(self._pretrained)
        spread = getattr(self.model.config, "initializer_range", 0.02)
        with torch.no_grad():
            for layer in self._head if new_head else self._lacking:
                layer.weight.copy_(torch.randn(layer.weight.shape) * spread)
                if layer.bias is not None:
                    layer.bias.zero_()

    def forward(self, windows: Sequence[Window] | Row) -> Batch:
        row = windows if isinstance(windows, Row) else Row.of(windows, self.model.device)
        if self.layout == "single" and len(row.windows) > 1:
            alone = [self.encode(Row.of([window], self.model.device)) for window in row.windows]
            hidden, logits = map(torch.cat, zip(*alone, strict=True))
        else:
            hidden, logits = self.encode(row)
        return Batch(row.windows, row.packing, hidden.float(), logits.float())

    @torch.no_grad()
    def choose_layout(self, windows: Sequence[Window]) -> None:
        """Take the fastest layout that reproduces the stock model on `windows`, which differ in length.

        Architectures mix tokens in ways that no attribute reveals, so this is found by trying.
        """
        self.eval()
        self._use("single")
        try:
            stock = self(windows)
        except Exception as error:
            raise SubbenchError(
                f"It fails on windows of up to {max(map(len, windows))} tokens ({cause_of(error)}). "
                "Lower --max-length, or check that its tokenizer is its own."
            ) from error
        candidates: list[tuple[Layout, int]] = [("packed", 0), ("packed", self._pad_id + 1), ("padded", 0)]
        for layout, first_position in candidates:
            try:
                self._use(layout, first_position)
                batch = self(windows)
            except Exception:  # A model that can't take this layout may fail in any way.
                continue
            # The logits count too, since a head can mix tokens.
            if _same(batch.hidden, stock.hidden) and _same(batch.logits, stock.logits):
                return
        self._use("single")

    def _use(self, layout: Layout, first_position: int = 0) -> None:
        self.layout, self._first_position = layout, first_position
        with quietly():
            self.model.set_attn_implementation(ATTENTION if layout == "packed" else self._stock_attention)
        if layout == "packed" and self.model.config._attn_implementation != ATTENTION:
            raise NotImplementedError("this architecture has attention of its own")

    def encode(self, row: Row) -> tuple[Tensor, Tensor]:
        """A `Batch`'s hidden states and logits."""
        ids, types, packing = row.ids, row.types, row.packing
        inputs: dict[str, Any]
        if self.layout == "packed":
            positions = packing.positions + self._first_position
            attend = self.attend or (attend_one_by_one if packing.device.type == "cpu" else attend_together)
            inputs = {"input_ids": ids[None], "position_ids": positions[None], "packing": packing, "attend": attend}
        else:
            inputs = {"input_ids": packing.pad(ids, self._pad_id), "attention_mask": packing.mask.long()}
        if self._token_types:
            inputs["token_type_ids"] = types[None] if self.layout == "packed" else packing.pad(types)
        seen: list[Tensor] = []
        with self.model.base_model.register_forward_hook(lambda _module, _inputs, output: seen.append(output[0])):
            output = self.model(**inputs)
        logits = torch.stack([output.start_logits, output.end_logits], dim=-1)
        if self.layout == "packed":
            return seen[0].squeeze(0), logits.squeeze(0)
        return packing.flatten(seen[0]), packing.flatten(logits)


def _same(found: Tensor, expected: Tensor) -> bool:
    """Equal to within fp32's rounding."""
    return found.shape == expected.shape and bool((found - expected).abs().max() <= 1e-4 * expected.abs().max())
