"""Learning Factors Analysis on a step table."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table

from orangecontrib.edm.api.steps import (
    active_kc_model,
    as_step_table,
    kc_columns,
    kc_heading,
    use_kc_model,
)
from orangecontrib.edm.api.students.kc_models.ordered_table import (
    OrderedTable,
    column_names,
    factor_columns,
    read_factors,
)
from orangecontrib.edm.api.tables import Column, Columns, TableLike, make_table
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising
from orangecontrib.edm.core.students.kc_models.candidates import (
    CRITERIA,
    GENERAL,
    Criteria,
    KCMove,
    Move,
    SearchOptions,
    replay,
)
from orangecontrib.edm.core.students.kc_models.log import Factors
from orangecontrib.edm.core.students.kc_models.review import (
    DIFFICULTY,
    LEARNING,
    Comparison,
    held_out_gains,
)
from orangecontrib.edm.core.students.kc_models.search import Search
from orangecontrib.edm.core.tables.groups import same_text
from orangecontrib.edm.core.words import counted
from orangecontrib.edm.reports.students.kc_models import (
    describe_found,
    describe_gains,
    describe_move,
    verdict_on,
)

ONE_KC = "one skill"
GAIN_COLUMNS = "Its RMSE", "Search RMSE", "Gain 95% Low", "Gain 95% High", "Gain"


@dataclass(frozen=True)
class SearchResult:
    """What a search found.

    Attributes
    ----------
    data : the steps with the model found, `kc_model`. It `is_active` unless the model that was
        active predicts held-out students as well, with or without an intercept for each item.
    moves : the splits and merges, any of which can be struck out of another search.
    history : a row for the start and for each move, with "KCs", "AIC" and "BIC" after it.
    held_out : the gain in RMSE on held-out students, over the start and over the model that was
        active, and its "Kind": "learning", "difficulty" or "none". None if it was not measured.
    finding, verdict : the result in a sentence; and the figures of `held_out`, or why it is None.
    """

    data: Table
    is_active: bool
    moves: list[KCMove]
    history: Table
    held_out: Table | None
    finding: str
    verdict: str
    kc_model: str
    aic: float
    bic: float
    stopped: bool
    notes: list[str]


class _Stopped(Exception):
    pass


def search_kc_model(
    steps: TableLike,
    criterion: str = "BIC",
    start: str | None = None,
    *,
    factors: Collection[str] | None = None,
    leave_out: Collection[str] = (),
    merge_any: bool = False,
    struck_out: Sequence[KCMove] = (),
    max_moves: int | None = None,
    held_out: bool = True,
    seed: int = 0,
    name: str | None = None,
    stop: Callable[[], bool] | None = None,
    on_move: Callable[[Table], None] | None = None,
    progress: Progress = no_progress,
) -> SearchResult:
    """Split and merge KCs for as long as that lowers the criterion, "BIC" or "AIC".

    If the held-out students show that the model found only tells hard questions from easy ones, the
    search is made again with just the splits that are learned apart. If those hold, they are given.

    Parameters
    ----------
    start : the KC model to start from; by default, one KC for all steps.
    factors : the KC models and columns to split by; by default, all of `factor_columns`.
    leave_out : KC models and columns not to split by.
    merge_any : also merge KCs that `start` keeps apart. By default only the pieces of one are.
    struck_out : moves not to make, such as some of an earlier result's `moves`.
    held_out : repeat the search without some students, and judge it on them. `seed` picks them.
    name : of the model found; by default "Search BIC" or "Search AIC".
    stop : asked often. Once it is true, the search ends with the best model so far.
    on_move : given the history so far, after each move.

    Examples
    --------
    >>> steps = read_datashop(sample_path(), "Textbook")
    >>> found = search_kc_model(steps, start="Textbook")
    >>> found.kc_model, found.is_active
    ('Search BIC', True)
    """
    criterion = str(criterion).upper()
    if criterion not in CRITERIA:
        raise InputError(f"Cannot search by '{criterion}'. Choose {' or '.join(CRITERIA)}.")
    if max_moves is not None and max_moves < 0:
        raise InputError(f"The most moves to make is {max_moves}, and must be 0 or more.")
    steps, progress = as_step_table(steps), rising(progress)

    def watch(fraction: float) -> None:
        progress(fraction)
        if stop is not None and stop():
            raise _Stopped

    options = SearchOptions(criterion, max_moves, merge_any, struck_out)
    ordered = OrderedTable.of(steps, covered_by=start)
    log, name = ordered.log, ordered.new_model_name(name or f"Search {criterion}")
    cells = same_text(GENERAL, len(log)) if start is None else ordered.kc_cells(start)
    first = log.fit(cells, progress=part_of(progress, 0, 0.03))
    found = _factors(ordered, factors, [*column_names(steps, leave_out), kc_heading(start or "")])
    active = active_model(steps.domain)
    if active is not None and ordered.kc_cells(active).is_blank().all():
        active = None
    models = {model: ordered.kc_cells(model) for model in (start, active) if model is not None}
    rivals = ({ONE_KC: cells} if start is None else {}) | models
    labels = [model if model == ONE_KC else f"'{model}'" for model in rivals]
    notes = [ordered.recount_note(model, log.under(models[model])) for model in [*models][:1]]

    def follow(path: SearchPath, options: SearchOptions, stage: Progress) -> None:
        for move in Search(log, found, first, options, part_of(stage, 0, 0.3)).moves():
            path.moves.append(move)
            if on_move:
                on_move(path.table())
            stage(0)
        if held_out and (path.moves or (len(rivals) > 1 and not options.learned_apart)):
            again = options if path.moves else options._replace(max_moves=0)
            path.gains = held_out_gains(
                log, found, [*rivals.values()], again, seed=seed, progress=part_of(stage, 0.3, 1)
            )

    path, lean = (SearchPath(found, labels[0], Criteria.of(first.fit)) for _ in range(2))
    stopped = False
    try:
        follow(path, options, part_of(watch, 0.03, 0.7))
        if path.kind == DIFFICULTY:
            follow(lean, options._replace(learned_apart=True), part_of(watch, 0.7, 1))
    except _Stopped:
        stopped = True
    if lean.kind == LEARNING:
        notes.append(
            f"Splits that only tell hard questions from easy ones are left out. With them there "
            f"would be {counted(path.criteria()[-1].kcs, 'skill')}."
        )
        path = lean

    cells = replay(cells, found, path.moves)
    if stopped and path.moves:  # Within a round, scores are those of a partial refit.
        path.moves[-1] = path.moves[-1]._replace(after=Criteria.of(log.fit(cells, first.fit).fit))
    last, data = path.criteria()[-1], ordered.with_model(name, cells, log.under(cells))
    is_active = active is None or path.kind in (None, LEARNING)
    verdict = "Stopped early, with the best model so far. " * stopped + path.verdict(labels)
    if not is_active:
        verdict += f" So '{active}' stays in use, with '{name}' beside it."
    elif start is None and active is not None and path.moves:
        verdict += (
            " Built from one skill, it groups questions by difficulty and may mix the skills of "
            f"'{active}'. Start from that model to keep them apart."
        )
    if len(steps) > len(log):
        left_out = counted(len(steps) - len(log), "answer")
        notes.append(f"The search leaves out {left_out} with no skill in '{start}'.")
    if not found.values:
        notes.append("There is nothing to split by: no other skill model or column of questions.")
    if len(path.moves) == max_moves:
        notes.append(f"The search ended at its limit of {counted(len(path.moves), 'move')}.")
    return SearchResult(
        data=use_kc_model(data, name) if is_active else data,
        is_active=is_active,
        moves=path.named_moves(),
        history=path.table(),
        held_out=gain_table([*rivals], path.gains) if path.gains else None,
        finding=path.finding(labels[-1], is_cut_short=stopped or max_moves == 0),
        verdict=verdict,
        kc_model=name,
        aic=last.aic,
        bic=last.bic,
        stopped=stopped,
        notes=[note for note in notes if note],
    )


def _factors(ordered: OrderedTable, wanted: Collection[str] | None, unwanted: list[str]) -> Factors:
    names = factor_columns(ordered.data) if wanted is None else column_names(ordered.data, wanted)
    return read_factors(ordered, [name for name in names if name not in unwanted])


def active_model(domain: Domain) -> str | None:
    """The table's active model, if it is whole. A search needs none."""
    try:
        kc_columns(domain)
    except InputError:
        return None
    return active_kc_model(domain)


@dataclass
class SearchPath:
    """`gains` are None until the path has been checked on held-out students."""

    factors: Factors
    start: str
    first: Criteria
    moves: list[Move] = field(default_factory=list)
    gains: list[Comparison] | None = None

    @property
    def kind(self) -> str | None:
        """That of the gain over the last rival, which is the model that the user came with."""
        return self.gains[-1].kind if self.gains else None

    def criteria(self) -> list[Criteria]:
        return [self.first, *(move.after for move in self.moves)]

    def named_moves(self) -> list[KCMove]:
        return [move.candidate.named(self.factors) for move in self.moves]

    def finding(self, rival: str, *, is_cut_short: bool) -> str:
        if self.moves or self.kind not in (None, LEARNING):
            return describe_found(
                self.criteria()[-1].kcs, rival, self.gains[-1] if self.gains else None
            )
        if is_cut_short:
            return (
                f"The search was ended before its first move, so the model is still {self.start}."
            )
        return f"No split or merge improves on {self.start}."

    def verdict(self, rivals: list[str]) -> str:
        if self.gains is not None:
            return describe_gains(rivals, self.gains)
        if self.moves:
            return "The result was not checked on held-out students."
        return f"The search made no move, so the model is still {self.start}."

    def table(self) -> Table:
        targets = [move.target for move in self.moves]
        kcs, aic, bic = zip(*self.criteria(), strict=True)
        words = [*map(describe_move, self.named_moves(), targets)]
        kinds = ["merge" if move.candidate.factor is None else "split" for move in self.moves]
        columns: Columns = {
            "Move": np.arange(len(kcs)),
            "Kind": ["start", *kinds],
            "KCs": kcs,
            ContinuousVariable("AIC", 1): aic,
            ContinuousVariable("BIC", 1): bic,
            "Description": [f"Start from {self.start}", *words],
        }
        return make_table("Search History", columns)


def gain_table(rivals: list[str], gains: list[Comparison]) -> Table:
    columns: dict[str | ContinuousVariable, Column] = {
        "Compared With": rivals,
        "Verdict": [*map(verdict_on, gains)],
        "Kind": [gain.kind for gain in gains],
        "Students": [gain.students for gain in gains],
    }
    plain, with_items, *_ = zip(*gains, strict=True)
    for suffix, some in ("", plain), (" With Items", with_items):
        errors = np.transpose([(*gain, gain.size) for gain in some])
        for name, values in zip(GAIN_COLUMNS, errors, strict=True):
            columns[ContinuousVariable(name + suffix, 4)] = values
    return make_table("Held-out Gain", columns)
