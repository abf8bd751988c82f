"""Small tables of programs, as a user's own might be."""

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table


def program_table(codes, verdicts=None, values=("incorrect", "correct"), **texts):
    """`verdicts` are places in `values`. Pass None for `codes` to name the column yourself."""
    columns = texts if codes is None else {"Code": codes} | texts
    metas = np.array(list(columns.values()), object).T
    target = None if verdicts is None else DiscreteVariable("Verdict", values)
    domain = Domain([], target, [StringVariable(name) for name in columns])
    classes = None if verdicts is None else np.array(verdicts, float)
    return Table.from_numpy(domain, np.empty((len(metas), 0)), classes, metas)
