"""The Muon optimiser (Jordan et al., 2024), for convolution kernels."""

from collections.abc import Iterable

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised updates. PyTorch's own does not take convolutions."""

    def __init__(
        self, kernels: Iterable[Tensor], rate: float, decay: float, bfloat16: bool
    ) -> None:
        super().__init__(kernels, {"lr": rate})
        self._decay = decay
        self._precision = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.lerp_(kernel.grad, 0.1)
            direction = kernel.grad.lerp(momentum, 0.9).flatten(1)
            update = _orthogonalised(direction.to(self._precision))
            size = 0.2 * max(update.shape) ** 0.5  # Matches the size of AdamW's steps.
            kernel.mul_(1 - self._decay * group["lr"])
            kernel.sub_(update.reshape(kernel.shape), alpha=size * group["lr"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with every singular value moved near one, by five Newton-Schulz iterations."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
