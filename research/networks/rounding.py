"""Prepare a trained network for `quantise`, so that 8 bits barely change its answers."""

import copy
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from gaussianface.arrays import Pixels

LEVELS = 64  # `quantise` gives weights this many levels on each side of zero.
# Added to the diagonal of the inputs' covariance, as a share of its mean, to keep it invertible.
DAMPING = 1e-3
BATCH = 16

Network = TypeVar("Network", bound=nn.Module)


@torch.no_grad()
def rounded(network: Network, views: Pixels) -> Network:
    """A copy of the network whose weights lie on the 8-bit grid, with nearly the same outputs.

    `views` are typical inputs, of shape (views, side, side, 3).
    """
    network = copy.deepcopy(network).eval()
    for each in list(network.modules()):
        match [*each.children()]:
            case [nn.Conv2d() as first, nn.BatchNorm2d() as second, *_]:
                each.add_module("0", nn.utils.fuse_conv_bn_eval(first, second))
                each.add_module("1", nn.Identity())
    convolutions = [each for each in network.modules() if isinstance(each, nn.Conv2d)]
    peaks = _measure(network, views, lambda _, maps: maps.amax((0, 2, 3)), torch.maximum)
    for before, depthwise in pairwise(convolutions):
        if depthwise.groups > 1:
            _level_channels(before, depthwise, peaks[depthwise])
    for convolution, products in _measure(network, views, _input_products, torch.add).items():
        _round_weights(convolution, products.double())
    return network


def _measure(
    network: nn.Module,
    views: Pixels,
    statistic: Callable[[nn.Conv2d, Tensor], Tensor],
    combine: Callable[[Tensor, Tensor], Tensor],
) -> dict[nn.Conv2d, Tensor]:
    """A statistic of each convolution's input, combined over the views."""
    found: dict[nn.Conv2d, Tensor] = {}

    def note(module: nn.Conv2d, inputs: tuple[Tensor]) -> None:
        value = statistic(module, inputs[0])
        found[module] = combine(found[module], value) if module in found else value

    hooks = [
        each.register_forward_pre_hook(note)
        for each in network.modules()
        if isinstance(each, nn.Conv2d)
    ]
    for batch in torch.from_numpy(views).permute(0, 3, 1, 2).split(BATCH):  # type: ignore[no-untyped-call]
        network(batch.float())
    for hook in hooks:
        hook.remove()
    return found


def _level_channels(before: nn.Conv2d, depthwise: nn.Conv2d, peaks: Tensor) -> None:
    """Scale each channel between two convolutions to the same peak, as all share 256 levels.

    `before` multiplies a channel by a positive factor, and `depthwise` divides by it. The ReLU
    between them commutes with that factor, so the output does not change.
    """
    assert before.bias is not None
    factors = peaks.max() / peaks.clamp(min=peaks.max() / 50)
    before.weight *= factors[:, None, None, None]
    before.bias *= factors
    depthwise.weight /= factors[:, None, None, None]


def _input_products(convolution: nn.Conv2d, maps: Tensor) -> Tensor:
    """Σ x xᵀ for each group, where x is a patch that a filter reads, plus a 1 for the bias."""
    size, padding, stride = convolution.kernel_size, convolution.padding, convolution.stride
    assert not isinstance(padding, str)
    patches = functional.unfold(maps, size, padding=padding, stride=stride)
    patches = functional.pad(patches.unflatten(1, (convolution.groups, -1)), (0, 0, 0, 1), value=1)  # type: ignore[no-untyped-call]
    products: Tensor = (patches @ patches.mT).sum(0)
    return products


def _round_weights(convolution: nn.Conv2d, products: Tensor) -> None:
    """Round the weights one input at a time, and correct each error in those not yet rounded.

    The bias takes the last correction. This is GPTQ (Frantar, Ashkboos, Hoefler and Alistarh,
    2023).
    """
    assert convolution.bias is not None
    rows = torch.column_stack([convolution.weight.flatten(1), convolution.bias])
    rows = rows.double().reshape(convolution.groups, -1, rows.shape[1])
    largest, at = rows[..., :-1].abs().max(-1)
    extreme, step = rows.gather(-1, at[..., None])[..., 0], largest.clamp(min=1e-12) / LEVELS
    diagonal = products.diagonal(dim1=1, dim2=2)
    diagonal[:, :-1] += DAMPING * diagonal[:, :-1].mean(1, keepdim=True) + 1e-6
    spread = torch.linalg.cholesky(products.inverse(), upper=True)
    for k in range(rows.shape[-1] - 1):
        nearest = (rows[..., k] / step).round().clamp(-LEVELS, LEVELS) * step
        # `quantise` takes its grid from a filter's largest weight, so that one must not move.
        error = rows[..., k] - torch.where(at == k, extreme, nearest)
        rows -= error[..., None] * (spread[:, k] / spread[:, k, k, None])[:, None]
    convolution.weight.copy_(rows[..., :-1].reshape_as(convolution.weight))
    convolution.bias.copy_(rows[..., -1].flatten())
