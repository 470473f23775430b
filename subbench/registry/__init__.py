"""Finds plugins and their components, and knows their code."""
