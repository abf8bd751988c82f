"""People and simulated students playing a task."""
