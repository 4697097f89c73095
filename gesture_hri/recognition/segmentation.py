"""Cut each hand's track into movements, from one rest to the next."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gesture_hri.features.trajectory import UPRIGHTNESS, Trajectory
from gesture_hri.results import Detections, Hand
from gesture_hri.vision.hands.skeleton import FINGERS, MIDDLE_KNUCKLE, WRIST

# Speeds are in palm lengths per second, measured over SPEED_WINDOW_S.
SPEED_WINDOW_S = 0.09
START_SPEED = 1.3
REST_SPEED = 0.8
# Below this fraction of its peak speed a movement has ended, even if the hand drifts or returns.
REST_SPEED_FRACTION = 0.25
REST_TIME_S = 0.15
LOST_TIMEOUT_S = 0.22
MAX_DURATION_S = 5.0
MIN_EXTENT = 0.7
# A hand with a new id continues a movement within this many palm lengths of its predicted position.
MAX_RELINK_DISTANCE = 2.0
# A hand that points further down hangs, and is no part of a movement at its start or end.
MIN_UPRIGHTNESS = -0.5

_MIDDLE_TIP = FINGERS[2][-1]
_FINGER_JOINTS = np.array(FINGERS[1:])


class Movement(NamedTuple):
    """A finished movement; `is_relinked` if the hand's id changed during it."""

    trajectory: Trajectory
    hand: Hand
    is_relinked: bool


class _Sample(NamedTuple):
    timestamp: float
    point: complex  # In pixels, less the camera's own motion.
    palm_length: float
    hand: Hand


@dataclass(eq=False)
class _Track:
    """`peak_speed` is 0 while the hand is at rest."""

    samples: deque[_Sample] = field(default_factory=deque)
    velocity: complex = 0j  # Pixels per second.
    peak_speed: float = 0.0
    rest_start_time: float | None = None
    has_rested: bool = False
    is_relinked: bool = False
    is_muted: bool = False


class MovementSegmenter:
    """Finds the movements of every hand with landmarks."""

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._timestamp = -math.inf

    def process_frame(self, detections: Detections) -> list[Movement]:
        """Return the movements that end with this frame."""
        timestamp = detections.timestamp
        finished = self.end_all_movements() if timestamp <= self._timestamp else []
        self._timestamp = timestamp
        hands = [hand for hand in detections.hands if hand.landmarks is not None]
        lost_ids = self._tracks.keys() - {hand.id for hand in hands}
        for hand in hands:
            sample = _make_sample(hand, timestamp, complex(*detections.camera_offset))
            if not sample.palm_length > 0:
                continue
            track = self._tracks.get(hand.id) or self._relink_track(sample, lost_ids) or _Track()
            self._tracks[hand.id] = track
            finished += self._add_sample(track, sample)
        for hand_id in lost_ids:
            if timestamp - self._tracks[hand_id].samples[-1].timestamp >= LOST_TIMEOUT_S:
                finished += _end_movement(self._tracks.pop(hand_id), ends_at_rest=False)
        return finished

    def end_all_movements(self) -> list[Movement]:
        """Return the movements that were under way in a stream that has stopped."""
        tracks, self._tracks, self._timestamp = self._tracks.values(), {}, -math.inf
        return [each for track in tracks for each in _end_movement(track, ends_at_rest=False)]

    def _relink_track(self, sample: _Sample, lost_ids: set[int]) -> _Track | None:
        """Fast motion blurs a hand, and the tracker then gives it a new id."""
        for hand_id in lost_ids:
            track = self._tracks[hand_id]
            last = track.samples[-1]
            predicted = last.point + track.velocity * (sample.timestamp - last.timestamp)
            distance = min(abs(sample.point - predicted), abs(sample.point - last.point))
            if distance < MAX_RELINK_DISTANCE * last.palm_length:
                lost_ids.remove(hand_id)
                track.is_relinked = True
                return self._tracks.pop(hand_id)
        return None

    def _add_sample(self, track: _Track, sample: _Sample) -> list[Movement]:
        samples, timestamp = track.samples, sample.timestamp
        window_start_time = timestamp - SPEED_WINDOW_S
        previous = next((s for s in reversed(samples) if s.timestamp <= window_start_time), None)
        samples.append(sample)
        if previous is None:
            return []
        track.velocity = (sample.point - previous.point) / (timestamp - previous.timestamp)
        speed = abs(track.velocity) / max(sample.palm_length, previous.palm_length)
        if not track.peak_speed and speed < START_SPEED:
            track.has_rested = True
            track.is_relinked = False
            while samples[0] is not previous:
                samples.popleft()
            return []
        track.peak_speed = max(track.peak_speed, speed)
        if speed >= max(REST_SPEED, REST_SPEED_FRACTION * track.peak_speed):
            track.rest_start_time = None
        elif track.rest_start_time is None:
            track.rest_start_time = previous.timestamp
        if (
            track.rest_start_time is not None
            and timestamp - track.rest_start_time >= REST_TIME_S + SPEED_WINDOW_S / 2
        ):
            movements = _end_movement(track, ends_at_rest=True)
            self._tracks[sample.hand.id] = _Track(deque([previous, sample]), has_rested=True)
            return movements
        if timestamp - samples[0].timestamp > MAX_DURATION_S:
            # An endless wave gives one event, and no other until the hand has rested.
            movements = _end_movement(track, ends_at_rest=False)
            track.samples, track.is_muted = deque([previous, sample]), True
            return movements
        return []


def find_longest_movement(clip: Iterable[Detections]) -> Trajectory | None:
    """Return the movement that a clip of one showing is labeled for, if any hand moves."""
    segmenter = MovementSegmenter()
    movements = [each for detections in clip for each in segmenter.process_frame(detections)]
    trajectories = (each.trajectory for each in (*movements, *segmenter.end_all_movements()))
    gestures = (each for each in trajectories if not each.is_raising_or_lowering)
    return max(gestures, key=lambda each: each.arc_lengths[-1], default=None)


def _make_sample(hand: Hand, timestamp: float, camera_offset: complex) -> _Sample:
    assert hand.landmarks is not None
    wrist, knuckle, tip = (hand.landmarks[i].tolist() for i in (WRIST, MIDDLE_KNUCKLE, _MIDDLE_TIP))
    # On the fingers, which also move when a wave comes from the wrist alone.
    point = complex(knuckle[0] + tip[0], knuckle[1] + tip[1]) / 2 - camera_offset
    return _Sample(timestamp, point, math.dist(wrist, knuckle), hand)


def _end_movement(track: _Track, ends_at_rest: bool) -> list[Movement]:
    if not track.peak_speed or track.is_muted:
        return []
    end_time = (track.rest_start_time or math.inf) + SPEED_WINDOW_S / 2
    samples = [sample for sample in track.samples if sample.timestamp <= end_time]
    times, points, palm_lengths, hands = zip(*samples, strict=True)
    scaled_points = np.array(points) / np.median(palm_lengths)
    if len(samples) < 3 or max(np.ptp(scaled_points.real), np.ptp(scaled_points.imag)) < MIN_EXTENT:
        return []
    shapes = _compute_shapes(np.array([hand.landmarks for hand in hands]))
    trajectory = Trajectory(np.array(times), scaled_points, shapes, track.has_rested, ends_at_rest)
    raised = np.flatnonzero(shapes[:, UPRIGHTNESS] > MIN_UPRIGHTNESS)
    if len(raised) < 3:
        return []
    trajectory = _trim_raising_and_lowering(trajectory.get_slice(int(raised[0]), int(raised[-1])))
    if len(trajectory.times) < 3 or trajectory.extent < MIN_EXTENT:
        return []
    return [Movement(trajectory, track.samples[-1].hand, track.is_relinked)]


def _trim_raising_and_lowering(trajectory: Trajectory) -> Trajectory:
    """Cut off the strokes with which a hand arrives and leaves without a pause."""
    corners, first, last = trajectory.find_corners(), 0, len(trajectory.times) - 1
    if corners and not trajectory.starts_at_rest:
        head = trajectory.get_slice(0, corners[0])
        first = corners[0] if head.is_raising_or_lowering and head.displacement.imag < 0 else 0
    if corners and not trajectory.ends_at_rest:
        tail = trajectory.get_slice(corners[-1], last)
        last = corners[-1] if tail.is_raising_or_lowering and tail.displacement.imag > 0 else last
    return trajectory.get_slice(first, last)


def _compute_shapes(landmarks: np.ndarray) -> np.ndarray:
    """Return `Trajectory.shapes` for (n, 21, 3) landmarks."""
    reaches = np.linalg.norm(landmarks[:, _FINGER_JOINTS] - landmarks[:, WRIST, None, None], axis=3)
    # A fingertip is about 1.8 times as far from the wrist as its knuckle, and 0.9 times in a fist.
    extensions = np.clip((reaches[..., -1] / np.maximum(reaches[..., 0], 1e-6) - 1.0) / 0.6, 0, 1)
    axes = landmarks[:, MIDDLE_KNUCKLE] - landmarks[:, WRIST]
    uprightness = -axes[:, 1] / np.maximum(np.linalg.norm(axes, axis=1), 1e-6)
    return np.column_stack([extensions[:, 0], extensions[:, 1:].mean(axis=1), uprightness])
