"""Turn the templates of an earlier release's networks into those of the shipped ones.

Both descriptors learnt to copy one teacher, so their embeddings differ by little but a rotation.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from gaussianface.arrays import Floats, unit_length
from gaussianface.models.packing import Unpacker
from gaussianface.models.shipped import shipped_folder

FILE = "template-map.npz"


@dataclass(frozen=True)
class TemplateMap:
    """new embedding = earlier embedding × rotation + offset, scaled to length 1."""

    earlier: str
    """The `checksums` of the networks whose templates it reads."""
    later: str
    rotation: Floats
    offset: Floats

    def __call__(self, template: Floats) -> Floats:
        """A template is the embedding and then the information, which stays as it is."""
        if len(template) != len(self.rotation) + 1:
            return template  # It was damaged in storage, and stays unreadable.
        embedding = unit_length(template[:-1] @ self.rotation + self.offset)
        return np.append(embedding, template[-1])


def checksums(networks: Mapping[str, str]) -> str:
    """`Manifest.networks` as one string."""
    return " ".join(networks[name] for name in sorted(networks))


@cache
def shipped_map() -> TemplateMap:
    content = (shipped_folder("model_store") / "legacy" / FILE).read_bytes()
    return Unpacker({FILE: content}).unpack(FILE, TemplateMap)
