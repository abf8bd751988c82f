"""Programs' AST patterns as features."""

from collections.abc import Iterable

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names
from Orange.preprocess.preprocess import Preprocess

from orangecontrib.edm.api.programs import table as names
from orangecontrib.edm.api.programs.pattern_columns import (
    Matched,
    MatchedColumn,
    Matcher,
    matcher_of,
    pattern_forms,
)
from orangecontrib.edm.api.programs.reading import unparsed_programs
from orangecontrib.edm.api.tables import TableLike, as_table, make_table, text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.programs.languages import LANGUAGES
from orangecontrib.edm.core.programs.languages.outline import Span
from orangecontrib.edm.core.programs.patterns.forest import source_ranges
from orangecontrib.edm.core.programs.patterns.mining import Corpus, mine
from orangecontrib.edm.core.programs.patterns.wording import as_code, in_words, on_one_line
from orangecontrib.edm.core.programs.reading.columns import STUDENT_HEADINGS
from orangecontrib.edm.core.programs.reading.submissions import MAX_PROGRAMS
from orangecontrib.edm.core.progress import Progress, no_progress, part_of
from orangecontrib.edm.core.words import counted

#: The table's attribute that says how many patterns did not fit under `max_patterns`.
LEFT_OUT = "patterns left out"
MAX_CELLS = 200_000_000  # programs times patterns; Orange keeps eight bytes for each


class ASTPatternExtractor(Preprocess):
    """Gives each program a no/yes feature for each pattern that is common among these programs.

    The features compute themselves from code, so a model learned on them takes raw programs. The
    table's other features become metas. A program that does not parse has missing values.

    Parameters
    ----------
    code : the column of programs; by default, "Code" or the one that looks like code.
    min_support : how many distinct programs must have a pattern. Two students must, too.
    local : also use the short forms of patterns, which match at any depth.
    max_patterns : beyond this many, keep those that divide the programs most evenly.
    known_names : names that the course supplies, which are not to count as undefined.

    Examples
    --------
    >>> patterns = ASTPatternExtractor()(read_program_sample())
    >>> patterns.domain["P0"].values
    ('no', 'yes')
    """

    def __init__(
        self,
        code: str | None = None,
        min_support: int = 5,
        local: bool = True,
        max_patterns: int = 3000,
        known_names: Iterable[str] | str = (),
    ) -> None:
        if min(min_support, max_patterns) < 1:
            raise InputError("min_support and max_patterns must be at least 1.")
        if isinstance(known_names, str):
            known_names = known_names.replace(",", " ").split()
        self.code, self.min_support, self.local = code, min_support, local
        self.max_patterns, self.known_names = max_patterns, tuple(sorted(known_names))

    def __call__(self, data: TableLike, progress: Progress = no_progress) -> Table:
        data = names.as_programs(data)
        if self.code and names.find_column(data, self.code) not in names.text_columns(data):
            raise InputError(f"The data has no column of text named '{self.code}'.")
        code = names.require_code(data, self.code)
        if len(data) > MAX_PROGRAMS:
            raise InputError(f"There are over {MAX_PROGRAMS:,} programs. Use a sample of them.")
        language = names.table_language(data, code.name)
        codes = text_column(data, code).cells()
        corpus = Corpus.of(codes, self.known_names, part_of(progress, 0, 0.5), language)
        vocabulary = mine(
            corpus,
            min_support=self.min_support,
            local=self.local,
            students=names.texts(data, *STUDENT_HEADINGS),
            max_patterns=min(self.max_patterns, MAX_CELLS // max(len(data), 1)),
            progress=part_of(progress, 0.5, 0.9),
        )
        matcher = Matcher(vocabulary.patterns, vocabulary.equivalents, code.name, self.known_names)
        matched = Matched(corpus, vocabulary.present)
        del corpus  # before the table takes as much memory again
        progress(0.95)
        metas = _metas(data, matcher, matched.corpus)
        taken = [variable.name for variable in (*metas, *data.domain.class_vars)]
        features = [_feature(matcher, column, taken) for column in range(len(matcher.patterns))]
        result = Table.from_numpy(
            Domain(features, data.domain.class_vars, list(metas)),
            matched.values(slice(None)).T,
            data.Y,
            np.column_stack([column.astype(object) for column in metas.values()]),
            data.W,
            {**data.attributes, LEFT_OUT: vocabulary.left_out},
            data.ids,
        )
        result.name = data.name
        return result


def _feature(matcher: Matcher, column: int, taken: list[str]) -> Variable:
    name = f"P{column}"
    variable = DiscreteVariable(
        get_unique_names(taken, name) if name in taken else name,
        ("no", "yes"),
        compute_value=MatchedColumn(matcher, column),
    )
    names.mark_pattern(variable, on_one_line(as_code(matcher.patterns[column])))
    return variable


def _metas(data: Table, matcher: Matcher, corpus: Corpus) -> dict[Variable, np.ndarray]:
    """Folds first, as Test and Score preselects the first categorical meta."""
    computed = {names.PARSE_ERROR: "errors", names.DUPLICATE_GROUP: "fingerprints"}
    metas = {}
    if names.PROGRAM_FOLD not in data.domain and names.STUDENT_FOLD not in data.domain:
        target = data.domain.class_var
        classes = data.Y if target is not None and target.is_discrete else np.zeros(len(data))
        students = names.texts(data, *STUDENT_HEADINGS)
        metas = names.fold_columns(classes, corpus.fingerprints, students, corpus.too_large)
    for variable in (*data.domain.metas, *data.domain.attributes):
        if variable.name not in computed and not names.is_pattern(variable):
            metas[variable] = data.get_column(variable)
    for name, column in computed.items():
        variable = StringVariable(name, compute_value=MatchedColumn(matcher, column))
        metas[variable] = getattr(corpus, column)
    return metas


def pattern_table(data: TableLike) -> Table:
    """A row for each pattern of an extractor's output, with the distinct programs that have it.

    Examples
    --------
    >>> table = pattern_table(ASTPatternExtractor()(read_program_sample()))
    >>> str(table[0]["Id"])
    'P0'
    """
    data = as_table(data)
    variables = [variable for variable in data.domain.attributes if matcher_of(variable)]
    if not variables:
        raise InputError(
            "The data has no patterns, or has lost their definitions, as it does in a data file. "
            "Pass it through the AST Pattern Extractor."
        )
    forms = [pattern_forms(variable) for variable in variables]
    columns = [data.domain.index(variable) for variable in variables]
    present, groups = data.X == 1, names.texts(data, names.DUPLICATE_GROUP).astype(str)

    def support(rows: np.ndarray) -> np.ndarray:
        return present[rows[np.unique(groups[rows], return_index=True)[1]]].sum(axis=0)[columns]

    target = data.domain.class_var
    classes = target.values if target is not None and target.is_discrete else ()
    return make_table(
        "Patterns",
        {
            "Id": [variable.name for variable in variables],
            "Pattern": [names.pattern_code(variable) for variable in variables],
            "Support": support(np.arange(len(data))),
            **{
                f"Support ({value})": support(np.flatnonzero(code == data.Y))
                for code, value in enumerate(classes)
            },
            "Meaning": [in_words(first) for first, *_ in forms],
            "Kind": [first.kind for first, *_ in forms],
            "S-expression": [first.s_expression() for first, *_ in forms],
            "Merged With": ["\n".join(each.s_expression() for each in rest) for _, *rest in forms],
        },
    )


def pattern_ranges(variables: Iterable[Variable], code: str) -> list[list[Span]]:
    """For each pattern's variable, where it matches in the code: start, end and line.

    Other variables match nowhere.

    Examples
    --------
    >>> patterns = ASTPatternExtractor()(read_program_sample())
    >>> found = pattern_ranges(patterns.domain.attributes, "print(input())")
    >>> {span.line for spans in found for span in spans}
    {1}
    """
    variables = list(variables)
    matchers = [matcher for matcher in map(matcher_of, variables) if matcher]
    known_names = {name for matcher in matchers for name in matcher.known_names}
    forms = [pattern_forms(variable) for variable in variables]
    found = iter(source_ranges(code, [each[0] for each in forms if each], known_names))
    return [next(found) if each else [] for each in forms]


class Extraction:
    """All that the widget shows of an extractor's work on a table."""

    def __init__(self, extractor: ASTPatternExtractor, data: Table, progress: Progress) -> None:
        self.data = extractor(data, part_of(progress, 0, 0.9))
        self.patterns = pattern_table(self.data)
        self.unparsed = unparsed_programs(self.data, extractor.code) or None
        self._names = names.program_names(self.data)
        self._codes = names.texts(data, names.require_code(data, extractor.code).name)

    def summary(self) -> str:
        distinct = len({*names.texts(self.data, names.DUPLICATE_GROUP)} - {""})
        language = pattern_forms(self.data.domain.attributes[0])[0].language
        programs = counted(distinct, f"distinct {LANGUAGES[language].title} program")
        return f"Found {counted(len(self.patterns), 'pattern')} in {programs}."

    def example(self, pattern: int) -> tuple[str, str, list[list[Span]]]:
        """A title, the shortest program that has the pattern, and where it has it."""
        variable = self.data.domain.attributes[pattern]
        row = min(np.flatnonzero(self.data.X[:, pattern] == 1), key=lambda x: len(self._codes[x]))
        code = self._codes[row]
        return f"{variable.name} in {self._names[row]}", code, pattern_ranges([variable], code)
