"""Says where the trainer's time goes on a CPU, by torch's profiler."""

import time
from collections.abc import Callable

_OPERATIONS_BY_KIND = {
    "large products": ["_linear_pointwise", "mm", "addmm"],
    "attention's products": ["bmm"],
    "softmax and sums": ["exp2_", "sum", "div_", "aminmax", "amax", "sub_", "_softmax_backward_data"],
    "dropout": ["_Dropout", "_DropoutBackward", "_Attention", "index_fill_"],  # `_Attention` itself draws the places.
    "GELU and LayerNorm": ["gelu", "gelu_backward", "native_layer_norm", "native_layer_norm_backward"],
    "adds, scales and copies": ["add", "add_", "mul", "mul_", "div", "copy_", "fill_", "cat", "index_select"],
    "AdamW and laying out weights": ["_fused_adamw_", "linalg_vector_norm", "_reorder_linear_weight"],
}


def measure_time_shares(work: Callable[[], object]) -> dict[str, float]:
    """Do `work`, and return the share of its time that each kind of operation took."""
    from torch.profiler import ProfilerActivity, profile

    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        start = time.perf_counter()
        work()
        microseconds = 1e6 * (time.perf_counter() - start)
    by_operation = {event.key.rpartition("::")[2]: event.self_cpu_time_total for event in profiler.key_averages()}
    shares = {
        kind: sum(by_operation.get(operation, 0) for operation in operations) / microseconds
        for kind, operations in _OPERATIONS_BY_KIND.items()
    }
    return {**shares, "Python and the rest": 1 - sum(shares.values())}
