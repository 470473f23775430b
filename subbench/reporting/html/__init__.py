"""The page that `subbench report` writes."""
