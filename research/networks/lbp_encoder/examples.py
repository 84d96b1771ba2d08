"""The encoder's examples: each copy's reduced histograms, and what the teacher saw in its face."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gaussianface.arrays import Floats, Integers, Pixels
from gaussianface.features.lbp import BINS, lbp_bins
from gaussianface.features.lbp_encoder import CELLS, TOP, cell_histograms
from gaussianface.imaging.crop_frames import NETWORK_FRAME, PAPER_FRAME
from gaussianface.imaging.geometry import transform
from gaussianface.training.progress import track
from research.networks.descriptor.teacher import Targets
from research.networks.lbp_encoder.network import COMPONENTS, DIMENSIONS, GUIDES, Guide
from research.networks.lbp_encoder.views import CANVAS, FaceSource

COPIES, FACES_AT_ONCE, FIRST_FACES = 3, 16, 1024
LEVELS = 24  # Steps of a stored byte in one standard deviation.


class CellPca(NamedTuple):
    """One PCA for all cells. Mirroring a cell keeps each component, or changes only its sign."""

    mean: Floats
    axes: Floats
    """Shape (BINS, COMPONENTS)."""
    signs: Floats

    @classmethod
    def of(cls, histograms: Floats) -> Self:
        """`histograms` has shape (cells, BINS)."""
        mirror = _mirrored_bins()
        both = np.vstack([histograms, histograms[:, mirror]])
        variances, axes = (each[..., -COMPONENTS:] for each in np.linalg.eigh(np.cov(both.T)))
        signs = np.sign(np.vecdot(axes.T, axes[mirror].T))
        # Whitening by half keeps the noisy last components from outweighing the first.
        scales = (variances * variances.mean()) ** -0.25
        return cls(both.mean(0), (axes * scales).astype(np.float32), signs.astype(np.float32))


class Examples(NamedTuple):
    pca: CellPca
    cells: Tensor
    """In bytes, of shape (faces, COPIES, 24, 20, COMPONENTS)."""
    embeddings: Tensor
    maps: list[Tensor]
    """One for each of `GUIDES`, in bytes, of shape (faces, rows, columns, channels)."""

    @classmethod
    def cached(
        cls, path: Path, source: FaceSource, teacher: Callable[[Pixels], Targets], faces: int
    ) -> Self:
        if not path.exists():
            pca, *rest = _make(source, teacher, faces)
            torch.save([[*map(torch.tensor, pca)], *rest], unfinished := path.with_suffix(".part"))
            unfinished.replace(path)
        stored, *rest = torch.load(path)
        return cls(CellPca(*(each.numpy() for each in stored)), *rest)


def _make(source: FaceSource, teacher: Callable[[Pixels], Targets], faces: int) -> Examples:
    def draw(start: int) -> tuple[Floats, list[Tensor]]:
        """The copies' histograms; and the teacher's embeddings, then its maps on our grids."""
        rng = np.random.default_rng(start)
        some = [source.face(number, rng) for number in range(start, start + FACES_AT_ONCE)]
        copies = [[cell_histograms(source.copy(x, rng)) for _ in range(COPIES)] for x in some]
        seen = teacher(np.stack([NETWORK_FRAME.cut(each, CANVAS.landmarks) for each in some]))
        maps = [_on_grid(seen.maps[guide.block].float(), guide) for guide in GUIDES]
        return np.array(copies), [seen.embeddings, *maps]

    starts = range(0, faces, FACES_AT_ONCE)
    histograms, outputs = zip(*map(draw, starts[: FIRST_FACES // FACES_AT_ONCE]), strict=True)
    pca = CellPca.of(np.concatenate(histograms[:2]).reshape(-1, BINS))
    sizes = [DIMENSIONS, *(guide.channels for guide in GUIDES)]
    reducers = [*map(_reducer, map(torch.cat, zip(*outputs, strict=True)), sizes)]
    parts: list[Tensor] = []
    for start in track(starts, "Labelling faces", len(starts)):
        copies, targets = draw(start)
        embeddings, *maps = (reduce(each) for reduce, each in zip(reducers, targets, strict=True))
        cells = torch.from_numpy(copies @ pca.axes - pca.mean @ pca.axes)
        rows = [_in_bytes(cells), functional.normalize(embeddings), *map(_in_bytes, maps)]
        count = len(starts) * FACES_AT_ONCE
        parts = parts or [each.new_empty(count, *each.shape[1:]) for each in rows]
        for part, each in zip(parts, rows, strict=True):
            part[start : start + FACES_AT_ONCE] = each
    return Examples(pca, parts[0], parts[1], parts[2:])


def _on_grid(maps: Tensor, guide: Guide) -> Tensor:
    """The teacher's maps where the encoder's own places lie: (views, rows, columns, channels)."""
    step = CELLS.side * guide.cells
    down, across = (
        np.indices((CELLS.rows // guide.cells, CELLS.columns // guide.cells)) + 0.5
    ) * step
    places = transform(NETWORK_FRAME.matrix(PAPER_FRAME.landmarks), np.dstack([across, down + TOP]))
    # Each of the teacher's strides centres its first output on its first input.
    grid = torch.tensor(2 * places / 112 - 1 + 1 / maps.shape[-1], dtype=torch.float32)
    grid = grid.expand(len(maps), -1, -1, -1)
    sampled = functional.grid_sample(maps, grid, padding_mode="border", align_corners=False)
    return sampled.permute(0, 2, 3, 1)


def _reducer(outputs: Tensor, size: int) -> Callable[[Tensor], Tensor]:
    """A PCA of the last axis, about each place's own mean. Its results have a mean square of 1."""
    mean = outputs.mean(0)
    rows = (outputs - mean).flatten(0, -2)
    variances, axes = torch.linalg.eigh(rows.T @ rows / len(rows))
    axes = axes[:, -size:] / variances[-size:].mean().sqrt()
    return lambda each: (each - mean) @ axes


def _in_bytes(values: Tensor) -> Tensor:
    return (LEVELS * values).round().clamp(-127, 127).to(torch.int8)


def _mirrored_bins() -> Integers:
    """The bin that each becomes when the picture is flipped. Noise shows every pattern."""
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    mirror = np.arange(BINS)
    mirror[lbp_bins(noise)] = lbp_bins(noise[:, ::-1])[..., ::-1]
    return mirror
