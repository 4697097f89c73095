"""Draw a frame's result over the frame."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from gesture_hri.control.state import State
from gesture_hri.control.steering import JoystickState
from gesture_hri.labels import RESERVED
from gesture_hri.results import Box, FrameResult, Hand, Person

type Color = tuple[int, int, int]
type Point = tuple[float, float]

MAX_SIDE = 1280
WHITE, GRAY, BACKGROUND_COLOR = (255, 255, 255), (185, 180, 175), (32, 24, 18)
GREEN, BLUE, AMBER, RED = (128, 222, 74), (250, 189, 96), (36, 191, 251), (113, 113, 248)
STATE_COLORS: dict[str, Color] = {State.ENGAGED: BLUE, State.DRIVING: GREEN, State.DISABLED: RED}
FONT = cv2.FONT_HERSHEY_DUPLEX


@dataclass(frozen=True)
class Overlay:
    """Everything to draw. `region` is left, top, width and height as fractions of the frame."""

    result: FrameResult = field(default_factory=FrameResult)
    state: str = ""
    region: Sequence[float] | None = None
    stick: JoystickState | None = None


def downscale_frame(frame: np.ndarray) -> np.ndarray:
    """Return a copy whose longer side is at most MAX_SIDE."""
    scale = MAX_SIDE / max(frame.shape)
    if scale >= 1:
        return frame.copy()
    height, width = (max(round(side * scale), 1) for side in frame.shape[:2])
    return cv2.resize(frame, (width, height))


def draw_skeleton(canvas: np.ndarray, segments: np.ndarray, color: Color, thickness: int) -> None:
    """Draw in place the (n, 2, 2) bone `segments`, in pixels, with a dot on each joint."""
    pixels = np.rint(segments).astype(np.int32)
    cv2.polylines(canvas, list(pixels), False, color, thickness, cv2.LINE_AA)
    for joint in set(map(tuple, pixels.reshape(-1, 2).tolist())):
        cv2.circle(canvas, joint, round(1.5 * thickness), WHITE, cv2.FILLED, cv2.LINE_AA)


def draw_overlay(frame: np.ndarray, overlay: Overlay) -> np.ndarray:
    """Return a new, possibly downscaled image; `frame` is not modified."""
    painter, result = _Painter(downscale_frame(frame), frame.shape[1]), overlay.result
    if overlay.region is not None:
        left, top, width, height = np.multiply(overlay.region, frame.shape[1::-1] * 2)
        painter.draw_box(Box(left, top, width - 1, height - 1), AMBER)
    has_gesture = result.label not in RESERVED
    for person in result.people:
        _draw_subject(painter, person, BLUE if person is result.person else GRAY)
    for hand in result.hands:
        operator_color = GREEN if has_gesture else AMBER
        _draw_subject(painter, hand, operator_color if hand is result.hand else GRAY)
    if overlay.stick:
        _draw_joystick(painter, overlay.stick)
    confidence = f"  {result.confidence:.0%}" if has_gesture else ""
    painter.draw_caption(result.label + confidence, WHITE, 0.8)
    painter.draw_caption(overlay.state, STATE_COLORS.get(overlay.state, GRAY), 0.8, is_right=True)
    painter.draw_caption(str(result.fault or ""), AMBER, 0.5, is_bottom=True)
    return painter.canvas


def _draw_subject(painter: "_Painter", subject: Hand | Person, color: Color) -> None:
    if (segments := subject.get_bone_segments()) is not None:
        painter.draw_skeleton(segments, color)
    else:
        painter.draw_box(subject.box, color)
    if subject.label not in RESERVED:
        painter.draw_label(subject.label, subject.box, color)


def _draw_joystick(painter: "_Painter", stick: JoystickState) -> None:
    """Draw the dead zone around the neutral point, and the finger's neutral and current tilt."""
    zone = stick.dead_zone
    neutral, hand = (stick.neutral_x, stick.neutral_y), (stick.x, stick.y)
    painter.draw_box(Box(neutral[0] - 4 * zone, neutral[1] - zone, 8 * zone, 2 * zone), BLUE)
    painter.draw_polyline([neutral, hand], WHITE)
    for tilt, color in (stick.neutral_tilt, BLUE), (stick.tilt, WHITE):
        tip = stick.x + 8 * zone * math.sin(tilt), stick.y - 8 * zone * math.cos(tilt)
        painter.draw_polyline([hand, tip], color)
    painter.draw_dot(neutral, BLUE)
    painter.draw_dot(hand, WHITE)
    text = f"forward {stick.forward:+.0%}   turn {stick.turn:+.0%}"
    painter.draw_caption(text, BLUE, 0.6, is_bottom=True)


class _Painter:
    """Takes coordinates in the frame's pixels, and scales strokes and text to the canvas."""

    def __init__(self, canvas: np.ndarray, frame_width: int) -> None:
        self.canvas = canvas
        self._scale = canvas.shape[1] / frame_width
        self._unit = max(min(canvas.shape[1] / 640, canvas.shape[0] / 480), 0.4)

    def draw_skeleton(self, segments: np.ndarray, color: Color) -> None:
        draw_skeleton(self.canvas, segments * self._scale, color, self._scale_size(2))

    def draw_polyline(self, points: Sequence[Point], color: Color, is_closed: bool = False) -> None:
        pixels = [np.array([self._to_pixel(point) for point in points], np.int32)]
        cv2.polylines(self.canvas, pixels, is_closed, color, self._scale_size(2), cv2.LINE_AA)

    def draw_box(self, box: Box, color: Color) -> None:
        left, top, right, bottom = box.left, box.top, box.left + box.width, box.top + box.height
        self.draw_polyline(
            [(left, top), (right, top), (right, bottom), (left, bottom)], color, True
        )

    def draw_dot(self, point: Point, color: Color) -> None:
        radius = self._scale_size(6)
        cv2.circle(self.canvas, self._to_pixel(point), radius, color, cv2.FILLED, cv2.LINE_AA)

    def draw_label(self, text: str, box: Box, color: Color) -> None:
        """Draw `text` above `box`."""
        x, y = self._to_pixel((box.left, box.top))
        origin = max(x, 0), max(y - self._scale_size(12), self._scale_size(16))
        self._draw_text(_to_ascii(text), origin, 0.5 * self._unit, color, self._scale_size(3))

    def draw_caption(
        self, text: str, color: Color, size: float, is_right: bool = False, is_bottom: bool = False
    ) -> None:
        """Draw `text` in a corner, reduced in size if it would not fit."""
        if not text:
            return
        text, margin = _to_ascii(text), self._scale_size(8)
        row_count, column_count = self.canvas.shape[:2]
        max_width = max(column_count * (1 if is_bottom else 0.7) - 4 * margin, 1)
        size = min(size * self._unit, max_width / cv2.getTextSize(text, FONT, 1, 1)[0][0])
        (width, height), _ = cv2.getTextSize(text, FONT, size, self._scale_size(1))
        x = column_count - 2 * margin - width if is_right else 2 * margin
        y = row_count - 2 * margin if is_bottom else 2 * margin + height
        self._draw_text(text, (x, y), size, color, margin)

    def _draw_text(
        self, text: str, origin: tuple[int, int], size: float, color: Color, margin: int
    ) -> None:
        (x, y), thickness = origin, self._scale_size(1)
        (width, height), _ = cv2.getTextSize(text, FONT, size, thickness)
        corners = (x - margin, y - height - margin), (x + width + margin, y + margin)
        cv2.rectangle(self.canvas, *corners, BACKGROUND_COLOR, cv2.FILLED)
        cv2.putText(self.canvas, text, origin, FONT, size, color, thickness, cv2.LINE_AA)

    def _to_pixel(self, point: Point) -> tuple[int, int]:
        return round(point[0] * self._scale), round(point[1] * self._scale)

    def _scale_size(self, pixels: int) -> int:
        return max(round(pixels * self._unit), 1)


def _to_ascii(text: str) -> str:
    """Strip accents, which OpenCV's Hershey fonts lack."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "".join(letters).encode("ascii", "replace").decode()
