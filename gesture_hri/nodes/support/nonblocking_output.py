"""Keep a blocked terminal or pipe from blocking a node."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_DRAIN_TIMEOUT_S = 0.5


@contextmanager
def use_nonblocking_output() -> Iterator[None]:
    """Relay stdout and stderr through pipes, dropping what no longer fits. For entry points only.

    A logging thread would not help: rclpy holds the GIL while it writes a log line.
    """
    with ExitStack() as stack:
        for stream in (sys.stdout, sys.stderr):
            stack.enter_context(_relay_descriptor(stream.fileno()))
        yield


@contextmanager
def _relay_descriptor(descriptor: int) -> Iterator[None]:
    destination = os.dup(descriptor)
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    os.dup2(write_end, descriptor)
    os.close(write_end)
    thread = threading.Thread(target=_copy_output, args=(read_end, destination), daemon=True)
    thread.start()
    try:
        yield
    finally:
        os.dup2(destination, descriptor)  # Closes the pipe, which ends the thread.
        thread.join(_DRAIN_TIMEOUT_S)


def _copy_output(source: int, destination: int) -> None:
    while data := os.read(source, 1 << 16):
        with suppress(OSError):  # The terminal or the reading process is gone.
            while data:
                data = data[os.write(destination, data) :]
