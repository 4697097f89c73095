import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The directory of real images and clips; without it a test skips, or fails in CI."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no real data in ../shared/data")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def isolate_session_profiles(tmp_path_factory):
    """No test may read or write the user's profile."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data_home"))
