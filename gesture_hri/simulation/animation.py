"""The demo's GIF: the annotated camera image beside the robot's path."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from gesture_hri.simulation.floor_plan import FOREGROUND_COLOR, FloorPlan
from gesture_hri.simulation.person import SimulatedPerson
from gesture_hri.simulation.robot import Robot

FRAME_PERIOD_S = 0.1
MAX_DURATION_S = 60.0
LAST_FRAME_DURATION_MS = 1500
HEIGHT, IMAGE_WIDTH, PLAN_WIDTH, CAPTION_HEIGHT = 300, 400, 480, 34
PALETTE_SIZE = 127
NOISE_THRESHOLD = 10


class AnimationFrame(NamedTuple):
    period_index: int
    image: np.ndarray
    robot: Robot
    people: Sequence[SimulatedPerson]
    caption: str


class Animation:
    """Stores one frame per `FRAME_PERIOD_S`, up to `MAX_DURATION_S`."""

    def __init__(self, has_cones: bool) -> None:
        self.frames: list[AnimationFrame] = []
        self._has_cones = has_cones

    def add_frame(
        self,
        image: np.ndarray,
        robot: Robot,
        people: Sequence[SimulatedPerson],
        caption: str,
        time: float,
    ) -> None:
        """Store a BGR `image` of any size, unless the period of `time` already has a frame."""
        period_index = int(time // FRAME_PERIOD_S)
        is_full = len(self.frames) * FRAME_PERIOD_S >= MAX_DURATION_S
        if not is_full and (not self.frames or period_index > self.frames[-1].period_index):
            self.frames.append(
                AnimationFrame(
                    period_index, _letterbox_image(image), replace(robot), people, caption
                )
            )

    def save_gif(self, path: Path) -> None:
        """Write a looping GIF that plays in real time. `frames` must not be empty."""
        robots = [frame.robot for frame in self.frames]
        people = [frame.people for frame in self.frames]
        plan = FloorPlan(robots, people, self._has_cones, PLAN_WIDTH, HEIGHT)
        indices = range(len(self.frames))
        samples = np.vstack([self._draw_frame(plan, i) for i in indices[:: 1 + len(indices) // 12]])
        palette = _convert_to_pillow(samples[::4, ::4]).quantize(
            PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, kmeans=1
        )
        images = (
            _convert_to_pillow(image).quantize(palette=palette, dither=Image.Dither.NONE)
            for image in _suppress_noise(self._draw_frame(plan, index) for index in indices)
        )
        durations = _compute_durations_ms(self.frames)
        next(images).save(
            path, "GIF", save_all=True, append_images=images, duration=durations, loop=0
        )

    def _draw_frame(self, plan: FloorPlan, index: int) -> np.ndarray:
        frame = self.frames[index]
        bar = np.full((CAPTION_HEIGHT, IMAGE_WIDTH + PLAN_WIDTH, 3), FOREGROUND_COLOR, np.uint8)
        command = f"{frame.robot.linear:+.2f} m/s  {frame.robot.angular:+.2f} rad/s"
        for text, left in ((frame.caption, 10), (command, bar.shape[1] - 250)):
            cv2.putText(
                bar, text, (left, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3, 1, cv2.LINE_AA
            )
        return np.vstack([np.hstack([frame.image, plan.draw_path(index)]), bar])


def _letterbox_image(image: np.ndarray) -> np.ndarray:
    scale = min(IMAGE_WIDTH / image.shape[1], HEIGHT / image.shape[0])
    resized = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    top, left = (HEIGHT - resized.shape[0]) // 2, (IMAGE_WIDTH - resized.shape[1]) // 2
    padded = np.full((HEIGHT, IMAGE_WIDTH, 3), FOREGROUND_COLOR, np.uint8)
    padded[top : top + resized.shape[0], left : left + resized.shape[1]] = resized
    return padded


def _suppress_noise(images: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Keep pixels that change by at most `NOISE_THRESHOLD`, so the GIF stores them only once."""
    output = next(images)
    yield output
    for image in images:
        unchanged = cv2.inRange(cv2.absdiff(image, output), (0,) * 3, (NOISE_THRESHOLD,) * 3)
        output = cv2.copyTo(output, unchanged, image)
        yield output


def _compute_durations_ms(frames: Sequence[AnimationFrame]) -> list[int]:
    period_counts = np.diff([frame.period_index for frame in frames])
    durations = [round(1000 * FRAME_PERIOD_S * count) for count in period_counts]
    return [*durations, LAST_FRAME_DURATION_MS]


def _convert_to_pillow(image: np.ndarray) -> Image.Image:
    return Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
