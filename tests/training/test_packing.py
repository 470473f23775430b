"""A flat row of tokens and a padded batch convert into each other."""

import torch

from subbench.training import Packing


def test_padding_and_flattening_undo_each_other():
    packing = Packing([2, 3, 1], torch.device("cpu"))
    padded = packing.pad(torch.arange(6), -1)
    assert padded.tolist() == [[0, 1, -1], [2, 3, 4], [5, -1, -1]]
    assert packing.flatten(padded).tolist() == [0, 1, 2, 3, 4, 5]
    assert packing.positions.tolist() == [0, 1, 0, 1, 2, 0]
    assert packing.bounds == [0, 2, 5, 6]
