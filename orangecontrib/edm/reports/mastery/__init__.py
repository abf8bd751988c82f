"""Mastery as people read it: sentences, a figure, and a page for each student."""
