"""What each student knows now, from their own answers, and what to do about it."""
