"""The built-in axes."""
