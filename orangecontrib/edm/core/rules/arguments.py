"""The text of a teacher's arguments: groups of reasons in braces, as in ``{a, b}, {c}``."""

from orangecontrib.edm.core.errors import InputError

MAX_ARGUMENTS = 10  # on one example
_FORM = "Write reasons in braces, as in {P5, not P35}, {P7}."


def split_arguments(text: str) -> list[list[str]]:
    """Each argument's reasons. Commas within brackets belong to a reason, which may be code."""
    arguments = []
    for group in _split(text):
        if group.startswith(("~", "!")):
            raise InputError("arguments against a class are not supported. Give reasons for it.")
        if group[0] + group[-1] != "{}" or not (reasons := _split(group[1:-1])):
            raise InputError(f"'{group[:60]}' is not an argument. {_FORM}")
        arguments.append(reasons)
    if len(arguments) > MAX_ARGUMENTS:
        raise InputError(f"there are over {MAX_ARGUMENTS} arguments. Keep the best of them.")
    return arguments


def _split(text: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for place, letter in enumerate(text):
        depth += (letter in "([{") - (letter in ")]}")
        if depth < 0:
            break
        if letter == "," and not depth:
            parts.append(text[start:place])
            start = place + 1
    if depth:
        raise InputError(f"the brackets in '{text[:60]}' do not match. {_FORM}")
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]
