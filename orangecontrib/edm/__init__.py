"""Show what students know, from what they did."""
