"""The tables. Any change needs a migration. Times are seconds since 1970."""

import sqlalchemy as sa

metadata = sa.MetaData()

# One row. Every write locks it first, which puts the writes of all replicas in one order.
state = sa.Table(
    "state",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("counter", sa.BigInteger, nullable=False),
    # Templates or ids were removed since the database's files were last cleared of them.
    sa.Column("unscrubbed", sa.Boolean, nullable=False),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("method", sa.Text, nullable=False),
    sa.Column("archive", sa.LargeBinary, nullable=False),
    sa.Column(
        "site", sa.Text
    ),  # JSON: the site's thresholds with which it was last served, if any.
)

subjects = sa.Table(
    "subjects",
    metadata,
    # The counter's value at enrolment, and so never used twice.
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("active_at", sa.Double, nullable=False),
    # The counter's value when the subject's faces, details or lock last changed.
    sa.Column("changed", sa.BigInteger, nullable=False, index=True),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("failed_at", sa.Double, nullable=False),
    sa.Column("name", sa.Text),
    # The id and the name as `details.search_text` folds them.
    sa.Column("search_text", sa.Text, nullable=False, server_default=""),
    sa.Column("valid_from", sa.Double),
    sa.Column("valid_until", sa.Double),
    sa.Column("suspended", sa.Boolean, nullable=False, server_default=sa.false()),
)

faces = sa.Table(
    "faces",
    metadata,
    sa.Column("subject", sa.ForeignKey("subjects.number", ondelete="CASCADE"), primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("model", sa.ForeignKey("models.id"), nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    # Which encryption key sealed the template; empty for none.
    sa.Column("sealed_by", sa.Text, nullable=False),
    sa.Column("template", sa.LargeBinary, nullable=False),
    # The CRC-32 of `template`. Maintenance adds it to templates that were stored without.
    sa.Column("checksum", sa.BigInteger),
    sa.Index("ix_faces_model_subject", "model", "subject"),
    sa.Index("ix_faces_id", "id"),
)

# Tells replicas whom to forget. It holds numbers, and no name.
removals = sa.Table(
    "removals",
    metadata,
    sa.Column("subject", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("changed", sa.BigInteger, nullable=False, index=True),
)

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("subject_id", sa.Text),
    sa.Column("decision", sa.Text),
    sa.Column("model", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("request_id", sa.Text),
    # Each filter reads its entries in order, and tests the other filters within its index.
    sa.Index("ix_audit_by_subject", "subject_id", "time", "number"),
    sa.Index("ix_audit_by_key", "key", "time", "number", "decision", "action"),
    sa.Index("ix_audit_by_decision", "decision", "time", "number", "action", "key"),
    sa.Index("ix_audit_by_action", "action", "time", "number", "key"),
)

# Named API keys. `id` is what `audit.key` holds, and `digest` is the secret's SHA-256.
keys = sa.Table(
    "keys",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("max_fmr", sa.Double),
    sa.Column("require_liveness", sa.Boolean, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("revoked_at", sa.Double),
)

# Hashes of the ids erased in the last few minutes, which tries under way must not write back.
erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
)
