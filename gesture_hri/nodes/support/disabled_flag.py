"""The file that keeps a restarted mapper disabled."""

import threading
from pathlib import Path

_WRITE_TIMEOUT_S = 0.04


class DisabledFlag:
    """Writes in a thread, so that a stalled file system cannot block the control loop."""

    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser() if path else None
        self.is_set = bool(self._path and self._path.exists())
        self._lock = threading.Lock()
        self._error = ""

    def store(self, is_set: bool) -> str:
        """Create or delete the file. Return why that has not happened, or the empty string."""
        self.is_set = is_set
        if self._path is None:
            return ""
        thread = threading.Thread(target=self._write_file, args=(self._path,), daemon=True)
        thread.start()
        thread.join(_WRITE_TIMEOUT_S)
        return f"{self._path} is still being written" if thread.is_alive() else self._error

    def _write_file(self, path: Path) -> None:
        with self._lock:
            try:
                if self.is_set:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch()
                else:
                    path.unlink(missing_ok=True)
                self._error = ""
            except OSError as error:
                self._error = str(error)
