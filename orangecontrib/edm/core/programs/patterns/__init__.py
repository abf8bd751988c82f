"""Mining the patterns of programs, and finding them in others."""
