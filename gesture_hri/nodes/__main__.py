"""The entry points of the node executables. `python -m gesture_hri.nodes mapper` runs one too."""

import os
import signal
import sys
from functools import partial
from importlib import import_module

from gesture_hri.startup.processes import STOP_SIGNALS
from gesture_hri.threads import limit_thread_pools


def run_executable(module_name: str) -> int:
    """Configure the process before NumPy and rclpy load, then run the module's node."""
    limit_thread_pools()
    # Until run_node installs its handlers, there is nothing to clean up. An exception from here
    # would surface in the middle of an import, as an ImportError.
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)  # Supervisor starts us blocked
    return int(import_module(f"gesture_hri.nodes.{module_name}").main())


run_preprocessor = partial(run_executable, "preprocessor")
run_recognizer = partial(run_executable, "recognizer")
run_mapper = partial(run_executable, "mapper")
run_console = partial(run_executable, "console")

if __name__ == "__main__":
    sys.exit(run_executable(sys.argv.pop(1)))
