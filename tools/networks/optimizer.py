"""The optimizer: Muon for the pointwise convolutions, and AdamW for all other parameters."""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM, WEIGHT_DECAY, MAX_GRADIENT_NORM = 0.92, 0.03, 3
# Gives an orthogonalized update the root mean square of a typical AdamW update.
UPDATE_RMS = 0.25
# A dense layer sums hundreds of positive inputs, so at the full rate its outputs are mostly noise.
DENSE_RATE_FACTOR = 0.05


def orthogonalize(matrix: Tensor) -> Tensor:
    """Bring the singular values of `matrix` near 1, by Jordan's Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


class Optimizer:
    """Updates `parameters`. `torch.optim.Muon` computes in bfloat16, which is slow on a CPU."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self.parameters = [each for each in parameters if each.requires_grad]
        self.momenta = {
            each: torch.zeros_like(each).flatten(1)
            for each in self.parameters
            if each.shape[2:] == (1, 1) and min(each.shape[:2]) >= 16
        }
        others = [each for each in self.parameters if each not in self.momenta]
        groups = [
            {
                "params": [each for each in others if each.ndim == rank],
                "weight_decay": decay,
                "rate_factor": factor,
            }
            for rank, decay, factor in ((4, WEIGHT_DECAY, 1), (2, 0, DENSE_RATE_FACTOR), (1, 0, 1))
        ]
        self.adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def update_parameters(self, loss: Tensor, learning_rate: float) -> None:
        """Take one step down the gradient of `loss`, unless that is not finite."""
        for parameter in self.parameters:
            parameter.grad = None
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM).isfinite():
            return
        for group in self.adam.param_groups:
            group["lr"] = learning_rate * group["rate_factor"]
        self.adam.step()
        with torch.no_grad():
            for weight, momentum in self.momenta.items():
                gradient = weight.grad.flatten(1)
                momentum.lerp_(gradient, 1 - MOMENTUM)
                update = orthogonalize(gradient.lerp(momentum, MOMENTUM))[..., None, None]
                weight.mul_(1 - learning_rate * WEIGHT_DECAY)
                weight.sub_(update, alpha=learning_rate * UPDATE_RMS * max(weight.shape) ** 0.5)
