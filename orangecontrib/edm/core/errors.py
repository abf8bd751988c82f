"""The one error that users are meant to see."""


class InputError(ValueError):
    """Input that cannot be used. The text says where, why and what to do, in plain words.

    Examples
    --------
    >>> try:
    ...     read_step_log("no such file.csv")
    ... except InputError as error:
    ...     print("no such file.csv" in str(error))
    True
    """
