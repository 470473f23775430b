"""Builds the page that `subbench report` writes."""
