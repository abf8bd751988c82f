"""The tasks that come with the add-on."""
