"""Pieces of the widgets that edit and search for KC models."""
