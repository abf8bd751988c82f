"""Tutor logs as Orange tables."""
