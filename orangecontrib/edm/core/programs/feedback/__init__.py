"""What to tell a student about a program."""
