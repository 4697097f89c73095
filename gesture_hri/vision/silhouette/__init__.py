"""The front end for a fixed camera: a hand is what differs from the background."""

import itertools
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.results import Box, Detections, Hand
from gesture_hri.vision.frontends import FrontEndOptions, Priority
from gesture_hri.vision.silhouette.background import Background, GrayFrames
from gesture_hri.vision.silhouette.shapes import (
    Shape,
    compute_foreground_mask,
    find_shapes,
    resize_image,
)
from gesture_hri.vision.tracking.observation import compute_overlap

WHOLE_FRAME = (0.0, 0.0, 1.0, 1.0)
DEFAULT_THRESHOLD = 25
WORKING_SIDES = (192, 320)  # The range of the longer side for which the filters are sized.
THUMBNAIL_SIZE = (80, 60)
LEARNING_FRAME_COUNT = 5
GAIN_TOLERANCE = 0.04
MAX_FOREGROUND_FRACTION = 0.8
MIN_PLAIN_BORDER_FRACTION = 0.6
MIN_BACKGROUND_FRACTION = 0.3
MAX_FRAME_INTERVAL_S = 0.5
MIN_CONTACT_OVERLAP = 0.1  # As a fraction of the smaller box.
MIN_MATCH_OVERLAP = 0.5
MAX_AREA_RATIO = 5.0  # An open hand's box has up to four times the area of its fist's.

LEARNING = Fault(
    FaultCode.LEARNING_BACKGROUND,
    "learning the background: keep the region clear and the camera still",
)
CHANGED = Fault(
    FaultCode.BACKGROUND_CHANGED,
    (
        "most of the image has changed (the camera moved or the light switched): "
        "learn the background again"
    ),
)
COVERED = Fault(
    FaultCode.REGION_COVERED,
    "the region is almost covered: move the hand back, or learn the background again",
)
NOT_PLAIN = Fault(
    FaultCode.NO_BACKGROUND,
    (
        "a single image has no background to subtract: "
        "the silhouette front end needs a saved silhouette, a plain background or a video"
    ),
)


class SilhouetteFrontEnd:
    """Detects hands by background subtraction. `Hand.crop` is the shape, white on black."""

    def __init__(self, options: FrontEndOptions | None = None) -> None:
        options = options or FrontEndOptions()
        threshold = DEFAULT_THRESHOLD if options.threshold is None else options.threshold
        if not 0 < threshold < 255:
            raise GestureError(f"threshold must be between 0 and 255; got {threshold}")
        self.region = validate_region(WHOLE_FRAME if options.region is None else options.region)
        self.threshold = threshold
        self._ids = itertools.count()
        self.reset()

    def reset(self) -> None:
        """Learn the background again from the next frames."""
        self._background: Background | None = None
        self._recent_frames: deque[GrayFrames] = deque(maxlen=LEARNING_FRAME_COUNT)
        self._frame_shape: tuple[int, ...] = ()
        self._hands: tuple[Hand, ...] = ()
        self._timestamp = 0.0

    def detect_image(self, image: np.ndarray) -> Detections:
        """Search a saved silhouette, or an image of a hand on a plain background."""
        view = _resize_to_working_size(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        border = np.concatenate([view[0], view[-1], view[:, 0], view[:, -1]])
        background_level = int(np.median(border))
        difference = cv2.absdiff(view, np.full_like(view, background_level))
        plain_fraction = np.mean(np.abs(border.astype(int) - background_level) <= self.threshold)
        if (
            plain_fraction < MIN_PLAIN_BORDER_FRACTION
            or np.mean(difference <= self.threshold) < MIN_BACKGROUND_FRACTION
        ):
            return Detections(fault=NOT_PLAIN)
        # Otsu's threshold is the midpoint of a soft edge, so scaling and JPEG preserve the width.
        otsu_threshold = cv2.threshold(difference, 0, 255, cv2.THRESH_OTSU)[0]
        shapes = find_shapes(
            compute_foreground_mask(difference, max(otsu_threshold, self.threshold))
        )
        area = Box(0, 0, image.shape[1], image.shape[0])
        return Detections(
            tuple(
                Hand(next(self._ids), _map_box_to_frame(s, view, area), crop=s.make_crop())
                for s in shapes
            )
        )

    def detect_frame(
        self, frame: np.ndarray, timestamp: float, priority: Priority | None = None
    ) -> Detections:
        """Track a stream, whose first frames must show the region without a hand."""
        if frame.shape != self._frame_shape:
            self.reset()
            self._frame_shape = frame.shape
        interval, self._timestamp = timestamp - self._timestamp, timestamp
        previous_hands, self._hands = (
            self._hands if 0 <= interval <= MAX_FRAME_INTERVAL_S else (),
            (),
        )
        gray = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        left, top, width, height = region_pixels(self.region, frame.shape)
        area = Box(left, top, width, height)
        region = _resize_to_working_size(gray[top : top + height, left : left + width])
        frames = GrayFrames(region, resize_image(gray, *THUMBNAIL_SIZE))
        shapes, fault = self._subtract_background(frames, max(interval, 0))
        boxes = [_map_box_to_frame(shape, region, area) for shape in shapes]
        self._hands = tuple(
            Hand(next(self._ids) if matched_id is None else matched_id, box, crop=shape.make_crop())
            for matched_id, box, shape in zip(
                _match_ids(boxes, previous_hands), boxes, shapes, strict=True
            )
        )
        return Detections(self._hands, fault=fault)

    def _subtract_background(
        self, frames: GrayFrames, interval: float
    ) -> tuple[list[Shape], Fault | None]:
        background = self._background
        if background is None:
            self._learn_background(frames)
            return [], LEARNING
        gain = background.estimate_gain(frames)
        if background.has_scene_changed(frames, gain):
            if background.is_black:
                self._background = None
            return [], CHANGED
        mask = compute_foreground_mask(background.subtract_from(frames, gain), self.threshold)
        if cv2.countNonZero(mask) > MAX_FOREGROUND_FRACTION * mask.size:
            return [], COVERED
        background.update_model(frames, gain, mask, interval)
        return [s for s in find_shapes(mask) if not background.absorb_ghost(frames, s)], None

    def _learn_background(self, frames: GrayFrames) -> None:
        """Wait for consistent frames: the exposure of a newly opened camera is still settling."""
        self._recent_frames.append(frames)
        if len(self._recent_frames) < LEARNING_FRAME_COUNT:
            return
        oldest = Background([self._recent_frames[0]], self.threshold)
        gain = oldest.estimate_gain(frames)
        if abs(gain - 1) < GAIN_TOLERANCE and not oldest.has_scene_changed(frames, gain):
            self._background = Background(self._recent_frames, self.threshold)
            self._recent_frames.clear()


def validate_region(region: Sequence[float]) -> Box:
    """Return the region as four floats, if it lies inside the frame."""
    if len(region) == 4:
        left, top, width, height = map(float, region)
        is_inside = left >= 0 and top >= 0 and max(left + width, top + height) <= 1 + 1e-6
        if is_inside and width > 0 and height > 0:
            return Box(left, top, width, height)
    raise GestureError(
        "region must be left, top, width and height as fractions of the frame, "
        f"and lie inside it; got {list(region)}"
    )


def region_pixels(region: Sequence[float], shape: Sequence[int]) -> tuple[int, int, int, int]:
    """Return the region's left, top, width and height in a frame of this shape."""
    rows, columns = shape[:2]
    left, top = min(round(region[0] * columns), columns - 1), min(round(region[1] * rows), rows - 1)
    width, height = round(region[2] * columns), round(region[3] * rows)
    return left, top, max(min(width, columns - left), 1), max(min(height, rows - top), 1)


def _resize_to_working_size(gray: np.ndarray) -> np.ndarray:
    height, width = gray.shape
    scale = float(np.clip(max(gray.shape), *WORKING_SIDES)) / max(gray.shape)
    return resize_image(gray, max(round(width * scale), 1), max(round(height * scale), 1))


def _map_box_to_frame(shape: Shape, view: np.ndarray, area: Box) -> Box:
    """Return the shape's box in the frame, of which the view shows `area`."""
    scale_x, scale_y = area.width / view.shape[1], area.height / view.shape[0]
    left, top, width, height = shape.box
    return Box(
        area.left + left * scale_x, area.top + top * scale_y, width * scale_x, height * scale_y
    )


def _match_ids(boxes: list[Box], previous_hands: tuple[Hand, ...]) -> list[int | None]:
    """A shape keeps an id only if it and one previous hand overlap each other and nothing else."""
    overlapping_hands = [
        [hand for hand in previous_hands if compute_overlap(box, hand.box) > MIN_CONTACT_OVERLAP]
        for box in boxes
    ]
    all_overlapping = list(itertools.chain(*overlapping_hands))
    return [
        hands[0].id
        if len(hands) == 1
        and all_overlapping.count(hands[0]) == 1
        and _is_box_match(box, hands[0].box)
        else None
        for box, hands in zip(boxes, overlapping_hands, strict=True)
    ]


def _is_box_match(a: Box, b: Box) -> bool:
    smaller, larger = sorted((a.area, b.area))
    return compute_overlap(a, b) >= MIN_MATCH_OVERLAP and larger <= MAX_AREA_RATIO * smaller
