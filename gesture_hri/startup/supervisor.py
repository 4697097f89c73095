"""Running a plan's nodes as child processes, without ros2 launch."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Mapping
from typing import IO, Any, Self

from gesture_hri.errors import GestureError
from gesture_hri.startup.config import MAPPER
from gesture_hri.startup.plan import LaunchPlan, TemporaryParameterFiles
from gesture_hri.startup.processes import STOP_SIGNALS, SUPERVISED_VARIABLE, RestartPolicy

SHUTDOWN_TIMEOUT_S = 5.0


def make_node_command(node: str, *ros_arguments: str) -> list[str]:
    """Return the command line that runs a node under this interpreter."""
    command = [sys.executable, "-m", "gesture_hri.nodes", node.removeprefix("gesture_")]
    return [*command, "--ros-args", "-r", f"__node:={node}", *ros_arguments]


class Supervisor:
    """Starts the nodes on entry, restarts them in poll(), and terminates them on exit.

    Args:
        environment: The nodes' environment, instead of this process's.
        output: An open file for their logs, instead of the terminal.
        optional_nodes: The nodes whose failure leaves the others running.
    """

    def __init__(
        self,
        plan: LaunchPlan,
        environment: Mapping[str, str] | None = None,
        output: IO[Any] | None = None,
        optional_nodes: Collection[str] = (),
    ) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._plan = plan
        self._environment = {**(environment or os.environ), SUPERVISED_VARIABLE: "1"}
        self._output = output
        self._optional_nodes = optional_nodes
        self._restart_policy = RestartPolicy()

    def __enter__(self) -> Self:
        self._parameter_files = TemporaryParameterFiles(self._plan)
        for node in self._plan.parameters:
            self._start_node(node)
        return self

    def poll(self) -> list[str]:
        """Restart the nodes that have exited, and return their names. Call this periodically.

        Raises:
            GestureError: A required node cannot run.
        """
        restarted_nodes = []
        for node, process in list(self.processes.items()):
            if (status := process.poll()) is None:
                continue
            try:
                self._restart_policy.record_exit(node, status)
            except GestureError as error:
                if node not in self._optional_nodes:
                    raise
                del self.processes[node]
                message = f"{error}. The other nodes keep running"
            else:
                self._start_node(node)
                restarted_nodes.append(node)
                message = f"{node} exited with status {status}; restarted"
            print(message, file=self._output or sys.stderr, flush=True)
        return restarted_nodes

    def __exit__(self, *_: object) -> None:
        for node in sorted(self.processes, key=lambda name: name != MAPPER):
            self.processes[node].terminate()
            self.processes[node].send_signal(signal.SIGCONT)
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_S
        for process in self.processes.values():
            try:
                process.wait(deadline - time.monotonic())
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self._parameter_files.close()

    def _start_node(self, node: str) -> None:
        namespace, path = f"__ns:=/{self._plan.namespace}", str(self._parameter_files.files[node])
        # The child inherits the mask, so a Ctrl-C cannot interrupt its interpreter's start-up.
        previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            self.processes[node] = subprocess.Popen(
                make_node_command(node, "-r", namespace, "--params-file", path),
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
        self._restart_policy.record_start(node)
