"""Charts and heat maps."""
