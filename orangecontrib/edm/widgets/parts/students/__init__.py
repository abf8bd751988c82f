"""Pieces of the student model widgets."""
