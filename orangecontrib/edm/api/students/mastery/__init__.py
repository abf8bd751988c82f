"""What each student knows now: as tables, as a figure, and as a page to print."""
