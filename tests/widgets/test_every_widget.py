"""What holds for every widget: its icon, its help, and calm in the face of the wrong table."""

from pathlib import Path

import pytest
from AnyQt.QtCore import QUrl
from AnyQt.QtSvg import QSvgRenderer
from Orange.classification import MajorityLearner
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest
from orangecanvas.help.provider import HtmlIndexProvider
from orangecanvas.utils import name_lookup

from orangecontrib.edm import widgets
from tests.workflows.driver import our_widgets

WIDGETS = 21


def test_each_has_an_icon_of_its_own():
    icons = [Path(widgets.__file__).parent / widget.icon for widget in our_widgets()]
    assert all(QSvgRenderer(str(icon)).isValid() for icon in icons)
    assert len({icon.read_bytes() for icon in icons}) == WIDGETS


def test_f1_finds_each_page_offline():
    ((index, _),) = widgets.WIDGET_HELP_PATH
    provider = HtmlIndexProvider(inventory=QUrl.fromLocalFile(index))
    for widget in our_widgets():
        page = Path(provider.search(widget).toLocalFile())
        assert f"<title>{widget.name}</title>" in page.read_text(encoding="utf-8")
        assert (page.parent / "images" / f"{page.stem}.png").is_file()


@pytest.mark.filterwarnings("ignore")
class TestWrongInput(WidgetTest):
    def test_no_table_brings_an_unexpected_error(self):
        iris = Table("iris")
        wrong = [iris, iris[:0], Table("zoo"), Table("housing")[:1], None]
        for description in our_widgets():
            widget = self.create_widget(name_lookup(description.qualified_name))
            inputs = widget.get_signals("inputs")
            others = [
                (signal.name, value, *([] if signal.single else [1]))
                for signal in inputs
                for value in (MajorityLearner(), MajorityLearner()(iris))
                if isinstance(value, signal.type)
            ]
            for other in others:
                self.send_signal(*other, widget=widget)
            for signal in inputs:
                for table in wrong if signal.type is Table else ():
                    with self.subTest(
                        widget=widget.name, input=signal.name, table=table and table.name
                    ):
                        self.send_signal(signal.name, table, widget=widget)
                        self.wait_until_finished(widget, timeout=60_000)
                        assert not [message.tb for message in widget.Error.active if message.tb]
                        widget.create_report_html()
                        widget.grab()
            for name, _, *key in others:
                self.send_signal(name, None, *key, widget=widget)
            self.wait_until_finished(widget)
            assert not widget.Error.active, widget.name
