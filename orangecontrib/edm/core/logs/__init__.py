"""Reading logs of answers. Every reader gives steps."""
