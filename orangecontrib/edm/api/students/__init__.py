"""Student models on step tables."""
