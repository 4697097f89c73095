import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.features.landmarks import (
    DESCRIPTOR_LENGTH,
    MIRROR,
    compute_descriptors,
    compute_palm_axes,
    extract_poses,
    rotate_poses,
)
from gesture_hri.results import Hand

skeletons = st.integers(0, 10**6).map(
    lambda seed: np.random.default_rng(seed).normal(0, 40, (21, 3))
)
angles = st.floats(-np.pi, np.pi)


def compute_hand_descriptors(landmarks, right_hand_probability=1.0):
    return compute_descriptors(
        extract_poses(
            [Hand(1, (0, 0, 1, 1), landmarks, right_hand_probability=right_hand_probability)]
        )
    )


@given(skeletons, st.floats(0.1, 20), st.floats(-2000, 2000), st.floats(-2000, 2000))
def test_descriptors_are_invariant_to_position_and_scale(landmarks, scale, x, y):
    moved = compute_hand_descriptors(landmarks * scale + (x, y, 0))
    assert moved.shape == (1, DESCRIPTOR_LENGTH)
    assert np.allclose(moved, compute_hand_descriptors(landmarks), atol=5e-3)


@given(skeletons)
def test_left_hand_has_descriptors_of_its_mirror_image(landmarks):
    assert np.allclose(
        compute_hand_descriptors(landmarks * MIRROR, 0.0),
        compute_hand_descriptors(landmarks),
        atol=1e-4,
    )


@given(skeletons, angles, st.integers(0, 2))
def test_palm_axes_are_orthonormal_and_rotate_with_the_hand(landmarks, angle, axis):
    pose = landmarks[None]
    other, axes = rotate_poses(pose, angle, axis), compute_palm_axes(pose)
    assert np.allclose(axes[0].T @ axes[0], np.eye(3), atol=1e-6)
    assert np.allclose(other @ compute_palm_axes(other), pose @ axes, atol=1e-4)


def test_coincident_joints_give_finite_descriptors():
    assert np.isfinite(compute_hand_descriptors(np.zeros((21, 3)))).all()
