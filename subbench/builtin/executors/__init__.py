"""The built-in executor."""
