"""`python -m gaussianface`."""

from gaussianface.commands.cli import app

app(prog_name="gaussianface")
