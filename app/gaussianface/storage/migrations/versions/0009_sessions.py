"""The people who have signed in with the company's account, and browsers' sessions."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("issuer", sa.Text, nullable=False),
        sa.Column("external_id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("groups", sa.Text),
        sa.Column("collections", sa.Text, nullable=False),
        sa.Column("deleted_uids", sa.Text, nullable=False),
        sa.Column("signed_in_at", sa.Double, nullable=False),
        sa.UniqueConstraint("external_id", "issuer", name="accounts_by_external_id"),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, index=True),
        sa.Column("role", sa.Text),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        for column in ("external_id", "name"):  # Statistics would keep samples of them.
            op.execute(f"ALTER TABLE accounts ALTER {column} SET STATISTICS 0")
