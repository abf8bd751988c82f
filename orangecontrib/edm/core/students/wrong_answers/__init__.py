"""Which wrong answers were given, and what they show."""
