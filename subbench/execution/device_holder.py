"""Knows which model has left its weights on this process's device, so that the next one can have the memory."""

from collections.abc import Callable
from weakref import WeakMethod

# The reference is weak, so that a model which is dropped frees its memory at once.
_leave_device: WeakMethod[Callable[[], None]] | None = None


def hold_device(leave_device: Callable[[], None]) -> None:
    """Take the device from any other model. `leave_device` is the method that will give it up again."""
    global _leave_device
    if _leave_device is not None and _leave_device() != leave_device:
        free_device()
    _leave_device = WeakMethod(leave_device)


def free_device() -> None:
    """Make the model that holds the device, if one does, leave it."""
    global _leave_device
    leave_device = _leave_device() if _leave_device else None
    _leave_device = None
    if leave_device:
        leave_device()
