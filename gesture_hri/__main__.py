"""Run gesture-hri as `python -m gesture_hri`."""

import sys

from gesture_hri.cli.main import main

sys.exit(main())
