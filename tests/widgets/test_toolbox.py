"""The words that a teacher types into the toolbox's filter lead to the widget to start from."""

import pytest
from orangecanvas.registry.utils import search_filter_query_helper

from tests.workflows.driver import registry


@pytest.mark.parametrize(
    "word, first",
    [
        ("quiz", "Step Log"),
        ("gradebook", "Step Log"),
        ("Moodle", "Step Log"),
        ("Java", "Program Reader"),
    ],
)
def test_a_word_finds_the_right_widget_first(word, first):
    found = [each.name for each in registry().widgets() if search_filter_query_helper(each, word)]
    assert found[0] == first
