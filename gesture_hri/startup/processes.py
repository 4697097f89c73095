"""The contract between the node processes and the launcher that starts them."""

import os
import signal
import time
from collections import Counter

from gesture_hri.errors import GestureError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
# The exit status of a node whose configuration is invalid, so that a restart would not help.
EXIT_CONFIG_ERROR = 2
# With this in its environment, a node exits when its parent process has exited.
SUPERVISED_VARIABLE = "GESTURE_HRI_SUPERVISED"
# Read here, before a node's slow imports, during which its launcher could be killed.
PARENT_PID = os.getppid()

# A node is not restarted after this many consecutive failures within MIN_UPTIME_S of its start.
MAX_CRASH_COUNT = 5
MIN_UPTIME_S = 10.0


class RestartPolicy:
    """Decides whether a node that has exited is restarted."""

    def __init__(self) -> None:
        self._start_times: dict[str, float] = {}
        self._crash_counts: Counter[str] = Counter()

    def record_start(self, node: str) -> None:
        self._start_times[node] = time.monotonic()

    def record_exit(self, node: str, status: int) -> None:
        """Raise GestureError if `node` must not be restarted. A signal's `status` is negative."""
        if status == EXIT_CONFIG_ERROR:
            raise GestureError(f"{node} rejected its configuration; see its log output")
        is_crash = status > 0 and time.monotonic() - self._start_times[node] < MIN_UPTIME_S
        self._crash_counts[node] = self._crash_counts[node] + 1 if is_crash else 0
        if self._crash_counts[node] >= MAX_CRASH_COUNT:
            raise GestureError(
                f"{node} exited with status {status} ({MAX_CRASH_COUNT} consecutive failures); "
                "see its log output"
            )
