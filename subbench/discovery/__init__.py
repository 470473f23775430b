"""Finds the slices of a test on which a system is weak. It searches half of the documents and confirms on the rest."""
