"""Tasks, action logs and inferred beliefs, as Orange tables."""
