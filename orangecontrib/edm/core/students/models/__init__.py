"""Student models, which all keep to one interface."""
