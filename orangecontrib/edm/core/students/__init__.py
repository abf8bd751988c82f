"""What students know, from their answers."""
