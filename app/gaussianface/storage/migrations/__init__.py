"""Alembic's migrations, and the longer steps that they call."""
