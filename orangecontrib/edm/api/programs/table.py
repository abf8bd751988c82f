"""The program table: its columns' names, and how to find them in any table."""

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable

from orangecontrib.edm.api.tables import TableLike, as_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import LANGUAGES, Language, detect_language
from orangecontrib.edm.core.programs.patterns.mining import FOLDS, grouped_folds
from orangecontrib.edm.core.programs.reading.columns import (
    CODE_HEADINGS,
    STUDENT_HEADINGS,
    code_likeness,
    verdict_word,
)
from orangecontrib.edm.core.programs.recorded import RecordedTest, tests_from_text
from orangecontrib.edm.core.tables.header import heading_key
from orangecontrib.edm.core.tables.outcomes import CORRECT, INCORRECT

VERDICT, CODE, PROGRAM, STUDENT, LINES = "Verdict", "Code", "Program", "Student", "Lines"
EXERCISE, ATTEMPT, FILES = "Exercise", "Attempt", "Files"
TESTS = "Tests"
PARSE_ERROR, DUPLICATE_GROUP = "Parse Error", "Duplicate Group"
STUDENT_FOLD, PROGRAM_FOLD = "Student Fold", "Program Fold"
#: The attribute of a pattern's variable that holds the pattern as code.
PATTERN = "Pattern"
#: The attribute of the code's variable that names its language.
LANGUAGE = "Language"


def as_programs(data: TableLike) -> Table:
    """A table as it is. In a frame of programs, the column "Verdict" becomes the target."""
    table = as_table(data)
    if table is data or table.domain.class_vars or find_column(table, *CODE_HEADINGS) is None:
        return table
    verdict = find_column(table, VERDICT)
    if verdict is None:
        return table
    words = [verdict_word(text) for text in text_column(table, verdict).cells()]
    values = [INCORRECT, CORRECT, *sorted({*words} - {INCORRECT, CORRECT, ""})]
    metas = [
        each for each in (*table.domain.metas, *table.domain.attributes) if each is not verdict
    ]
    rest = table.transform(Domain([], metas=metas))
    classes = np.array([values.index(word) if word else np.nan for word in words], float)
    domain = Domain([], DiscreteVariable(VERDICT, values), metas)
    return Table.from_numpy(domain, rest.X, classes, rest.metas)


def find_column(table: Table, *names: str) -> Variable | None:
    """The first column with one of the names, whatever its letter case and spacing."""
    domain = table.domain
    others = [variable for variable in domain.attributes if not is_pattern(variable)]
    found = {heading_key(variable.name): variable for variable in (*others, *domain.metas)}
    return next((found[key] for key in map(heading_key, names) if key in found), None)


def texts(table: Table, *names: str) -> np.ndarray:
    """The first column with one of the names, as text; blanks if there is none."""
    variable = find_column(table, *names)
    if variable is None:
        return np.full(len(table), "", object)
    return text_column(table, variable).cells()


def text_columns(table: Table) -> list[Variable]:
    """The columns that could hold code. Orange reads text with many repeats as categories."""
    variables = (*table.domain.metas, *table.domain.attributes)
    return [each for each in variables if not each.is_continuous and not is_pattern(each)]


def code_column(table: Table, name: str | None = None) -> Variable | None:
    """The column named, one with a usual name, or else the one that looks most like code."""
    candidates = text_columns(table)
    named = find_column(table, *([name] if name else []), *CODE_HEADINGS)
    if named is not None and named in candidates:
        return named
    likeness = {each: code_likeness(text_column(table, each).names) for each in candidates}
    return max(
        (each for each in candidates if likeness[each] > 0.5),
        key=likeness.__getitem__,
        default=None,
    )


def holds_code(table: Table, variable: Variable) -> bool:
    """A column called Code may as well hold the codes of courses."""
    return LANGUAGE in variable.attributes or code_likeness(text_column(table, variable).names) > 0


def require_code(table: Table, name: str | None = None) -> Variable:
    variable = code_column(table, name)
    if variable is None:
        raise InputError(
            "The data has no column of programs. Use the Program Reader, or name the column 'Code'."
        )
    return variable


def mark_language(code: Variable, language: Language) -> None:
    code.attributes[LANGUAGE] = language.title


def table_language(
    table: Table, code: str | None = None, prefer: Language | None = None
) -> Language:
    """The language that the code column is marked with or, failing that, seems to be in."""
    variable = require_code(table, code)
    marked = LANGUAGES.get(str(variable.attributes.get(LANGUAGE)).lower())
    return marked or detect_language(text_column(table, variable).names, prefer)


def program_names(table: Table) -> np.ndarray:
    names = texts(table, PROGRAM, "File", "File Name", *STUDENT_HEADINGS)
    return np.array([name or f"row {row}" for row, name in enumerate(names, 1)], object)


def recorded_tests(table: Table) -> list[tuple[RecordedTest, ...]]:
    """The results of each row's tests, in their order; none where none were recorded."""
    cells = texts(table, TESTS)
    parsed = {cell: tests_from_text(cell) for cell in {*cells}}
    return [parsed[cell] for cell in cells]


def is_pattern(variable: Variable) -> bool:
    return PATTERN in variable.attributes


def pattern_columns(domain: Domain) -> list[int]:
    return [column for column, variable in enumerate(domain.attributes) if is_pattern(variable)]


def mark_pattern(variable: Variable, code: str) -> None:
    # Orange cannot read back a data file whose header has quotes, or an attribute such as 5 / 9.
    variable.attributes[PATTERN] = "has " + code.replace("'", "’").replace('"', "”")


def pattern_code(variable: Variable) -> str:
    return variable.attributes[PATTERN].removeprefix("has ").replace("’", "'").replace("”", '"')


def incorrect_value(variable: Variable) -> int | None:
    """Which of a class variable's values means incorrect, if one does."""
    words = [verdict_word(value) for value in getattr(variable, "values", ())]
    if len(words) == 2 and words.count(CORRECT) == 1:
        return 1 - words.index(CORRECT)
    return words.index(INCORRECT) if INCORRECT in words else None


def verdicts(table: Table) -> np.ndarray:
    """`INCORRECT`, `CORRECT` or "" for each row."""
    target = table.domain.class_var
    if target is None or not target.is_discrete:
        return np.full(len(table), "", object)
    column = text_column(table, target)
    words = [verdict_word(name) for name in column.names]
    return np.array([word * (word in (CORRECT, INCORRECT)) for word in words], object)[column.codes]


def fold_columns(
    classes: np.ndarray,
    fingerprints: np.ndarray,
    students: np.ndarray,
    left_out: np.ndarray | bool = False,
) -> dict[Variable, np.ndarray]:
    """Folds for Test and Score, the strictest first, which it preselects.

    Shared programs can chain most students into one group; their folds then come second. The
    programs `left_out` are in no fold: they get no prediction, which Test and Score cannot score.
    """
    folds = {PROGRAM_FOLD: grouped_folds(classes, fingerprints)}
    if students.any():
        by_student = grouped_folds(classes, fingerprints, students)
        if by_student.max() > 0:
            even = np.bincount(by_student).max() <= 3 * len(classes) / FOLDS
            strict = {STUDENT_FOLD: by_student}
            folds = strict | folds if even else folds | strict
    columns = {}
    for name, column in folds.items():
        variable = DiscreteVariable(name, [str(fold + 1) for fold in range(column.max() + 1)])
        columns[variable] = np.where(left_out, np.nan, column)
    return columns
