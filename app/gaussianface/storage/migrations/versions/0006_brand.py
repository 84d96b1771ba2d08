"""The name, logo and colour that a collection's challenges show."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name in ("display_name", "logo", "colour"):
        op.add_column("collections", sa.Column(name, sa.Text))
