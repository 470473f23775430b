"""From settings to a plan, from a plan to cells, from cells to a store."""
