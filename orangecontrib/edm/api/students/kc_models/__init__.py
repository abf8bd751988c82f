"""Editing, searching for and writing KC models, on step tables."""
