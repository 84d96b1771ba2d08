"""Tell the user how to install a library that only training needs."""

EXTRA_OF_LIBRARY = {"matplotlib": "train", "onnx": "train", "sklearn": "train", "torch": "network"}
IN_A_CONTAINER = {
    "train": "For a container, build the image with `--build-arg TRAINING=true`.",
    "network": "The container image never holds it.",
}


def how_to_install(module: str) -> str:
    """The message for a module that could not be imported, such as `sklearn.svm`."""
    library = module.partition(".")[0]
    missing = f"This command needs {module}, which is not installed."
    if not (extra := EXTRA_OF_LIBRARY.get(library)):
        # The image leaves out most of SciPy, which every other install has whole.
        reinstall = "Install GaussianFace again with its dependencies."
        return f"{missing} {reinstall} {IN_A_CONTAINER['train']}"
    return (
        f"{missing} Install GaussianFace with its `{extra}` extra. In a checkout, run "
        f"`pip install '.[{extra}]'`. For a wheel or a git URL, run "
        f"`pip install 'gaussianface[{extra}] @ URL'`. {IN_A_CONTAINER[extra]}"
    )
