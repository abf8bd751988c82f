"""Python, through the standard library's `ast`."""
