"""`python -m gaussianface`."""

from gaussianface.cli import app

app(prog_name="gaussianface")
