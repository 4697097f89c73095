"""Monitors for a stream that still arrives, but frozen, late or with frames missing."""

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from gesture_hri.faults import Fault, FaultCode
from gesture_hri.results import Detections
from gesture_hri.sources.freeze import FreezeDetector

FROZEN = Fault(
    FaultCode.CAMERA_FROZEN,
    "the camera is frozen: its frames repeat (simulators need allow_still_frames)",
)

# In seconds per second; real clocks drift apart by far less.
MAX_CLOCK_DRIFT = 0.001
# A stamp older than this is on another epoch, such as the time since boot or a bag's.
MAX_STAMP_AGE_S = 90.0
# A step in the stamps is accepted as a change of clock after this time.
SETTLING_TIME_S = 2.0
# The pause that marks a restart when the stamps resume at an earlier time.
MIN_RESTART_PAUSE_S = 1.0
# /clock has jumped when it advances by more than these allow.
MAX_CLOCK_STEP_S, MAX_REAL_TIME_FACTOR = 0.3, 5.0

# A receiver that was idle this long before a frame was not too busy for the preceding ones.
MIN_IDLE_TIME_S = 0.005
# One gap counts as at most this many lost frames, so that a single stall is not lossy.
MAX_LOSS_PER_GAP = 4
# A stream is lossy above MAX_LOSS_COUNT in about LOSS_WINDOW frames.
LOSS_WINDOW, MAX_LOSS_COUNT = 40, 10


@dataclass(frozen=True)
class ArrivalTime:
    """When a frame arrived, in seconds on each clock; `simulated` is None without use_sim_time."""

    monotonic: float
    system: float
    simulated: float | None = None


class StreamMonitor:
    """Decides whether a frame shows the present. The arguments are the node's parameters.

    Attributes:
        excess_latency: Seconds by which the last frame was later than usual.
    """

    def __init__(self, max_delay: float, max_clock_offset: float, allow_still_frames: bool) -> None:
        self.excess_latency = 0.0
        self._max_delay = max_delay
        self._max_age = max_clock_offset + max_delay
        self._freeze = None if allow_still_frames else FreezeDetector()
        self._latency = LatencyMonitor(max_delay, max_clock_offset)
        self._stream_key: object = None
        self._last_arrival: ArrivalTime | None = None

    def check_latency(
        self, stamp: float, arrival: ArrivalTime, source_id: Hashable = None
    ) -> Fault | None:
        """Return why a frame with `stamp` is too old, or None.

        Args:
            source_id: Identifies the publisher; a new one may stamp with another clock.
        """
        clock, reference, is_simulated = arrival.monotonic, arrival.system, False
        # A simulated camera keeps pace with /clock; a real one beside it does not.
        simulated = arrival.simulated
        if simulated is not None and abs(stamp - simulated) < abs(stamp - arrival.system):
            clock, reference, is_simulated = simulated, simulated, True
        previous, self._last_arrival = self._last_arrival, arrival
        if self._stream_key != (source_id, is_simulated):
            self._stream_key = source_id, is_simulated
            self._latency.reset()
        elif is_simulated and previous and _has_clock_jumped(previous, arrival):
            self._latency.reset_baseline()
        if not stamp or not reference:
            self.excess_latency = 0.0
            return None

        self.excess_latency = self._latency.compute_excess_latency(stamp, clock)
        if not self._max_delay:
            return None
        if self.excess_latency > self._max_delay:
            return Fault(
                FaultCode.CAMERA_LAGGING,
                f"the camera lags: frames come over {self._max_delay:g} s later than usual "
                "(an overloaded network, or a simulator without use_sim_time)",
            )
        # Once the age was acceptable, only the excess counts: this host's clock may be stepped.
        age = reference - stamp
        if not self._latency.is_verified and self._max_age < age < MAX_STAMP_AGE_S:
            return Fault(
                FaultCode.CAMERA_LAGGING,
                f"the camera lags: frames are {age:.0f} s old on arrival, so either they are "
                "delayed or the camera's clock differs from this host's; synchronize the clocks, "
                "or allow it with max_clock_offset (the clocks differ) or max_delay (a delay)",
            )
        self._latency.is_verified = True
        return None

    def reject_if_frozen(self, frame: np.ndarray, detections: Detections) -> Detections:
        """Return the `detections` of `frame`, emptied and with a fault if the camera is frozen."""
        boxes = [hand.box for hand in detections.hands] + [each.box for each in detections.people]
        if self._freeze and self._freeze.update(frame, detections.timestamp, boxes):
            return replace(detections, hands=(), people=(), fault=FROZEN)
        return detections


class LatencyMonitor:
    """Measures latency above its baseline, the smallest seen, so the stamps' epoch is irrelevant.

    Attributes:
        is_verified: Set by the caller once the baseline is known to be small; a new one clears it.
    """

    def __init__(self, max_delay: float, max_clock_offset: float) -> None:
        self._max_delay = max_delay
        self._max_clock_offset = max_clock_offset
        self.reset()

    def reset(self) -> None:
        """Start a stream whose stamps may be on another clock."""
        self.is_verified = False
        self.reset_baseline()

    def reset_baseline(self) -> None:
        """Continue the stream after the receiver's clock has jumped."""
        self._baseline = self._lowest_baseline = math.inf
        self._stamp = self._arrival = self._latency = math.nan
        self._step_time: float | None = None
        self._latency_since_step = math.inf
        self._has_stamp_decreased = False

    def compute_excess_latency(self, stamp: float, arrival: float) -> float:
        """Add a frame, and return the seconds by which its latency exceeds the baseline."""
        latency, interval = arrival - stamp, arrival - self._arrival
        if stamp < self._stamp and interval > MIN_RESTART_PAUSE_S:
            self.reset()
        elif stamp < self._stamp or latency - self._latency > self._max_delay / 2:
            self._has_stamp_decreased |= stamp < self._stamp
            self._step_time = arrival if self._step_time is None else self._step_time
        if self._step_time is not None:
            self._latency_since_step = min(self._latency_since_step, latency)
            if arrival - self._step_time >= SETTLING_TIME_S:
                self._resolve_step()
        if interval > 0 and latency - self._baseline < self._max_delay:
            self._baseline += MAX_CLOCK_DRIFT * interval
            self._lowest_baseline += MAX_CLOCK_DRIFT * interval
        self._stamp, self._arrival, self._latency = stamp, arrival, latency
        self._baseline = min(self._baseline, latency)
        self._lowest_baseline = min(self._lowest_baseline, latency)
        return latency - self._baseline

    def _resolve_step(self) -> None:
        """Accept a lasting step that a delay cannot cause, or that a clock offset may."""
        latency = self._latency_since_step
        if latency - self._baseline > self._max_delay / 2:
            if self._has_stamp_decreased:
                self._lowest_baseline = latency
            if latency - self._lowest_baseline <= self._max_clock_offset:
                self._baseline, self.is_verified = latency, False
        self._step_time, self._latency_since_step, self._has_stamp_decreased = None, math.inf, False


class FrameLossMonitor:
    """Distinguishes frames lost in transport from those that a busy receiver skips."""

    def __init__(self) -> None:
        self._position: float | None = None
        self._intervals: deque[float] = deque(maxlen=LOSS_WINDOW)
        self._recent_loss_count = 0.0

    @property
    def is_lossy(self) -> bool:
        return self._recent_loss_count > MAX_LOSS_COUNT

    def count_missing_frames(
        self, sequence_number: int | None, stamp: float, idle_time: float
    ) -> int:
        """Add a frame, and return how many are missing before it.

        Args:
            sequence_number: None if the middleware has none, as Cyclone DDS; then the interval
                between stamps is compared with the median of the shortest recent ones.
            idle_time: Seconds for which the receiver waited for this frame.
        """
        position = stamp if sequence_number is None else sequence_number
        previous, self._position = self._position, position
        interval = position - previous if previous else 0
        if sequence_number is None and interval > 0:
            self._intervals.append(interval)
            interval /= median(sorted(self._intervals)[: LOSS_WINDOW // 4])
        # Rounding at 0.75 keeps the jitter of stamps from counting as loss.
        missing_count = max(int(interval - 0.75), 0)
        self._recent_loss_count -= self._recent_loss_count / LOSS_WINDOW
        if idle_time > MIN_IDLE_TIME_S:
            self._recent_loss_count += min(missing_count, MAX_LOSS_PER_GAP)
        return missing_count


def _has_clock_jumped(previous: ArrivalTime, current: ArrivalTime) -> bool:
    step = (current.simulated or 0.0) - (previous.simulated or 0.0)
    max_step = MAX_CLOCK_STEP_S + MAX_REAL_TIME_FACTOR * (current.monotonic - previous.monotonic)
    return not 0 <= step <= max_step
