"""The built-in executor, which trains cells on this machine."""
