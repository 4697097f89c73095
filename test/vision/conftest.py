import pytest

from gesture_hri.pipeline import Pipeline
from support.streams import DetectorStream


@pytest.fixture(scope="session")
def pipeline():
    return Pipeline()


@pytest.fixture
def stream(pipeline):
    return DetectorStream(pipeline)
