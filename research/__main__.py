"""`python -m research`, run from the top of a checkout."""

import typer

from gaussianface.commands.errors import add_commands
from research import commands

app = typer.Typer(help="Train the shipped networks.", no_args_is_help=True, add_completion=False)
add_commands(
    app,
    commands.train_descriptor,
    commands.train_detector,
    commands.train_landmark_network,
    commands.train_lbp_encoder,
    commands.train_pose,
)
app(prog_name="python -m research")
