"""The `gaussianface` command and its subcommands.

Each subcommand imports what it needs inside its function. So `--help` is quick, and only the
commands that train need the training libraries.
"""
