"""Detect a second live mapper or a second live source of labels.

The ROS graph lists a killed node until its lease expires, so a count of endpoints would take a
restarted node for a second one. Both monitors therefore go by received messages.
"""

import math
from collections import deque
from collections.abc import Hashable, Set

# A duplicate counts as live for this long after its last message.
LIVENESS_TIMEOUT_S = 1.5
# A publisher's sequence number may skip this many lost messages and still identify it.
MAX_SEQUENCE_GAP = 20
# No Python node restarts sooner than this.
MIN_RESTART_TIME_S = 0.24


class LabelSourceMonitor:
    """Tells publishers apart by their sequence numbers, since Jazzy's rclpy gives no sender id."""

    def __init__(self) -> None:
        # The last sequence number of each publisher, the most recently received one first.
        self._sequence_numbers: deque[int] = deque(maxlen=4)
        self._interleave_time = self._label_time = self._outage_end_time = -math.inf
        self._publisher_ids: Set[Hashable] = frozenset()
        self._replaced_ids: Set[Hashable] = frozenset()
        self._has_sequence_numbers = True

    def process_message(self, sequence_number: int | None, timestamp: float) -> bool:
        """Record one label. Return whether its publisher differs from the previous label's."""
        if self._is_in_outage(timestamp):
            self._outage_end_time = timestamp
        self._label_time = timestamp
        self._has_sequence_numbers = sequence_number is not None
        if sequence_number is None:
            return False
        numbers = self._sequence_numbers
        steps = {sequence_number - number: index for index, number in enumerate(numbers)}
        step = min((step for step in steps if 0 < step <= MAX_SEQUENCE_GAP), default=None)
        index = None if step is None else steps[step]
        # A restarted publisher counts up through the range of its predecessor's last number.
        if numbers and sequence_number == numbers[0] + 1:
            index = 0
        if index is not None:
            del numbers[index]
        numbers.appendleft(sequence_number)
        if index:
            self._interleave_time = timestamp
        return index != 0 and len(numbers) > 1

    def update_publishers(self, publisher_ids: Set[Hashable], timestamp: float) -> None:
        """Record the topic's publishers. One that appears after an outage replaces the others."""
        is_after_outage = timestamp - self._outage_end_time < LIVENESS_TIMEOUT_S
        if publisher_ids - self._publisher_ids and (
            is_after_outage or self._is_in_outage(timestamp)
        ):
            self._replaced_ids = self._publisher_ids
        self._publisher_ids = publisher_ids

    def has_duplicate(self, timestamp: float) -> bool:
        if self._has_sequence_numbers:
            return timestamp - self._interleave_time < LIVENESS_TIMEOUT_S
        return len(self._publisher_ids - self._replaced_ids) > 1  # Cyclone DDS.

    def _is_in_outage(self, timestamp: float) -> bool:
        return MIN_RESTART_TIME_S < timestamp - self._label_time < math.inf
