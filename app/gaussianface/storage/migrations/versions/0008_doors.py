"""People who pass by badge alone, how each try went, and what doors last reported."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    alone = sa.Column("badge_alone", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("subjects", alone)
    for name in ("reason", "warnings", "visit_id"):
        op.add_column("audit", sa.Column(name, sa.Text))
    for name in ("seconds", "fmr", "threshold"):
        op.add_column("audit", sa.Column(name, sa.Double))
    op.create_index("ix_audit_by_visit", "audit", ["collection", "visit_id"])
    op.create_table(
        "door_reports",
        sa.Column(
            "collection", sa.BigInteger, primary_key=True, autoincrement=False, server_default="0"
        ),
        sa.Column("door", sa.Text, primary_key=True),
        sa.Column("relay", sa.Boolean, primary_key=True),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("fmr", sa.Double),
    )
