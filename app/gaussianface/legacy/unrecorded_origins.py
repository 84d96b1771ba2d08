"""What can be told of the parts of a bundle of format 1 or 2, which records no provenance."""

from gaussianface.models.bundle import PART_OF_FILE, Manifest
from gaussianface.results.model_card import Origin


def unrecorded_origins(manifest: Manifest) -> list[Origin]:
    """Each file's name and checksum, then the methods with the names of their training data."""
    files = [
        Origin(part=part, name=name, sha256=manifest.files[name])
        for name, part in PART_OF_FILE.items()
        if name in manifest.files
    ]
    data = dict.fromkeys(each["name"] for each in manifest.training_data)
    return [*files, Origin(part="methods", name=", ".join(manifest.methods), data=data)]
