"""Comparison of timestamps, which can jump back when a recording restarts."""


def is_recent(event_time: float, timestamp: float, interval: float) -> bool:
    """Return whether `event_time` is less than `interval` seconds before `timestamp`."""
    return 0 <= timestamp - event_time < interval
