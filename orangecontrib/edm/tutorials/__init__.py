"""Example workflows, listed in the canvas under Help."""
