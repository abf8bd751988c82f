"""Tasks and logs of actions, as they are read and written."""
