import os
import sys
import tempfile

import pytest
from AnyQt.QtGui import QFont
from AnyQt.QtWidgets import QApplication
from hypothesis import settings

from tests.benchmarks.harness import SHARED_DATA

# Before Qt starts: no display, and none of the developer's own Orange settings.
_scratch = tempfile.TemporaryDirectory()
os.environ["QT_QPA_PLATFORM"] = "offscreen"
for _name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
    os.environ[_name] = _scratch.name
if sys.platform == "win32":
    # With no display, Qt finds no fonts on Windows.
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
# Nor does it ask the system for the usual size, which the tests of a window's size assume.
QApplication.setFont(QFont("Segoe UI" if sys.platform == "win32" else "Sans Serif", 9))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data is not part of the project, and ../shared/data is absent")
    return SHARED_DATA


def pytest_collection_modifyitems(items):
    """Orange's base class for widget tests has checks of its own, which need a subclass."""
    items[:] = [item for item in items if item.parent.name != "WidgetTest"]
