"""Builds what each command says, as tables and sentences."""
