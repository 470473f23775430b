"""Writes tables and sentences as text, in each output format."""
