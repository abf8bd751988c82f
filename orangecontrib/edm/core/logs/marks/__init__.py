"""People's own logs, gradebooks and the exports of school platforms."""
