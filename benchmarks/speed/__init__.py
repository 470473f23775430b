"""The speed benchmark. `docs/speed.md` has its method and its results."""
