"""Plugins that are a single file, given with `--plugin`."""
