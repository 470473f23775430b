"""Reads examples from files and from the hub, and checks them."""
