import re

import numpy as np
import pandas as pd
import pytest

from orangecontrib.edm import read_programs
from orangecontrib.edm.api.programs.sharing import shareable_columns
from orangecontrib.edm.api.programs.table import table_language, texts
from orangecontrib.edm.api.tables import as_table
from orangecontrib.edm.core.programs import recorded
from orangecontrib.edm.core.programs.patterns.mining import Corpus
from orangecontrib.edm.core.programs.recorded import RecordedTest


def test_parse_errors_and_the_names_of_files_are_cleaned_too():
    frame = pd.DataFrame(
        {
            "Code": ["int main() { return 0; }\n@Zelda\n"],
            "Parse Error": ["Line 2: '@Zelda' was not expected here"],
            "Files": ["zelda.c:1\nzelda.h:2"],
        }
    )
    new = shareable_columns(as_table(frame), ["s1"])
    assert "zelda" not in str(new).lower()
    assert new["Parse Error"][0].startswith("Line 2")
    assert new["Files"][0] == "file 1:1\nfile 2:2"


def test_recorded_tests_keep_their_results_and_lose_what_is_private():
    printed = "Zelda 20417733 says: Total 4"
    test = RecordedTest("ties", False, printed, "Total 5", "in /home/zfox/a.py")
    frame = pd.DataFrame({"Code": ["print(1)\n"], "Tests": [recorded.tests_to_text([test])]})
    text = shareable_columns(as_table(frame), ["Zelda"])["Tests"][0]
    (safe,) = recorded.tests_from_text(text)
    assert not re.search("Zelda|20417733|zfox", text)
    assert (safe.name, safe.passed, safe.expected) == ("ties", False, "Total 5")
    assert safe.output.endswith(": Total 4")


def test_a_column_of_course_codes_holds_no_programs():
    assert shareable_columns(as_table(pd.DataFrame({"Code": ["CS101", "CS102"]})), "ab") == {}


@pytest.mark.filterwarnings("ignore::orangecontrib.edm.ProgramWarning")
@pytest.mark.parametrize("name", ["nus_5.zip", "python_itap.csv.gz", "java_progpedia.csv.gz"])
def test_real_programs_keep_their_duplicates_and_their_errors(shared_data, name):
    table = read_programs(shared_data / "programs" / name, "*")[:300]
    clean = shareable_columns(table, texts(table, "Student"))["Code"]
    language = table_language(table)
    before, after = (Corpus.of([*x], language=language) for x in (texts(table, "Code"), clean))
    np.testing.assert_array_equal(after.places, before.places)
