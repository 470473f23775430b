"""The vocabulary that every other part shares. Imports nothing heavy."""
