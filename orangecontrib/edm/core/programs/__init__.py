"""Reading programs, mining their patterns and showing patterns as code."""
