"""Drafting a Task sheet by counting what followed what in a log."""

from typing import Any

import numpy as np
import pandas as pd

from orangecontrib.edm.core.beliefs.tasks.log import ActionLog
from orangecontrib.edm.core.errors import InputError


def draft_columns(log: ActionLog) -> dict[str, list[Any]]:
    """An action whose outcome the log never shows gets a row with `next` left blank."""
    chosen = ~log.is_planned & ~log.action.is_blank()
    if not chosen.any():
        raise InputError(f"{log.name} has only plans. A draft needs the state at every step.")
    states, closes = log.state.cells(), np.append(log.opens_episode[1:], True)
    following = np.where(closes, "", np.roll(states, -1))
    steps = pd.DataFrame({"state": states, "action": log.action.cells(), "next": following})[chosen]
    table = steps.value_counts(sort=False).rename("count").reset_index()
    table["seen"] = table["count"].where(table["next"] != "", 0)
    totals = table.groupby(["state", "action"])["seen"].transform("sum")
    table["probability"] = (table["seen"] / totals).fillna(1)
    table["reward"], table["ends"] = None, ""
    table["start"] = np.where(table["state"].isin(states[log.opens_episode]), "yes", "")
    table = table[(table["seen"] > 0) | (totals == 0)]
    order = ["state", "action", "next", "probability", "reward", "ends", "start", "count"]
    return table[order].to_dict("list")
