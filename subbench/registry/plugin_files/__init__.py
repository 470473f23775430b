"""Loads the plugins that are a single file, given with `--plugin`."""
