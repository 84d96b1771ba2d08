"""A webhook's address and secret can be encrypted. Maintenance encrypts the released ones."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("webhooks", sa.Column("sealed_by", sa.Text, nullable=False, server_default=""))
    if op.get_bind().dialect.name == "postgresql":
        for column in ("url", "secret"):
            # PostgreSQL's statistics hold samples of the plain text. Restating the type drops them.
            op.execute(f"ALTER TABLE webhooks ALTER {column} TYPE text")
            op.execute(f"ALTER TABLE webhooks ALTER {column} SET STATISTICS 0")
