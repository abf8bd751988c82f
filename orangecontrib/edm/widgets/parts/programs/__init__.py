"""Pieces of the widgets for student programs."""
