import re
import sys

import pytest

from gesture_hri.errors import GestureError
from gesture_hri.extras import EXTRA_LIBRARIES, require_extra


@pytest.mark.parametrize("extra", EXTRA_LIBRARIES)
def test_missing_library_raises_with_install_command(monkeypatch, extra):
    module, distribution = EXTRA_LIBRARIES[extra]
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(GestureError, match=re.escape(f'pip install ".[{extra}]"')) as error:
        require_extra(extra)
    assert str(error.value).startswith(f"{module} is not installed")
    assert f"pip install {distribution}" in str(error.value)
    assert "\n" not in str(error.value)
