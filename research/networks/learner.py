"""A network in training: its optimisers, its progress, and the files that let it resume."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from research.networks.muon import Muon

WEIGHT_DECAY, ADAM_RATE_FACTOR, WARM_UP_STEPS = 0.03, 2.0, 30
STEPS, SECONDS = "progress.steps", "progress.seconds"

Network = TypeVar("Network", bound=nn.Module)


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0.0
    """Processor time spent on those steps, summed over cores."""


class Learner(Generic[Network]):
    """Holds a network and two optimisers: Muon for kernels that mix channels, Adam for the rest."""

    def __init__(self, network: Network, bfloat16: bool = False) -> None:
        self.network = network
        network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.progress = Progress()
        kernels: list[Tensor] = []
        others: list[Tensor] = []
        for weights in network.parameters():
            (kernels if weights.ndim > 1 and weights.shape[1] > 1 else others).append(weights)
        self._muon = Muon(kernels, 0, WEIGHT_DECAY, bfloat16)
        self._adam = torch.optim.Adam(others, 0, betas=(0.9, 0.99), fused=True)
        self._warm_steps = 0

    def step(self, loss: Tensor, rate: float) -> None:
        """Take one step down the gradient of `loss`. New optimisers warm up to `rate` linearly."""
        loss.backward()  # type: ignore[no-untyped-call]
        self._warm_steps = min(self._warm_steps + 1, WARM_UP_STEPS)
        rate *= self._warm_steps / WARM_UP_STEPS
        for optimiser, factor in ((self._muon, 1.0), (self._adam, ADAM_RATE_FACTOR)):
            optimiser.param_groups[0]["lr"] = rate * factor
            optimiser.step()
            optimiser.zero_grad()
        self.progress.steps += 1

    def save_checkpoint(self, path: Path) -> None:
        states = [each.state_dict() for each in (self.network, self._muon, self._adam)]
        unfinished = path.with_suffix(".part")
        torch.save((vars(self.progress), self._warm_steps, states), unfinished)
        unfinished.replace(path)

    def load_checkpoint(self, path: Path) -> None:
        progress, self._warm_steps, (weights, muon, adam) = torch.load(path)
        self.progress = Progress(**progress)
        self.network.load_state_dict(weights)
        self._muon.load_state_dict(muon)
        self._adam.load_state_dict(adam)

    def save_weights(self, path: Path) -> None:
        """Write the weights in half precision, with the progress. `--start-from` reads them."""
        # Vectors keep full precision. They are small, and batch normalisation's variances can
        # overflow in half precision.
        arrays = {
            name: (each.half() if each.ndim > 1 else each).contiguous().numpy()
            for name, each in self.network.state_dict().items()
        }
        arrays |= {STEPS: np.array(self.progress.steps), SECONDS: np.array(self.progress.seconds)}
        with (unfinished := path.with_suffix(".part")).open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
        unfinished.replace(path)

    def load_weights(self, path: Path) -> None:
        with np.load(path) as file:
            arrays = dict(file)
        self.progress = Progress(int(arrays.pop(STEPS)), float(arrays.pop(SECONDS)))
        self.network.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})
