"""From the actions that students chose to what they believe."""
