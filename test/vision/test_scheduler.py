"""The choice of search tiles, on generated frames and without any network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.vision.hands.scheduler import SearchScheduler, SearchSettings
from gesture_hri.vision.tracking.camera_motion import CameraMotion

TILE_COST_MS = 0.5
FRAME_SIZES = st.sampled_from([(224, 224), (640, 480), (360, 640), (1280, 720)])
FRACTIONS = st.floats(0, 1)


class Scene:
    """A gray frame whose scheduler is charged TILE_COST_MS per tile."""

    def __init__(self, width, height):
        self.frame, self.timestamp = np.full((height, width, 3), 100, np.uint8), 0.0
        self.camera = CameraMotion(self.frame)
        self.scheduler = SearchScheduler(SearchSettings(), self.camera, self.frame)

    def draw_square(self, x, y, side, level):
        half = side // 2
        self.frame[max(y - half, 0) : y + half, max(x - half, 0) : x + half] = level

    def select_tiles(self, interval=1 / 30):
        """Return the tiles that the next frame makes due."""
        self.timestamp += interval
        self.camera.update(self.frame, self.timestamp, ())
        self.scheduler.observe_frame(interval, (), is_in_control=False)
        tiles = []
        while selection := self.scheduler.select_tile():
            tiles.append(selection[0])
            self.scheduler.spend_tokens(TILE_COST_MS)
        return tiles


def is_inside(tile, x, y):
    return max(abs(tile.x - x), abs(tile.y - y)) <= tile.side / 2


@given(FRAME_SIZES, FRACTIONS, FRACTIONS)
def test_new_object_is_searched_at_once_by_distinct_tiles_inside_the_frame(size, left, top):
    scene, (width, height) = Scene(*size), size
    x, y = round(left * width), round(top * height)
    assert not scene.select_tiles()
    scene.draw_square(x, y, max(size) // 10, 200)
    tiles = scene.select_tiles()
    assert is_inside(min(tiles, key=lambda tile: tile.side), x, y)
    assert len(set(tiles)) == len(tiles)
    for tile in tiles:
        for center, length in ((tile.x, width), (tile.y, height)):
            assert min(center, length - center) >= min(tile.side, length) / 2 - 1e-6


def test_constant_change_stays_within_the_budget():
    scene, settings, frame_count = Scene(640, 480), SearchSettings(), 300
    tile_count = 0
    for index in range(frame_count):
        scene.draw_square(320, 240, 400, 50 + 100 * (index % 2))
        tile_count += len(scene.select_tiles())
    budget_ms = frame_count * settings.budget_ms
    assert budget_ms / 2 < TILE_COST_MS * tile_count <= budget_ms + settings.burst_ms


@pytest.mark.parametrize("is_busy", [False, True])
def test_static_area_is_searched_at_the_finest_scale_despite_change_elsewhere(is_busy):
    scene, tiles = Scene(640, 480), []
    for index in range(900):
        scene.draw_square(150, 240, 200, 100 + 80 * (index % 2) * is_busy)
        tiles += scene.select_tiles(interval=1 / 15)
    assert any(tile.side == 128 and is_inside(tile, 600, 40) for tile in tiles)
