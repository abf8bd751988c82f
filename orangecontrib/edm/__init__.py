"""Show what students know, from what they did.

The names of the scripting API are listed in `api/public.py`. They need Orange, which takes seconds
to import, so they are fetched when the first of them is used. That keeps the command quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Models that were saved with 0.1.0 name modules that only `stored` provides.
from orangecontrib.edm import stored

if TYPE_CHECKING:
    from orangecontrib.edm.api.public import *  # noqa: F403


def __getattr__(name: str) -> Any:
    public = import_module(stored.PUBLIC_NAMES)
    if name != "__all__" and name not in public.__all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(public, name)


def __dir__() -> list[str]:
    return __getattr__("__all__")
