"""The verbs, one a file. The command line is a thin layer over them."""
