"""Each public name says what it is for, with an example that runs."""

import doctest

import pytest

from orangecontrib import edm


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", edm.__all__)
def test_the_example_of_each_public_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = {each: getattr(edm, each) for each in edm.__all__}
    found = doctest.DocTestFinder().find(public[name], name, globs=public)
    assert any(test.examples for test in found if test.name == name), "it has no example"
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not sum(runner.run(test).failed for test in found)
