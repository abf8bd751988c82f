"""Numbers in sentences."""


def counted(number: float, one: str, several: str = "") -> str:
    """Such as "1 skill" or "1,200 skills". Give `several` where it is not `one` with an s."""
    return f"{number:,.0f} {one if number == 1 else several or one + 's'}"
