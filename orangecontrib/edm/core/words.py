"""Numbers in sentences and in names."""

import re


def counted(number: float, one: str, several: str = "") -> str:
    """Such as "1 skill" or "1,200 skills". Give `several` where it is not `one` with an s."""
    return f"{number:,.0f} {one if number == 1 else several or one + 's'}"


def natural_key(name: str) -> list[int | str]:
    """A key for sorting that puts "Quiz 2" before "quiz 10"."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
