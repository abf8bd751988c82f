"""Checking the numbers that a script passes in."""

import math
from numbers import Real
from typing import Any

from orangecontrib.edm.core.errors import InputError


def checked(name: str, value: Any, low: float, high: float = math.inf, whole: bool = False) -> Any:
    """The value as an int if it must be `whole`, and otherwise as a float."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not low <= number <= high or (whole and not number.is_integer()):
        kind = "a whole number" if whole else "a number"
        span = f"from {low} to {high}" if high < math.inf else f"of {low} or more"
        raise InputError(f"'{name}' must be {kind} {span}, not {value!r}.")
    return int(value) if whole else number
