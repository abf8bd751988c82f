from AnyQt.QtCore import QSize
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.edm.widgets.owcomparemodels import OWCompareModels


class TestWindowSize(WidgetTest):
    def test_a_window_opens_as_wide_as_the_screen_allows_and_keeps_the_size_given_it(self):
        widget = self.create_widget(OWCompareModels)
        room = widget.screen().availableSize().width()
        widget.show()
        assert widget.width() >= min(widget.sizeHint().width(), room - 20)
        widget.resize(QSize(700, 500))
        widget.hide()
        widget.show()
        assert widget.size() == QSize(700, 500)
