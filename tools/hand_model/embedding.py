"""Contrastive training of the pose embedding, in NumPy."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gesture_hri.features.landmarks import compute_descriptors
from gesture_hri.features.pose_embedding import PoseEmbedding

# The last layer is a projection head, which only the loss sees. The layer before it separates
# untrained shapes better, so the embedding is its leading principal components.
LAYER_SIZES = (192, 96, 32)
DIMENSION = 48
# The median length of an output, beside the constant 1 that `PoseEmbedding` appends.
OUTPUT_LENGTH = 8.0
STEP_COUNT = 4500
BATCH_SIZE = 320
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
TEMPERATURE = 0.12
# Subtracted from the logit of two classes of one family, so that they stay near each other.
FAMILY_LOGIT_OFFSET = 3.0
_DESCRIPTOR_BATCH_SIZE = 2000


class PosePairs(NamedTuple):
    """Pairs of poses that must be embedded close together.

    Attributes:
        first: (n, 21, 3) normalized poses.
        second: Another example of each.
        classes: (n,) Poses with equal values attract each other, and all others repel.
        families: (n,) Classes with equal values repel each other only weakly.
    """

    first: np.ndarray
    second: np.ndarray
    classes: np.ndarray
    families: np.ndarray


def train_embedding(pairs: PosePairs, rng: np.random.Generator) -> PoseEmbedding:
    """Minimize the supervised contrastive loss (Khosla et al., 2020) with AdamW."""
    first, second = (_compute_descriptors_in_batches(poses) for poses in pairs[:2])
    mean, deviation = first.mean(axis=0), first.std(axis=0) + 0.1
    for descriptors in (first, second):
        descriptors -= mean
        descriptors /= deviation
    parameters = []
    for inputs, outputs in pairwise((len(mean), *LAYER_SIZES)):
        weights = rng.standard_normal((inputs, outputs), np.float32) * (2 / inputs) ** 0.5
        parameters += [weights, np.zeros(outputs, np.float32)]
    del parameters[-1]  # The output layer has no biases.
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in parameters]
    for step in range(1, STEP_COUNT + 1):
        rows = rng.integers(len(first), size=BATCH_SIZE)
        batch = np.concatenate([first[rows], second[rows]])
        gradients = compute_gradients(parameters, batch, pairs.classes[rows], pairs.families[rows])
        rate = LEARNING_RATE * min(step / 100, 1 - step / STEP_COUNT)
        for parameter, gradient, (average, square) in zip(
            parameters, gradients, moments, strict=True
        ):
            average += 0.1 * (gradient - average)
            square += 0.01 * (np.square(gradient) - square)
            update = average / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
            parameter -= rate * (update + WEIGHT_DECAY * parameter)
    hidden = _compute_activations(parameters, first[rng.integers(len(first), size=20_000)])[-1]
    axes = np.linalg.eigh(hidden.T @ hidden)[1][:, -DIMENSION:]
    axes = axes * (OUTPUT_LENGTH / np.median(np.linalg.norm(hidden @ axes, axis=1)))
    parameters[0] /= deviation[:, None]
    hidden_layers = tuple(zip(parameters[:-1:2], parameters[1::2], strict=True))
    return PoseEmbedding(mean, hidden_layers, np.ascontiguousarray(axes, np.float32))


def compute_gradients(
    parameters: list[np.ndarray], batch: np.ndarray, classes: np.ndarray, families: np.ndarray
) -> list[np.ndarray]:
    """Return the loss gradient of each weight and bias array.

    The first half of `batch` holds the pairs' first descriptors, and the rest their second.
    """
    activations = _compute_activations(parameters, batch)
    outputs = np.column_stack([activations[-1] @ parameters[-1], np.ones(len(batch), batch.dtype)])
    norms = np.linalg.norm(outputs, axis=1, keepdims=True)
    vectors = outputs / norms
    first, second = np.split(vectors, 2)

    is_positive = classes[:, None] == classes
    is_related = (families[:, None] == families) & ~is_positive
    logits = (first @ second.T - 1) / TEMPERATURE - is_related * np.float32(FAMILY_LOGIT_OFFSET)
    exponentials = np.exp(logits)
    # The mean cross-entropy of the softmax over rows and of that over columns.
    logit_gradients = exponentials * (
        1 / exponentials.sum(axis=1)[:, None] + 1 / exponentials.sum(0)
    )
    logit_gradients -= is_positive * (2 / is_positive.sum(axis=1, dtype=batch.dtype))
    logit_gradients /= len(batch) * TEMPERATURE

    delta = np.concatenate([logit_gradients @ second, logit_gradients.T @ first])
    delta = ((delta - vectors * (delta * vectors).sum(axis=1, keepdims=True)) / norms)[:, :-1]
    gradients = [activations[-1].T @ delta]
    for layer in reversed(range(len(activations) - 1)):
        delta = (delta @ parameters[2 * layer + 2].T) * (activations[layer + 1] > 0)
        gradients[:0] = activations[layer].T @ delta, delta.sum(axis=0)
    return gradients


def _compute_activations(parameters: list[np.ndarray], batch: np.ndarray) -> list[np.ndarray]:
    activations = [batch]
    for weights, biases in zip(parameters[:-1:2], parameters[1::2], strict=True):
        activations.append(np.maximum(activations[-1] @ weights + biases, 0))
    return activations


def _compute_descriptors_in_batches(poses: np.ndarray) -> np.ndarray:
    batches = np.array_split(poses, len(poses) // _DESCRIPTOR_BATCH_SIZE + 1)
    return np.concatenate([compute_descriptors(batch) for batch in batches])
