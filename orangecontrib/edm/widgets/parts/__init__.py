"""Pieces that several widgets share."""
