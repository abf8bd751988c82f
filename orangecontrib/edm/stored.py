"""What saved models hold, the version of that format, and migrations from earlier ones.

Orange saves a model as a pickle, and a pickle names the module of every class in it. So that our
modules are free to move, each of our objects pickles as one call to `load`, with its kind, the
format's version and plain data. This module's name and `load` are therefore fixed for good.
"""

import pickle
from collections.abc import Callable
from typing import Any, ClassVar, Self

from orangecontrib.edm.core.errors import InputError

#: Raise this when released data changes its meaning, and add the step to `_MIGRATIONS`.
FORMAT = 1

#: Built-in values, NumPy arrays, Orange's domains and other `Stored` objects, by name.
PlainData = dict[str, Any]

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
    if version > FORMAT or kind not in _CLASSES:
        raise NewerFormatError(
            "This model was saved by a newer version of Orange3-EDM. Update the add-on to open it."
        )
    for step in range(version, FORMAT):
        if migrate := _MIGRATIONS.get((kind, step)):
            data = migrate(data)
    return _CLASSES[kind].from_stored(data)


#: By kind and format, the function that turns data of that format into the next.
_MIGRATIONS: dict[tuple[str, int], Callable[[PlainData], PlainData]] = {}
