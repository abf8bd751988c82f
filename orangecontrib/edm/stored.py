"""What saved models hold, the version of that format, and migrations from earlier ones.

Orange saves a model as a pickle, and a pickle names the module of every class in it. So that our
modules are free to move, each of our objects pickles as one call to `load`, with its kind, the
format's version and plain data. This module's name and `load` are therefore fixed for good.
"""

import pickle
import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar, Self

from orangecontrib.edm.core.errors import InputError

#: Raise this when released data changes its meaning, and add the step to `_MIGRATIONS`.
FORMAT = 2

#: Built-in values, NumPy arrays, Orange's domains and other `Stored` objects, by name.
PlainData = dict[str, Any]

#: Importing this module defines every class that can be stored.
PUBLIC_NAMES = "orangecontrib.edm.api.public"

_CLASSES: dict[str, type["Stored"]] = {}


class NewerFormatError(InputError, pickle.UnpicklingError):
    """Load Model shows an error for an `UnpicklingError`, and a traceback for any other."""


class Stored:
    """An object that may end up in a saved model. Each class names its `stored_kind` for good."""

    stored_kind: ClassVar[str]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "stored_kind" in vars(cls):
            _CLASSES[cls.stored_kind] = cls

    def to_stored(self) -> PlainData:
        """All that is needed to make the object again, and none of the rows it was fitted to."""
        raise NotImplementedError

    @classmethod
    def from_stored(cls, data: PlainData) -> Self:
        return cls(**data)

    def __reduce__(self) -> tuple:
        return load, (self.stored_kind, FORMAT, self.to_stored())


def load(kind: str, version: int, data: PlainData) -> Any:
    """The object that was stored, by this release or an earlier one."""
    import_module(PUBLIC_NAMES)
    if version > FORMAT or kind not in _CLASSES:
        raise NewerFormatError(
            "This model was saved by a newer version of Orange3-EDM. Update the add-on to open it."
        )
    for step in range(version, FORMAT):
        if (kind, step) in _MIGRATIONS:
            data = _MIGRATIONS[kind, step](data)
    return _CLASSES[kind].from_stored(data)


def _afm_of_0_1_0(fields: PlainData) -> PlainData:
    import numpy as np  # The command imports this module, and must start without NumPy.

    fit, assessment = dict(vars(fields["fit"])), dict(vars(fields["assessment"]))
    # Its parameters lay end to end in one vector, of which AFM lacks the last two blocks.
    ends = len(fit["students"]) + len(fit["kcs"]) * np.arange(4)
    blocks = ("ability", "intercept", "slope", "slip", "overall_slip")
    for part, name in ((fit, "weights"), (assessment, "estimates"), (assessment, "errors")):
        part[name] = dict(zip(blocks, np.split(part[name], ends), strict=True))
    kept = {name: fields[name] for name in ("domain", "name", "kc_model", "left_out")}
    return kept | {"fit": fit, "assessment": assessment}


def _iafm_of_0_2_0(data: PlainData) -> PlainData:
    """It was always straight, and kept nothing of the answers. So its curves are its lines."""
    import numpy as np
    from scipy.special import expit

    fit, uncertainty, practice = data["fit"], data["uncertainty"], data["practice"]
    fit |= {"shape": "straight", "traits": [], "by_traits": 0.0}
    margins, correlations = uncertainty.pop("line_margins"), uncertainty.pop("line_correlations")
    correlations = np.where(np.eye(2), 1, correlations[:, None, None])
    uncertainty["line_covariances"] = margins[:, None] * correlations * margins[..., None]
    intercepts, slopes = (fit["fixed"] + fit["fixed"][0] * (np.arange(len(margins)) > 0)[:, None]).T
    fitted = expit(intercepts[:, None] + np.outer(slopes, range(practice.pop("usual_tries"))))
    starts = [np.nan] * 3
    practice |= {"observed": np.nan * fitted, "fitted": fitted, "starts": starts, "staying": 1}
    return data


def _rules_of_0_1_0(fields: PlainData) -> PlainData:
    kept = {name: fields[name] for name in ("domain", "name", "order", "notes")}
    rules = [vars(rule) for rule in fields["rule_list"]]
    return kept | {"rules": rules, "weighing": vars(fields["weighing"])}


def _column_of_0_1_0(fields: PlainData) -> PlainData:
    return {"matcher": fields["compute_shared"], "column": fields["column"]}


#: By kind and format, the function that turns data of that format into the next. Format 0 is the
#: fields of an object as release 0.1.0 pickled it.
_MIGRATIONS: dict[tuple[str, int], Callable[[PlainData], PlainData]] = {
    ("afm", 0): _afm_of_0_1_0,
    ("iafm", 1): _iafm_of_0_2_0,
    ("rules", 0): _rules_of_0_1_0,
    ("pattern column", 0): _column_of_0_1_0,
}


def _stand_in(kind: str) -> type:
    """A class whose objects turn into today's once pickle has given them their old fields."""

    class StandIn:
        def __setstate__(self, fields: PlainData) -> None:
            current = load(kind, 0, fields)
            self.__class__, self.__dict__ = type(current), vars(current)

    return StandIn


class _OldTuple(tuple):
    """Stands in for a named tuple, which pickle makes from one argument for each field."""

    def __new__(cls, *fields: Any) -> Self:
        return super().__new__(cls, fields)


def _matcher(*fields: Any) -> Any:
    names = ("patterns", "equivalents", "code", "known_names")
    return load("pattern matcher", 0, dict(zip(names, fields, strict=True)))


class _OldFields(SimpleNamespace):
    """Stands in for a dataclass."""


# Release 0.1.0 pickled its classes by these names. Load Model is a bare `pickle.load`, so the names
# must be importable; none of these modules may ever exist as a file again.
_NAMES_OF_0_1_0: dict[str, dict[str, Any]] = {
    "api.afm": {},
    "api.afm.models": {"AFMModel": _stand_in("afm")},
    "api.programs.matching": {
        "MatchedColumn": _stand_in("pattern column"),
        "Matcher": _matcher,
    },
    "api.programs.model": {"ABCN2eModel": _stand_in("rules"), "Rule": _OldFields},
    "core.afm": {},
    "core.afm.assessment": {"Assessment": _OldFields},
    "core.afm.model": {"Fit": _OldFields},
    "core.patterns": {},
    "core.patterns.pattern": {"Pattern": _OldTuple},
    "core.rules.conditions": {"Condition": _OldTuple},
    "core.rules.weighing": {"Weighing": _OldFields},
}
for _name, _classes in _NAMES_OF_0_1_0.items():
    _module = ModuleType(f"{__package__}.{_name}")
    vars(_module).update(_classes)
    sys.modules[_module.__name__] = _module
