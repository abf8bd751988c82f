"""Inferring what students believe about a task from the actions they choose in it."""
