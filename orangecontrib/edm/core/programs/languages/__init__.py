"""The programming languages, which all keep to one interface."""
