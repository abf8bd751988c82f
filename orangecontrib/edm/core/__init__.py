"""The methods, in plain Python on NumPy, SciPy and pandas."""
