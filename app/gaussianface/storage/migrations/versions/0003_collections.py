"""Collections, groups, consent, narrow keys and the ledger. Released rows go to `default`."""

import secrets
import time

import sqlalchemy as sa
from alembic import op

from gaussianface.storage.search_text import search_text

revision = "0003"
down_revision = "0002"

ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
AUDIT_INDEXES = {
    "ix_audit_by_time": ["time", "number"],
    "ix_audit_by_subject": ["subject_id", "time", "number"],
    "ix_audit_by_key": ["key", "time", "number", "decision", "action"],
    "ix_audit_by_decision": ["decision", "time", "number", "action", "key"],
    "ix_audit_by_action": ["action", "time", "number", "key"],
}
# PostgreSQL's statistics would keep samples of these columns after their rows were deleted.
UNSAMPLED = [("former_ids", "id"), ("erasures", "digest")]
UNSAMPLED += [("challenges", name) for name in ("new_id", "terms", "evidence", "outcome")]


def upgrade() -> None:
    _add_collections()
    _change_subjects()
    _change_faces()
    _change_keys()
    _change_trail()
    _add_ledger()
    _add_webhooks()
    _add_site_thresholds()
    _add_challenges()
    if op.get_bind().dialect.name == "postgresql":
        for table, column in UNSAMPLED:
            op.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")


def _collection(*, primary_key: bool = False) -> sa.Column[int]:
    return sa.Column(
        "collection", sa.BigInteger, primary_key=primary_key, nullable=False, server_default="0"
    )


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def _add_collections() -> None:
    collections = op.create_table(
        "collections",
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text, unique=True),
        sa.Column("abandoned_at", sa.Double),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
        _flag("require_consent"),
        sa.Column("consent_notice", sa.Text),
        sa.Column("subject_retention_days", sa.Double),
        sa.Column("audit_retention_days", sa.Double),
    )
    default = {"number": 0, "id": "default", "secret": secrets.token_hex(16)}
    op.bulk_insert(collections, [default | {"created_at": time.time()}])


def _change_subjects() -> None:
    op.drop_index("ix_subjects_changed")
    # This gives SQLite's unnamed constraint the name that PostgreSQL gave it.
    names = {"uq": "%(table_name)s_%(column_0_name)s_key"}
    with op.batch_alter_table("subjects", naming_convention=names) as table:
        table.add_column(_collection())
        table.add_column(sa.Column("groups", sa.Text, nullable=False, server_default="/"))
        table.add_column(sa.Column("consent_at", sa.Double))
        table.add_column(sa.Column("consent_method", sa.Text))
        table.add_column(sa.Column("consent_notice", sa.Text))
        table.add_column(sa.Column("id_since", sa.Double))
        table.drop_constraint("subjects_id_key", type_="unique")
        table.create_unique_constraint("subjects_by_id", ["collection", "id"])
        table.create_unique_constraint("subjects_by_number", ["collection", "number"])
        table.create_unique_constraint("subjects_by_change", ["collection", "changed", "number"])
    connection = op.get_bind()
    if rows := connection.execute(sa.text("SELECT number, id, name FROM subjects")).all():
        connection.execute(
            sa.text("UPDATE subjects SET search_text = :text WHERE number = :number"),
            [{"number": row.number, "text": search_text(row.id, row.name)} for row in rows],
        )
    owner = sa.ForeignKey("subjects.number", ondelete="CASCADE")
    op.create_table(
        "former_ids",
        sa.Column("subject", sa.BigInteger, owner, primary_key=True),
        sa.Column("until", sa.Double, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        _collection(),
        sa.UniqueConstraint("collection", "id", "subject", "until", name="former_ids_by_id"),
    )
    op.drop_index("ix_removals_changed")
    op.add_column("removals", _collection())
    op.create_index("ix_removals_by_change", "removals", ["collection", "changed"])


def _change_faces() -> None:
    op.drop_index("ix_faces_model_subject")
    op.drop_index("ix_faces_id")
    with op.batch_alter_table("faces") as table:
        table.add_column(_collection())
        table.create_unique_constraint("faces_by_model", ["model", "subject", "id"])
        table.create_unique_constraint("faces_by_id", ["id", "subject"])


def _change_keys() -> None:
    op.add_column("keys", _collection())
    op.add_column("keys", _flag("bound"))
    op.add_column("keys", sa.Column("groups", sa.Text))
    op.add_column("keys", sa.Column("expires_at", sa.Double))
    op.add_column("keys", _flag("badge_only"))
    op.add_column("keys", _flag("challenge_only"))


def _change_trail() -> None:
    op.add_column("audit", _collection())
    op.add_column("audit", sa.Column("changes", sa.Text))
    for name, columns in AUDIT_INDEXES.items():
        op.drop_index("ix_audit_time" if name == "ix_audit_by_time" else name)
        op.create_index(name, "audit", ["collection", *columns])
    op.drop_table("erasures")  # Its rows serve only tries that are under way.
    op.create_table(
        "erasures",
        _collection(primary_key=True),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
    )


def _add_ledger() -> None:
    last_removal = sa.Column("last_removal", sa.BigInteger, nullable=False, server_default="0")
    op.add_column("state", last_removal)
    op.create_table(
        "ledger",
        sa.Column("number", ROW_NUMBER, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("collection_hash", sa.Text, nullable=False),
        sa.Column("id_hash", sa.Text, index=True),
    )


def _add_challenges() -> None:
    op.create_table(
        "challenges",
        sa.Column("id", sa.Text, primary_key=True),
        _collection(),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("subject", sa.BigInteger, sa.ForeignKey("subjects.number", ondelete="CASCADE")),
        sa.Column("new_id", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
        sa.Column("frames", sa.Integer, nullable=False, server_default="0"),
        sa.Column("frame_at", sa.Double, nullable=False, server_default="0"),
        sa.Column("counted_at", sa.Double),
        sa.Column("failed_before", sa.Double),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("progress", sa.Text),
        sa.Column("evidence", sa.LargeBinary),
        sa.Column("outcome", sa.Text),
        sa.UniqueConstraint("due_at", "id", name="challenges_by_time"),
        sa.UniqueConstraint("subject", "id", name="challenges_by_subject"),
    )


def _add_site_thresholds() -> None:
    op.create_table(
        "site_scores",
        _collection(primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("people", sa.LargeBinary, nullable=False),
        sa.Column("scores", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "calibrations",
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )


def _add_webhooks() -> None:
    def to(column: str) -> sa.ForeignKey:
        return sa.ForeignKey(column, ondelete="CASCADE")

    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("actions", sa.Text),
        sa.Column("only_collection", sa.BigInteger, to("collections.number")),
        sa.Column("created_at", sa.Double, nullable=False),
        _flag("disabled"),
        sa.Column("busy_until", sa.Double, nullable=False, server_default="0"),
        sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
        sa.Column("error", sa.Text),
        sa.Column("delivered_at", sa.Double),
    )
    op.create_table(
        "deliveries",
        sa.Column("entry", ROW_NUMBER, to("audit.number"), primary_key=True),
        sa.Column("webhook", sa.Text, to("webhooks.id"), primary_key=True),
        sa.Column("message_id", sa.Text, nullable=False),
        sa.Column("due", sa.Double, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
    )
    op.create_index("ix_deliveries_by_due", "deliveries", ["webhook", "due", "entry"])
