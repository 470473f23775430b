"""From settings to a plan. Nothing here writes to the store."""
