"""Draws line charts, heat maps and tables with matplotlib."""
