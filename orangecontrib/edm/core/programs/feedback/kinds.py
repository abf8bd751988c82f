"""Kinds of mistake, which mean the same in every exercise and language."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    SYNTAX = "Syntax"
    NAMES = "Names and variables"
    CONDITIONS = "Conditions"
    OFF_BY_ONE = "Off by one"
    CALCULATION = "Calculation"
    TYPES = "Types of number"
    FLOW = "Loops and branches"
    RESULTS = "Returning a result"
    CALLS = "Calls"
    LISTS = "Lists"
    INPUT = "Reading input"
    FORMAT = "Output format"
    OUTPUT = "Extra or missing output"
    OTHER = "Other"


class Explanation(NamedTuple):
    """A mistake in words."""

    #: Like mistakes share it, in any class and year. Teachers' hints are kept under it.
    key: str
    kind: Kind
    #: For the teacher, who may see the fix, and for the student, in the student's own names.
    title: str
    sentence: str
