"""The vocabulary that every other part shares. It imports nothing heavy, and nothing else of subbench."""
