"""Turns records into examples."""
