"""Measures a landmark network against the labels of the withheld images."""

import torch

from tools.networks.architectures import HANDEDNESS_INDEX, PRESENCE_INDEX
from tools.networks.dataset import Dataset
from tools.networks.labeling import VIEWS_PER_BATCH, run_network
from tools.networks.landmark_task import decode_landmarks, sample_real_hands
from tools.networks.network import Network


def measure_landmarks(network: Network, dataset: Dataset) -> str:
    """Describe the accuracy of a landmark `network` in jittered windows, without augmentation."""
    batches = []
    for hands in dataset.validation_hands.repeat(4, 1).split(VIEWS_PER_BATCH):
        images, _, targets = sample_real_hands(dataset, hands)
        output, heatmaps = run_network(network, images)
        offsets = decode_landmarks(output, heatmaps) - targets.landmarks
        error = offsets[..., :2].norm(dim=-1).mean(1) / 2
        is_same_side = (output[:, HANDEDNESS_INDEX] > 0) == (targets.handedness > 0.5)
        batches.append(torch.stack([error, output[:, PRESENCE_INDEX] > 0, is_same_side]))
    error, is_present, is_same_side = torch.cat(batches, 1)
    return (
        f"joint error in window sides: median {error.median():.4f}, mean {error.mean():.4f}; "
        f"recall {is_present.mean():.1%}; handedness {is_same_side.mean():.1%}"
    )
