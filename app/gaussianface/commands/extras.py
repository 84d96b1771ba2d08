"""Tell the user how to install a library that only some commands need."""

IN_THE_TRAIN_EXTRA = ("matplotlib", "onnx", "sklearn")
IN_THE_OSDP_EXTRA = ("osdp", "serial")
IN_A_CONTAINER = "For a container, build the image with `--build-arg TRAINING=true`."


def how_to_install(module: str) -> str:
    """The message for a module that could not be imported, such as `sklearn.svm`."""
    library = module.partition(".")[0]
    missing = f"This command needs {module}, which is not installed."
    if library == "torch":  # Only `python -m research` imports it, and no wheel or image has that.
        return f"{missing} At the top of the checkout, run `pip install '.[network]'`."
    if library in IN_THE_OSDP_EXTRA:
        return f"{missing} {_steps('osdp')} The container image has it."
    if library not in IN_THE_TRAIN_EXTRA:
        # The image leaves out most of SciPy, which every other install has whole.
        return f"{missing} Install GaussianFace again with its dependencies. {IN_A_CONTAINER}"
    return f"{missing} {_steps('train')} {IN_A_CONTAINER}"


def _steps(extra: str) -> str:
    return (
        f"Install GaussianFace with its `{extra}` extra. In a checkout, run "
        f"`pip install '.[{extra}]'`. For a wheel or a git URL, run "
        f"`pip install 'gaussianface[{extra}] @ URL'`."
    )
