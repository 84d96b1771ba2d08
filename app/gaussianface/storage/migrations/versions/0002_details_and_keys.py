"""Subjects' names and validity, checksums, named keys, site thresholds, and the trail's filters."""

import sqlalchemy as sa
from alembic import op

from gaussianface.storage.search_text import search_text

revision = "0002"
down_revision = "0001"

# PostgreSQL's statistics would keep samples of these columns after their rows were deleted.
UNSAMPLED = [
    ("faces", "template", "bytea"),
    ("faces", "id", "text"),
    ("subjects", "id", "text"),
    ("subjects", "name", "text"),
    ("subjects", "search_text", "text"),
    ("audit", "subject_id", "text"),
    ("erasures", "digest", "text"),
]


def upgrade() -> None:
    _add_columns()
    _add_tables()
    op.drop_index("ix_faces_model")
    op.drop_index("ix_audit_subject_id")
    if op.get_bind().dialect.name == "postgresql":
        for table, column, kind in UNSAMPLED:
            # Restating a column's type drops the samples that were taken, and rewrites nothing.
            op.execute(f"ALTER TABLE {table} ALTER {column} TYPE {kind}")
            op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")
    op.create_index("ix_faces_model_subject", "faces", ["model", "subject"])
    op.create_index("ix_faces_id", "faces", ["id"])
    op.create_index("ix_audit_by_subject", "audit", ["subject_id", "time", "number"])
    op.create_index("ix_audit_by_key", "audit", ["key", "time", "number", "decision", "action"])
    op.create_index(
        "ix_audit_by_decision", "audit", ["decision", "time", "number", "action", "key"]
    )
    op.create_index("ix_audit_by_action", "audit", ["action", "time", "number", "key"])


def _add_columns() -> None:
    op.add_column("subjects", sa.Column("name", sa.Text))
    op.add_column("subjects", sa.Column("search_text", sa.Text, nullable=False, server_default=""))
    op.add_column("subjects", sa.Column("valid_from", sa.Double))
    op.add_column("subjects", sa.Column("valid_until", sa.Double))
    op.add_column(
        "subjects", sa.Column("suspended", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("models", sa.Column("site", sa.Text))
    op.add_column("faces", sa.Column("checksum", sa.BigInteger))
    op.add_column("audit", sa.Column("score", sa.Double))
    op.add_column("audit", sa.Column("request_id", sa.Text))
    connection = op.get_bind()
    if rows := connection.execute(sa.text("SELECT number, id FROM subjects")).all():
        connection.execute(
            sa.text("UPDATE subjects SET search_text = :text WHERE number = :number"),
            [{"number": row.number, "text": search_text(row.id, None)} for row in rows],
        )


def _add_tables() -> None:
    op.create_table(
        "keys",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("max_fmr", sa.Double),
        sa.Column("require_liveness", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
    )
    op.create_table(
        "erasures",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
    )
