"""The interface between the training loop and what it trains for."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from subbench.training.network import Batch


class Objective(nn.Module, ABC):
    """What the encoder is trained for. Parameters of its own are trained along with the encoder's."""

    @abstractmethod
    def loss(self, batch: Batch) -> Tensor:
        """Return one loss for each window, in the shape [windows]. A step minimises their mean."""

    @abstractmethod
    def predict(self, batch: Batch) -> Tensor:
        """Return one prediction for each window, in the shape [windows, ...]. The rest of the shape must not vary."""
