"""A picture of a hand is dropped; a live hand is not. Frames are 0.1 s apart."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gesture_hri.simulation.hand import PosedHand, render
from support.streams import render_panned

POSTER = PosedHand("palm", x=0.7, y=0.4, size=0.3)


def hold_image(stream, image, seconds):
    return list(stream.process_frame(image, round(10 * seconds), interval=0.1).values())


@pytest.fixture
def poster_view(stream):
    """The view in which `stream` has already dropped the poster."""
    view = render_panned([POSTER], 0)
    assert hold_image(stream, view, 7) == ["palm"]
    assert not hold_image(stream, view, 3)
    return view


def test_live_palm_is_reported_beside_a_poster(stream, poster_view):
    assert hold_image(stream, render_panned([POSTER, replace(POSTER, x=0.25)], 0), 1) == ["palm"]
    assert stream.hands[0].box.left < 320


def test_poster_is_dropped_again_at_once_after_an_occlusion(stream, poster_view):
    occluded = poster_view.copy()
    occluded[:, 350:550] = 70
    assert not hold_image(stream, occluded, 2)
    assert not any(hold_image(stream, poster_view, 0.1) for _ in range(20))


def test_poster_stays_dropped_while_the_camera_pans(stream, poster_view):
    for offset in (*(200 * np.sin(np.linspace(0, math.pi / 2, 60)) ** 2), *[200] * 30):
        assert not stream.process_frame(render_panned([POSTER], offset))


@pytest.mark.parametrize("change", [{"x": 0.73}, {"pose": "thumb_up"}])
def test_dropped_hand_is_reported_once_it_moves(stream, poster_view, change):
    assert hold_image(stream, render_panned([replace(POSTER, **change)], 0), 0.2)


def test_palm_with_one_pixel_of_tremor_is_reported_for_a_minute(stream):
    hold_image(stream, render([POSTER]), 0.5)
    for step in range(120):
        hand = replace(POSTER, x=POSTER.x + math.sin(step / 2) / 640)
        assert list(stream.show_hands(hand, interval=0.5).values()) == ["palm"]


def test_raised_palm_is_reported_for_a_minute_without_tremor(stream):
    hold_image(stream, render([replace(POSTER, y=0.75)]), 0.5)
    for y in np.linspace(0.75, POSTER.y, 15):
        stream.show_hands(replace(POSTER, y=y))
    assert stream.show_hands(POSTER, frame_count=65, interval=1)
    assert not stream.show_hands(POSTER, frame_count=30, interval=1)


def test_still_images_as_a_test_camera_keep_control(stream):
    stream.give_control(POSTER)
    labels = stream.show_hands(replace(POSTER, pose="thumb_up"), frame_count=100, interval=1)
    assert labels == {stream.priority_id: "thumb_up"}
