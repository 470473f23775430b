"""Benchmarks of subbench itself. They are no part of the package."""
