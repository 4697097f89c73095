import numpy as np
import pytest

from tools.hand_model.embedding import FAMILY_LOGIT_OFFSET, TEMPERATURE, compute_gradients


def test_gradients_match_finite_differences_of_the_contrastive_loss():
    rng = np.random.default_rng(0)
    parameters = [rng.normal(0, 0.5, shape) for shape in ((5, 7), 7, (7, 6), 6, (6, 3))]
    batch, classes, families = rng.normal(size=(8, 5)), np.r_[0, 0, 1, 2], np.r_[0, 0, 0, 2]

    def compute_loss():
        hidden = np.maximum(batch @ parameters[0] + parameters[1], 0)
        outputs = np.maximum(hidden @ parameters[2] + parameters[3], 0) @ parameters[4]
        outputs = np.c_[outputs, np.ones(8)]
        first, second = np.split(outputs / np.linalg.norm(outputs, axis=1, keepdims=True), 2)
        is_positive = classes[:, None] == classes
        is_related = (families[:, None] == families) & ~is_positive
        logits = first @ second.T / TEMPERATURE - FAMILY_LOGIT_OFFSET * is_related
        normalizers = sum(np.log(np.exp(logits).sum(axis)) for axis in (0, 1)) / 2
        return np.mean(normalizers - (logits * is_positive).sum(1) / is_positive.sum(1))

    gradients = compute_gradients(parameters, batch, classes, families)
    for parameter, gradient in zip(parameters, gradients, strict=True):
        direction, before = rng.normal(size=parameter.shape), compute_loss()
        parameter += 1e-7 * direction
        assert (compute_loss() - before) / 1e-7 == pytest.approx((gradient * direction).sum(), 1e-3)
