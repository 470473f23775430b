"""Pure functions of stored scores."""
