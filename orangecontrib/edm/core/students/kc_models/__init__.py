"""Changing a KC model, by hand or by search, and judging the change."""
