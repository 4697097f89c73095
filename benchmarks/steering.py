"""Steering on real, shaky hands: how near they come to leaving the dead zone, and the lag.

    python -m benchmarks.steering

The people in the clips also move their hands on purpose. A hand counts as held still while its
image, followed by optical flow and not by our tracker, stays near where it began.
"""

import math
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.data import list_recordings
from gesture_hri.control.pose import HandPose, compute_hand_pose
from gesture_hri.control.steering import Joystick, JoystickState
from gesture_hri.parameters.mapper import ZERO_VELOCITY
from gesture_hri.sources.pictures import list_images, read_picture
from gesture_hri.vision.detector import Detector

RATE = 30
MAX_DISPLACEMENT = 0.1  # Palm lengths: about a centimeter.
MIN_SEGMENT_FRAMES = 10
SEGMENT_STRIDE = 5


class ClipResult(NamedTuple):
    """Of one clip; height, tilt and lag are the worst, in palm lengths, degrees and seconds."""

    segments: int
    frame_count: int
    signal_count: int
    height: float
    tilt: float
    lag: float


def find_stationary_segments(clip: Path) -> list[list[HandPose]]:
    detector, track, previous, position = Detector("learned"), [], None, np.zeros(2)
    priority_id = None
    for index, path in enumerate(list_images(clip)):
        frame = read_picture(path)
        hands = detector.detect_frame(frame, index / RATE, priority_id).hands
        # Only the hand in control steers, and that one is measured more precisely.
        priority_id = hands[0].id if hands else None
        if hands and (pose := compute_hand_pose(hands[0], frame.shape[1], frame.shape[0])):
            gray = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
            if previous is not None:
                position = position + _compute_palm_flow(previous, gray, track[-1][0])
            track.append((pose, position))
            previous = gray
    segments = [
        _take_while_stationary(track[start:]) for start in range(0, len(track), SEGMENT_STRIDE)
    ]
    return [segment for segment in segments if len(segment) >= MIN_SEGMENT_FRAMES]


def _compute_palm_flow(previous: np.ndarray, current: np.ndarray, pose: HandPose) -> np.ndarray:
    """Return the displacement of the palm's pixels."""
    offsets = np.linspace(-0.3, 0.3, 5) * pose.size
    points = np.array([(pose.x + x, pose.y + y) for x in offsets for y in offsets], np.float32)
    moved = cv2.calcOpticalFlowPyrLK(previous, current, points, None, maxLevel=1)[0]
    return np.median(moved - points, axis=0)


def _take_while_stationary(track: list[tuple[HandPose, np.ndarray]]) -> list[HandPose]:
    first, origin = track[0]
    stationary = takewhile(
        lambda now: math.dist(now[1], origin) <= MAX_DISPLACEMENT * first.size, track
    )
    return [pose for pose, _ in stationary]


def compute_joystick_states(poses: list[HandPose]) -> list[JoystickState]:
    """Return the state for every pose after the first, which is neutral."""
    joystick = Joystick(poses[0], 0.0)
    return [
        joystick.update_pose(pose, index / RATE, ZERO_VELOCITY)
        for index, pose in enumerate(poses[1:], 1)
    ]


def measure_step_lag(poses: list[HandPose], rise: float, tilt_degrees: float) -> float:
    """Seconds until a hand that jumps gives 90% of the signal that it would give at rest there."""
    moved = [
        pose._replace(y=pose.y - rise * pose.size, tilt=pose.tilt + math.radians(tilt_degrees))
        for pose in poses
    ]
    half = len(poses) // 2
    states = compute_joystick_states(poses[:half] + moved[half:])[half - 1 :]
    for frame, (now, pose) in enumerate(zip(states, moved[half:], strict=True), 1):
        settled = compute_joystick_states([poses[0]] + [pose] * RATE)[-1]
        if (now.forward >= 0.9 * settled.forward) if rise else (now.turn >= 0.9 * settled.turn):
            return frame / RATE
    return math.inf


def measure_clip(clip: Path) -> ClipResult:
    segments = find_stationary_segments(clip)
    pairs = [
        pair
        for poses in segments
        for pair in zip(poses[1:], compute_joystick_states(poses), strict=True)
    ]
    steps = ((0.5, 0), (1.0, 0), (0, 20), (0, 30))
    return ClipResult(
        len(segments),
        len(pairs),
        sum(bool(stick.forward or stick.turn) for _, stick in pairs),
        max(abs(stick.y - stick.neutral_y) / pose.size for pose, stick in pairs),
        max(math.degrees(abs(stick.tilt - stick.neutral_tilt)) for _, stick in pairs),
        max(measure_step_lag(poses, *step) for poses in segments for step in steps),
    )


def main() -> None:
    print("clip      segments  frames  with a signal  height (palms)  tilt (°)  step lag (s)")
    for clip in list_recordings("held"):
        print(
            "{:8} {:9} {:7} {:14} {:15.2f} {:9.1f} {:13.2f}".format(clip.name, *measure_clip(clip))
        )


if __name__ == "__main__":
    main()
