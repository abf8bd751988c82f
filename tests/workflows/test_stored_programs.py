"""Results of tests that 0.3.0 kept, in a workflow or in a saved table, must still be read."""

from pathlib import Path

from Orange.data import Table

from orangecontrib.edm.api.programs.table import recorded_tests
from orangecontrib.edm.core.programs.recorded import RecordedTest
from tests.workflows.driver import open_workflow

STORED = Path(__file__).parent / "stored" / "0.3.0" / "programs"
RESULTS = [
    (RecordedTest("ties", True, "5", "5"),),
    (RecordedTest("ties", False, "4", "5"), RecordedTest("big", False, "4", "9", hidden=True)),
]


def test_a_workflow_finds_its_sheet_of_results():
    with open_workflow(STORED / "tested.ows") as workflow:
        assert recorded_tests(workflow.widget("Program Reader").reading.data) == RESULTS


def test_a_saved_table_keeps_the_results():
    assert recorded_tests(Table(str(STORED / "tested.tab"))) == RESULTS
