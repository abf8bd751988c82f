import pytest

from orangecontrib.edm import ABCN2eLearner, ASTPatternExtractor, read_program_sample


@pytest.fixture(scope="session")
def programs():
    return read_program_sample()


@pytest.fixture(scope="session")
def patterns(programs):
    return ASTPatternExtractor()(programs)


@pytest.fixture(scope="session")
def model(patterns):
    return ABCN2eLearner()(patterns)
