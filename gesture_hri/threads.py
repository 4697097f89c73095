"""Limiting the thread pools of NumPy's libraries, for program entry points only."""

import os


def limit_thread_pools() -> None:
    """Call before NumPy loads. Our matrices are so small that extra threads only busy-wait."""
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
