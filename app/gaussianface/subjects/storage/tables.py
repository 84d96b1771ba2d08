"""The tables. Any change needs a migration. Times are seconds since 1970."""

import sqlalchemy as sa

metadata = sa.MetaData()

# One row. Every write locks it first, which puts the writes of all replicas in one order.
state = sa.Table(
    "state",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("counter", sa.BigInteger, nullable=False),
    # Templates were removed or replaced since their table was last rewritten.
    sa.Column("unscrubbed", sa.Boolean, nullable=False),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("method", sa.Text, nullable=False),
    sa.Column("archive", sa.LargeBinary, nullable=False),
)

subjects = sa.Table(
    "subjects",
    metadata,
    # The counter's value at enrolment, and so never used twice.
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("active_at", sa.Double, nullable=False),
    # The counter's value when the subject's faces last changed.
    sa.Column("changed", sa.BigInteger, nullable=False, index=True),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("failed_at", sa.Double, nullable=False),
)

faces = sa.Table(
    "faces",
    metadata,
    sa.Column("subject", sa.ForeignKey("subjects.number", ondelete="CASCADE"), primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("model", sa.ForeignKey("models.id"), nullable=False, index=True),
    sa.Column("created_at", sa.Double, nullable=False),
    # Which encryption key sealed the template; empty for none.
    sa.Column("sealed_by", sa.Text, nullable=False),
    sa.Column("template", sa.LargeBinary, nullable=False),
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
    sa.Column("subject_id", sa.Text, index=True),
    sa.Column("decision", sa.Text),
    sa.Column("model", sa.Text),
)
