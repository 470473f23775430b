"""Reading examples from files and from the hub, and checking them."""
