"""A file as columns of text; coded columns and groups of rows."""
