"""Matplotlib figures from arrays and tables. None needs a display."""
