class InputError(ValueError):
    """Input that cannot be used. The text says where, why and what to do, in plain words."""
