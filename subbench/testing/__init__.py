"""Gives plugin authors' tests the checks of `subbench plugin check`, and the data that they run on."""

from subbench.testing.checks import Outcome, check, check_plugin
from subbench.testing.fixtures import examples, odd_examples, tiny_checkpoint

__all__ = ["Outcome", "check", "check_plugin", "examples", "odd_examples", "tiny_checkpoint"]
