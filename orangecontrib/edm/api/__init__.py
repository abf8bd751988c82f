"""Orange tables, learners and models over the core."""
