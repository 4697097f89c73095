"""Labeled images, and the pools of hands and of hand-free windows that batches draw from."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from tools.networks.architectures import LANDMARK_INPUT_SIZE, PRESENCE_INDEX
from tools.networks.device import DEVICE, draw_log_uniform, draw_normal, draw_rows, draw_uniform
from tools.networks.geometry import frame_landmarks, make_matrix
from tools.networks.image_bank import ImageBank
from tools.networks.labeling import VIEWS_PER_BATCH, Labels, run_network
from tools.networks.network import Network
from tools.networks.shards import Shard, is_validation_image

MIN_LANDMARK_SIDE_PX = 36
MAX_LANDMARK_SPREAD = 0.035
# A window is hand-free if each hand's center is at least this many window sides from its own.
MIN_NEGATIVE_DISTANCE = 0.6


class WindowPool(NamedTuple):
    image_indices: Tensor
    windows: Tensor

    def draw_windows(self, count: int) -> tuple[Tensor, Tensor]:
        rows = torch.randint(len(self.windows), (count,), device=DEVICE)
        return self.image_indices[rows], self.windows[rows]


class Dataset:
    """Classifies each proposal as a hand, as uncertain (ignored in the losses) or as false.

    Attributes:
        windows: Per image and proposal, the landmarks' window, or else the proposal.
        frame_hands: (image, proposal) pairs of precisely labeled hands in frames, repeated by the
            source's weight. `crop_hands` and `validation_hands` are likewise.
        detector_hands: The same for all hands in frames, precisely labeled or not.
        false_windows: Hard negatives: proposals that hold no hand.
        background_windows: Random hand-free windows.
    """

    def __init__(self, shards: Sequence[Shard], labels: Labels, verifier: Network | None) -> None:
        self.bank = ImageBank([image for shard in shards for image in shard.encoded_images])
        self.labels = labels
        weights, is_cropped, is_validation = torch.tensor(
            [
                (shard.source.weight, shard.source.is_cropped, is_validation_image(name))
                for shard in shards
                for name in shard.names
            ],
            device=DEVICE,
        ).T[..., None]
        is_cropped, is_validation = is_cropped.bool(), is_validation.bool()
        is_false = self.classify_proposals(verifier)
        is_precise = self.is_hand & (labels.spread < MAX_LANDMARK_SPREAD)
        is_precise &= self.windows[..., 2] > MIN_LANDMARK_SIDE_PX
        # Every frame shows a hand, so where none was found, a hand is unlabeled.
        is_training_frame = ~is_cropped & ~is_validation & self.is_hand.any(1, keepdim=True)

        def list_hands(mask: Tensor) -> Tensor:
            return (pairs := mask.nonzero()).repeat_interleave(weights[pairs[:, 0], 0], 0)

        self.frame_hands = list_hands(is_precise & is_training_frame)
        self.crop_hands = list_hands(is_precise & is_cropped & ~is_validation)
        self.validation_hands = (is_precise & ~is_cropped & is_validation).nonzero()
        self.detector_hands = list_hands(self.is_hand & is_training_frame)
        pairs = (is_false & is_training_frame).nonzero()
        pairs = pairs.repeat_interleave((2 + 30 * labels.scores[*pairs.T]).long(), 0)
        windows = labels.proposals[*pairs.T]
        windows[:, :2] += draw_normal((len(pairs), 2), 0.06) * windows[:, 2:3]
        windows[:, 2] *= draw_normal(len(pairs), 0.2).exp()
        windows[:, 3] += draw_normal(len(pairs), 0.5)
        self.false_windows = self.select_hand_free(pairs[:, 0], windows)
        indices = draw_rows(is_training_frame.nonzero()[:, 0], count := 40 * len(weights))
        centers = draw_uniform((count, 2), 0.1, 0.9) * self.bank.sizes[indices]
        sides, angles = draw_log_uniform((count, 1), 50, 330), draw_normal((count, 1), 1.2)
        self.background_windows = self.select_hand_free(
            indices, torch.cat([centers, sides, angles], 1)
        )

    def classify_proposals(self, verifier: Network | None) -> Tensor:
        """Set `windows`, `is_hand` and `is_uncertain`; return which proposals are false."""
        proposals, scores, landmarks, presence, _, spread = self.labels
        self.windows = torch.where(presence[..., None] > 0.3, frame_landmarks(landmarks), proposals)
        # The teacher gives faces and necks a presence of up to 0.9.
        is_hand = (presence > 0.93) & (scores > 0.3) | (presence > 0.8) & (scores > 0.88)
        is_hand = is_hand & (spread < 0.05) | (presence > 0.97) & (scores > 0.1) & (spread < 0.03)
        is_uncertain = (presence > 0.4) | (scores > 0.85)
        is_false = ~is_uncertain & (presence < 0.2) & (scores > 0.05)
        if verifier is not None:
            opinion = self.estimate_presence(verifier)
            is_hand &= (opinion > 0.3) | (presence > 0.97)
            is_uncertain = (opinion > 0.5) & (presence > 0.5) | (presence > 0.93)
            is_false = ~is_uncertain & (scores > 0.05)
        offsets = self.windows[:, :, None, :2] - self.windows[:, None, :, :2]
        overlaps = offsets.norm(dim=-1) < 0.3 * self.windows[:, None, :, 2]
        self.is_hand = is_hand & ~(overlaps & is_hand[:, None]).tril(-1).any(-1)
        is_separate = ~(overlaps & self.is_hand[:, None]).any(-1)
        self.is_uncertain = is_separate & is_uncertain
        return is_separate & is_false

    def estimate_presence(self, verifier: Network) -> Tensor:
        """Return the probability of a hand by our network, where the teacher sees one."""
        presence = torch.zeros_like(self.labels.scores)
        for pairs in (self.labels.presence > 0.5).nonzero().split(VIEWS_PER_BATCH):
            matrices = make_matrix(self.windows[*pairs.T])
            views = self.bank.sample_views(pairs[:, 0], matrices, LANDMARK_INPUT_SIZE)
            presence[*pairs.T] = run_network(verifier, views)[0][:, PRESENCE_INDEX].sigmoid()
        return presence

    def select_hand_free(self, indices: Tensor, windows: Tensor) -> WindowPool:
        others = self.windows[indices]
        distance = (others[..., :2] - windows[:, None, :2]).norm(dim=-1)
        is_near = distance < MIN_NEGATIVE_DISTANCE * windows[:, 2:3].maximum(0.8 * others[..., 2])
        is_free = ~(is_near & (self.is_hand | self.is_uncertain)[indices]).any(1)
        return WindowPool(indices[is_free], windows[is_free])

    def format_summary(self) -> str:
        return (
            f"{len(self.windows)} images, {int(self.is_hand.sum())} hands, "
            f"{int(self.is_uncertain.sum())} uncertain proposals, "
            f"{len(self.false_windows.windows)} hard negative windows"
        )
