"""Learning Factors Analysis on a step table."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from Orange.data import Table

from orangecontrib.edm.api.steps import active_kc_model, as_step_table, kc_columns, kc_heading
from orangecontrib.edm.api.students.kc_models.factors import (
    column_names,
    factor_columns,
    read_factors,
)
from orangecontrib.edm.api.students.kc_models.history import SearchPath, describe_gains, gain_table
from orangecontrib.edm.api.students.kc_models.ordered_table import OrderedTable
from orangecontrib.edm.api.tables import text_column
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.progress import Progress, no_progress, part_of, rising
from orangecontrib.edm.core.students.kc_models.factors import Factors
from orangecontrib.edm.core.students.kc_models.held_out import held_out_gains
from orangecontrib.edm.core.students.kc_models.search import CRITERIA, GENERAL, replay, search
from orangecontrib.edm.core.tables.coded import Coded
from orangecontrib.edm.core.tables.groups import same_text

ONE_KC = "one KC"


@dataclass(frozen=True)
class SearchResult:
    """What a search found.

    Attributes
    ----------
    data : the steps, with the model found active.
    history : a row for the start and for each move, with "KCs", "AIC" and "BIC" after it.
    held_out : the gain in RMSE on held-out students, over the start and over the model that was
        active; None if it was not measured.
    verdict : what `held_out` means, or why there is none, in words.
    """

    data: Table
    history: Table
    held_out: Table | None
    verdict: str
    kc_model: str
    aic: float
    bic: float
    stopped: bool
    notes: list[str]


class _Stopped(Exception):
    pass


def search_kc_model(
    steps: Table,
    criterion: str = "BIC",
    start: str | None = None,
    *,
    factors: Collection[str] | None = None,
    leave_out: Collection[str] = (),
    max_moves: int | None = None,
    held_out: bool = True,
    seed: int = 0,
    name: str | None = None,
    stop: Callable[[], bool] | None = None,
    on_move: Callable[[Table], None] | None = None,
    progress: Progress = no_progress,
) -> SearchResult:
    """Split and merge KCs for as long as that lowers the criterion, "BIC" or "AIC".

    Parameters
    ----------
    start : the KC model to start from; by default, one KC for all steps.
    factors : the KC models and columns to split by; by default, all of `factor_columns`.
    leave_out : KC models and columns not to split by.
    held_out : repeat the search without some students, and judge it on them. `seed` picks them.
    name : of the model found; by default "Search BIC" or "Search AIC".
    stop : asked often. Once it is true, the search ends with the best model so far.
    on_move : given the history so far, after each move.
    """
    if (criterion := str(criterion).upper()) not in CRITERIA:
        raise InputError(f"Cannot search by '{criterion}'. Choose {' or '.join(CRITERIA)}.")
    if max_moves is not None and max_moves < 0:
        raise InputError(f"The most moves to make is {max_moves}, and must be 0 or more.")
    steps, progress = as_step_table(steps), rising(progress)

    def watch(fraction: float) -> None:
        progress(fraction)
        if stop is not None and stop():
            raise _Stopped

    ordered = OrderedTable.of(steps if start is None else _covered(steps, start))
    log, name = ordered.log, ordered.new_model_name(name or f"Search {criterion}")
    cells = same_text(GENERAL, len(log)) if start is None else ordered.kc_cells(start)
    first = log.fit(cells, progress=part_of(progress, 0, 0.03))
    found = _factors(ordered, factors, [*column_names(steps, leave_out), kc_heading(start or "")])
    path = SearchPath(found, ONE_KC if start is None else f"'{start}'", first.fit)
    models = _usable_models(ordered, start)
    rivals = ({ONE_KC: cells} if start is None else {}) | models
    notes = [ordered.recount_note(model, log.under(models[model])) for model in [*models][:1]]
    if len(log) < len(steps):
        notes.append(f"{len(steps) - len(log):,} step(s) with no KC in '{start}' are left out.")
    if not found.values:
        notes.append("There is nothing to split by: no other KC model or step-level column.")

    half_way = 0.5 if held_out else 1
    gains, verdict, stopped = [], "The gain was not checked on held-out students.", False
    try:
        moves = search(log, found, first, criterion, part_of(watch, 0.03, half_way))
        for move in islice(moves, max_moves):
            path.moves.append(move)
            if on_move:
                on_move(path.table())
        if not path.moves:
            verdict = f"The search made no move, so the model is still {path.start}."
        elif held_out:
            stage, cell_sets = part_of(watch, half_way, 1), [*rivals.values()]
            gains = held_out_gains(
                log, found, cell_sets, criterion, max_moves=max_moves, seed=seed, progress=stage
            )
            verdict = describe_gains([*rivals], gains)
    except _Stopped:
        stopped, verdict = True, f"Stopped early, with the best model so far. {verdict}"

    cells, fit = replay(cells, found, path.moves), path.fits()[-1]
    return SearchResult(
        data=ordered.with_model(name, cells, log.under(cells)),
        history=path.table(),
        held_out=gain_table([*rivals], gains) if gains else None,
        verdict=verdict,
        kc_model=name,
        aic=fit.aic,
        bic=fit.bic,
        stopped=stopped,
        notes=[note for note in notes if note],
    )


def _covered(steps: Table, model: str) -> Table:
    blank = text_column(steps, kc_columns(steps.domain, model)[0]).is_blank()
    if len(blank) and blank.all():
        raise InputError(f"No step has a KC in '{model}'. Start from another KC model.")
    return steps[~blank] if blank.any() else steps


def _factors(ordered: OrderedTable, wanted: Collection[str] | None, unwanted: list[str]) -> Factors:
    names = factor_columns(ordered.data) if wanted is None else column_names(ordered.data, wanted)
    return read_factors(ordered, [name for name in names if name not in unwanted])


def _usable_models(ordered: OrderedTable, start: str | None) -> dict[str, Coded]:
    """The starting model and the active one, if the table has them for all its rows."""
    models = {} if start is None else {start: ordered.kc_cells(start)}
    with suppress(InputError):  # a search needs no active model
        active = active_kc_model(ordered.data.domain)
        if not (cells := ordered.kc_cells(active)).is_blank().any():
            models[active] = cells
    return models
