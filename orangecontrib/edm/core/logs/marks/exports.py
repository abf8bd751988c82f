"""Recognising a platform's export, and doing to its marks what its `Platform` says."""

import re
from collections.abc import Callable, Iterator
from html import unescape
from unicodedata import normalize

import numpy as np

from orangecontrib.edm.core.logs.marks.platforms import OWN_TABLE, PLATFORMS, Platform
from orangecontrib.edm.core.tables.cells import Cells, as_numbers
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import Groups, joined, recoded
from orangecontrib.edm.core.tables.headings import distinct

LONGEST_NAME = 80
_LONGEST_HEADING = 2000

# From a heading such as "Manual Score" to that column's cell for each answer, if there is one.
Beside = Callable[[str], Coded | None]


def recognise(sample: Cells) -> Platform:
    headings = _plain_headings(sample)

    def has(pattern: str) -> bool:
        return any(map(re.compile(pattern, re.I).fullmatch, headings))

    for platform in PLATFORMS:
        is_signed = all(map(has, platform.signs)) and not (platform.unless and has(platform.unless))
        if is_signed and next(mark_columns(platform, sample), None):
            return platform
    return OWN_TABLE


def mark_columns(platform: Platform, cells: Cells) -> Iterator[tuple[int, dict[str, str]]]:
    """Each column of marks, with the groups that the platform's patterns find for it."""
    headings = _plain_headings(cells) if platform.marks else []
    own, previous = (re.compile(p or ".*", re.I) for p in (platform.marks, platform.before))
    known = {*map(str.casefold, headings)}
    # In a form, the column headed by a question's own words holds what was answered.
    asked = {m["item"] for m in map(own.fullmatch, headings) if m and platform.asks_name}
    for column, (before, heading) in enumerate(zip(["", *headings], headings, strict=False)):
        if heading in asked:
            continue
        if not ((match := own.fullmatch(heading)) and (other := previous.fullmatch(before))):
            continue
        groups = other.groupdict("") | match.groupdict("")
        if platform.partner and platform.partner.format_map(groups).casefold() not in known:
            continue
        if not platform.cells or re.fullmatch(
            platform.cells, next(filter(None, cells.text(column).names), "")
        ):
            yield column, groups


def final_marks(platform: Platform, marks: Coded, beside: Beside) -> Coded:
    """The marks that count, with a blank where there is no answer."""
    if (override := beside(platform.override)) is not None:
        marks = joined([override, marks], lambda texts: texts[0] or texts[1])
    for pattern, replacement in platform.rewrite:
        marks = recoded(marks.codes, (re.sub(pattern, replacement, t[:200]) for t in marks.names))
    if counts := [*filter(None, map(beside, platform.counts))]:
        zeros = [(as_numbers(each.names) == 0)[each.codes] for each in (marks, *counts)]
        codes = np.where(np.all(zeros, axis=0), len(marks.names), marks.codes)
        marks = recoded(codes, [*marks.names, ""])
    return marks


def named_by_wording(numbers: Coded, wordings: Coded | None, sittings: np.ndarray) -> Coded:
    """Questions by their text, since a shuffled quiz gives each student other numbers for them.

    Questions that share a text keep their numbers too. Where nearly every student has a text of
    their own, as with random numbers in it, the number alone names the question.
    """
    if wordings is None or len(wordings.names) > max(len(numbers.names), len(wordings) / 2):
        return numbers
    in_sitting = Groups.by(sittings, wordings.codes)
    is_shared = wordings.names == ""
    is_shared[wordings.codes[in_sitting.first[in_sitting.varies(numbers.codes)]]] = True
    needed = np.where(is_shared[wordings.codes], numbers.codes, len(numbers.names))
    parts = [recoded(needed, [*numbers.names, ""]), wordings]
    items = joined(parts, lambda texts: ": ".join(filter(None, texts)))
    return recoded(items.codes, distinct(map(short_name, items.names)))


def short_name(wording: str) -> str:
    text = re.sub(r"</?(?:p|br|div|span|b|i|u|em|strong)\b[^<>]*>", " ", wording[:_LONGEST_HEADING])
    text = " ".join(unescape(text).split())
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1].rstrip() + "…"


def _plain_headings(cells: Cells) -> list[str]:
    """On one line, and without the middle of a very long one, which would slow the patterns."""
    lines = (" ".join(normalize("NFKC", heading).split()) for heading in cells.headings)
    half = _LONGEST_HEADING // 2
    return [line if len(line) < 2 * half else line[:half] + line[-half:] for line in lines]
