"""The demo's terminal: pose commands from standard input, and the nodes' filtered output."""

import os
import re
import select
import signal
import sys
import tempfile
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path

from gesture_hri.cli.options import print_lines, print_warnings
from gesture_hri.errors import GestureError
from gesture_hri.simulation.hand_scenario import COMMANDS, HandScenario

# A URL outside a ROS log record, which starts with "[SEVERITY]": the console's address.
FORWARDED_LOG_PATTERN = re.compile(r"(?!\[).*http://")
TAIL_LINE_COUNT = 12


class NodeLog(ExitStack):
    """The nodes write to `file`. Unless `verbose`, only the console's address is forwarded."""

    def __init__(self, verbose: bool) -> None:
        super().__init__()
        path = Path(self.enter_context(tempfile.TemporaryDirectory())) / "log"
        self.file = self.enter_context(path.open("a", buffering=1))
        self._reader = self.enter_context(path.open(errors="replace"))
        self._verbose = verbose
        self._partial_line = ""
        self._tail: deque[str] = deque(maxlen=TAIL_LINE_COUNT)

    def forward_lines(self) -> None:
        *lines, self._partial_line = (self._partial_line + self._reader.read()).split("\n")
        for line in lines:
            if self._verbose or FORWARDED_LOG_PATTERN.match(line):
                print_lines(line)
            else:
                self._tail.append(line)

    def print_tail(self) -> None:
        """Print the last lines that were not forwarded."""
        self.forward_lines()
        print_warnings(self._tail)


class CommandReader:
    """Reads `scenario`'s commands from standard input without blocking."""

    def __init__(self, scenario: HandScenario) -> None:
        self._scenario = scenario
        self._streams = [sys.stdin] if sys.stdin else []
        # A background job would be suspended for reading its terminal.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        print_lines(f"To direct the hand, type one of these and Enter: {', '.join(COMMANDS)}")

    def poll_input(self) -> None:
        with suppress(OSError):
            for stream in select.select(self._streams, [], [], 0)[0]:
                data = os.read(stream.fileno(), 4096)
                self._streams = self._streams if data else []
                for command in data.decode(errors="replace").lower().split():
                    try:
                        self._scenario.set_command(command)
                    except GestureError as error:
                        print_warnings([str(error)])
