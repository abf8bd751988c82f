"""Counting a step table's opportunities again, as after rows were filtered out."""

from collections.abc import Sequence

from Orange.data import Domain, StringVariable, Table, Variable

from orangecontrib.edm.api import steps
from orangecontrib.edm.api.logs.step_table import NO_KC, REASON, Reading
from orangecontrib.edm.api.tables import text_column, with_metas
from orangecontrib.edm.core.errors import InputError
from orangecontrib.edm.core.logs.kc_model import KCModel, count_kcs, unite_columns
from orangecontrib.edm.core.progress import Progress, no_progress


def is_step_table(source: object) -> bool:
    if not isinstance(source, Table):
        return False
    try:
        # One of our own may have lost its target in a plain file.
        domain = (steps.as_step_table(source) if steps.ORDER in source.domain else source).domain
        steps.outcome_variable(domain)
        steps.require_column(domain, "student")
        steps.active_kc_model(domain)
    except InputError:
        return False
    return True


def recount_opportunities(data: Table) -> Table:
    """The same steps, with every KC model's opportunities counted over these rows alone."""
    return recounted_reading(data).data


def recounted_reading(data: Table, progress: Progress = no_progress) -> Reading:
    data = steps.as_step_table(data)
    domain = data.domain
    students = text_column(data, steps.require_column(domain, "student"))
    active = steps.active_kc_model(domain)
    if not len(data):
        raise InputError("The data has no rows.")
    notes = ["Opportunities are counted over these rows alone."]
    order = steps.practice_order(data)
    if steps.find_column(domain, "order") is None:
        notes.append(f"There is no column '{steps.ORDER}', so the rows count as they stand.")

    names = list(dict.fromkeys([active, *steps.kc_model_names(domain)]))
    renamed = steps.find_column(domain, "kc"), steps.find_column(domain, "opportunity")
    recounted = {}
    for index, name in enumerate(names):
        progress(index / len(names))
        kc, opportunity = renamed if name == active else (None, None)
        kcs = text_column(data, kc or steps.kc_heading(name))
        model = KCModel.counted(unite_columns([kcs]), students, order)
        heading = opportunity.name if opportunity else steps.opportunity_heading(name)
        role = "opportunity" if name == active else None
        recounted[steps.with_role(StringVariable(heading), role)] = model.opportunities

    def others(variables: Sequence[Variable]) -> list[Variable]:
        return [old for old in variables if all(old.name != new.name for new in recounted)]

    rest = data.transform(
        Domain(others(domain.attributes), domain.class_vars, others(domain.metas))
    )
    result = with_metas(rest, {variable: cells.cells() for variable, cells in recounted.items()})
    result = steps.use_kc_model(result, active)  # which also brings the practice feature up to date
    active_kcs = unite_columns([text_column(data, renamed[0] or steps.kc_heading(active))])
    skipped = data[active_kcs.is_blank()]
    skipped = with_metas(skipped, {StringVariable(REASON): [NO_KC] * len(skipped)})
    reasons = {NO_KC: len(skipped)} if len(skipped) else {}
    return Reading(
        result, skipped, reasons, notes, active, len(students.names), count_kcs(active_kcs)
    )
