"""ABCN2e: rules that are accurate, short and unlikely to be chance."""
