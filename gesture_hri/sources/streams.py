"""Capture from a URL, without the backlog that a slow or stalled connection builds up."""

import math
import re
import threading
import time
from collections.abc import Generator
from queue import SimpleQueue

import cv2
import numpy as np

from gesture_hri.faults import Fault, FaultCode
from gesture_hri.sources.stream_health import LatencyMonitor
from gesture_hri.sources.videos import DEFAULT_FPS, get_capture_fps

# FFmpeg may analyze a stream for 5 s before it is open.
OPEN_TIMEOUT_MS, READ_TIMEOUT_MS, RENEWAL_TIMEOUT_MS = 10_000, 5000, 1000
MAX_RENEWAL_INTERVAL_S = 60.0
# A backlog of a stream with timestamps has this long to drain before the connection is replaced.
DRAIN_TIME_S = 1.0
# The usual frame interval is measured in this part of a connection, after the initial burst.
CALIBRATION_START_S, CALIBRATION_END_S = 0.5, 1.5
# Frame intervals up to this multiple of the usual one, or this default, add no backlog.
INTERVAL_TOLERANCE, DEFAULT_INTERVAL_S = 1.2, 0.25

# OpenCV 4.6 reports the start of FFmpeg's codec name.
_MJPEG_FOURCCS = cv2.VideoWriter.fourcc(*"MJPG"), cv2.VideoWriter.fourcc(*"mjpe")


class Stream:
    """A URL that FFmpeg can read. Frames more than `max_delay` seconds late are not delivered.

    MJPEG has no timestamps, so a link that delivers half of the frames looks like a camera at half
    the rate. A new connection has no backlog, though, so over HTTP the connection is replaced every
    2 * `max_delay` seconds, and the old one is read until the new one delivers.

    Attributes:
        name: The URL without its credentials and query, for messages.
        fps: The nominal rate, once the stream delivers frames.
    """

    def __init__(self, url: str, max_delay: float) -> None:
        self.name = re.sub(r"(?<=://).*@|\?.*", "", url)
        self.fps = DEFAULT_FPS
        self._url = url
        self._max_delay = max_delay or math.inf

    def read_frames(self) -> Generator[np.ndarray | Fault]:
        """Connect and yield BGR frames or faults, until the connection fails or keeps lagging."""
        connection = _Connection(self._url, OPEN_TIMEOUT_MS)
        self.fps = get_capture_fps(connection.capture)
        is_renewable = connection.is_mjpeg and self._url.lower().startswith("http")
        interval = 2 * self._max_delay
        renewal_time = connection.open_time + interval if is_renewable else math.inf
        renewals: SimpleQueue[_Connection] = SimpleQueue()
        timely_time = time.monotonic()
        while (frame := connection.capture.read()[1]) is not None:
            now = time.monotonic()
            if connection.estimate_lag(now) <= self._max_delay:
                timely_time = now
                yield frame
            else:
                message = f"the camera lags: {self.name} is over {self._max_delay:g} s behind"
                yield Fault(FaultCode.CAMERA_LAGGING, message)
                if not connection.has_timestamps or now - timely_time > DRAIN_TIME_S:
                    return
            if now >= renewal_time:
                renewal_time = math.inf
                threading.Thread(target=self._connect, args=(renewals,), daemon=True).start()
            elif not renewals.empty():
                renewal = renewals.get()
                if renewal.capture.isOpened():
                    connection, interval = renewal, 2 * self._max_delay
                else:  # The camera may serve only one client.
                    interval = min(2 * interval, MAX_RENEWAL_INTERVAL_S)
                renewal_time = renewal.open_time + interval
        yield Fault(FaultCode.NO_CAMERA, f"no camera: {self.name} gives no video; trying again")

    def _connect(self, connections: "SimpleQueue[_Connection]") -> None:
        connections.put(_Connection(self._url, RENEWAL_TIMEOUT_MS))


class BacklogEstimator:
    """Estimates the lag of a stream without timestamps from a fall in its frame rate."""

    def __init__(self) -> None:
        self._start_time = self._last_time = math.nan
        self._calibration_times: list[float] = []
        self._lag = 0.0

    def estimate_lag(self, arrival: float) -> float:
        """Add a frame, and return the lag in seconds if the source has dropped no frame."""
        if math.isnan(self._start_time):
            self._start_time = self._last_time = arrival
        age, times, allowance = (
            arrival - self._start_time,
            self._calibration_times,
            DEFAULT_INTERVAL_S,
        )
        if CALIBRATION_START_S <= age <= CALIBRATION_END_S:
            times.append(arrival)
        elif age > CALIBRATION_END_S and times:
            allowance = INTERVAL_TOLERANCE * (CALIBRATION_END_S - CALIBRATION_START_S) / len(times)
        self._lag = max(self._lag + arrival - self._last_time - allowance, 0.0)
        self._last_time = arrival
        return self._lag


class _Connection:
    """Closed when the last reference to it goes."""

    def __init__(self, url: str, open_timeout_ms: int) -> None:
        self.open_time = time.monotonic()
        options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, open_timeout_ms]
        options += [cv2.CAP_PROP_READ_TIMEOUT_MSEC, READ_TIMEOUT_MS]
        if hasattr(cv2, "CAP_PROP_N_THREADS"):  # Each decoder thread delays the stream by a frame.
            options += [cv2.CAP_PROP_N_THREADS, 1]
        self.capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, options)
        is_jpeg = self.capture.get(cv2.CAP_PROP_FOURCC) in _MJPEG_FOURCCS
        is_live = self.capture.get(cv2.CAP_PROP_FRAME_COUNT) <= 0
        # FFmpeg numbers the frames of bare MJPEG at 25 fps, whatever their real rate.
        self.is_mjpeg = is_jpeg and is_live and not url.lower().startswith("rtsp")
        if is_live and not self.is_mjpeg:
            # The frames that FFmpeg buffered while it analyzed the stream are old by now.
            buffered_count = (time.monotonic() - self.open_time) * get_capture_fps(self.capture)
            while buffered_count >= 1 and self.capture.grab():
                buffered_count -= 1
        self.has_timestamps = False
        self._backlog = BacklogEstimator()
        self._latency = LatencyMonitor(max_delay=0.5, max_clock_offset=0.0)

    def estimate_lag(self, arrival: float) -> float:
        """Return the seconds by which the frame just read is late."""
        stamp = self.capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self.has_timestamps = stamp > 0 and not self.is_mjpeg
        if self.has_timestamps:
            return self._latency.compute_excess_latency(stamp, arrival)
        return self._backlog.estimate_lag(arrival)
