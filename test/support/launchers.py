"""Starting the nodes through `gesture-hri run` and `ros2 launch`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

HAS_LAUNCH = find_spec("launch_ros") is not None


def make_run_command(**arguments):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in arguments.items()]
    return [sys.executable, "-m", "gesture_hri", "run", *flags]


def make_launch_command(launch_file=None, **arguments):
    target = [str(launch_file)] if launch_file else ["gesture_hri", "robot.launch.py"]
    return ["ros2", "launch", *target, *(f"{name}:={value}" for name, value in arguments.items())]


def start_launcher(harness, make_command, **arguments):
    """Start the nodes in the harness's namespace; `make_command` is `run` or `launch`."""
    return start_process_group(harness, make_command(namespace=harness.namespace, **arguments))


def start_process_group(harness, command):
    """Start `command` as a terminal does: in a process group that Ctrl-C signals as a whole."""
    # A shell's background job passes on an ignored SIGINT, and `ros2 launch` leaves it ignored.
    command = ["env", "--default-signal", *command]
    environment = {**os.environ, "TMPDIR": str(harness.directory)}
    return harness.start_process(command, start_new_session=True, env=environment)


def find_node_processes(process):
    """Return the command line of every live node in the process group, by pid."""
    command_lines = {}
    for directory in Path("/proc").glob("[0-9]*"):
        try:
            if os.getpgid(int(directory.name)) == process.pid:
                command_lines[int(directory.name)] = (directory / "cmdline").read_bytes()
        except OSError:
            continue  # the process has exited
    return {pid: line for pid, line in command_lines.items() if b"--ros-args" in line}
