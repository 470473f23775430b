"""A component's part of a cell's key."""
