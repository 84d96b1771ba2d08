"""Subjects become people, with a uid and badges. The trail says whom each entry is about."""

import hashlib
from collections import Counter, defaultdict

import sqlalchemy as sa
from alembic import op

from gaussianface.storage.migrations.pending_links import convert_links
from gaussianface.storage.migrations.trail_owners import assign_entries, uid_from

revision = "0005"
down_revision = "0004"

ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
# PostgreSQL's statistics would keep samples of these columns after their rows were deleted.
UNSAMPLED = [("badges", "badge"), ("unfinished_erasures", "ids")]
UNSAMPLED += [("subjects", name) for name in ("badges", "external_id", "email", "former_ids")]


def upgrade() -> None:
    connection = op.get_bind()
    _add_columns()
    _add_tables()
    _give_uids(connection)
    assign_entries(connection)
    op.create_index("ix_audit_by_uid", "audit", ["collection", "uid", "time", "number"])
    _find_withdrawals(connection)
    convert_links(connection)
    op.execute("INSERT INTO badges SELECT number, id, collection FROM subjects")
    op.drop_table("former_ids")
    with op.batch_alter_table("challenges") as table:
        table.drop_column("new_id")
    with op.batch_alter_table("subjects") as table:
        table.drop_column("id_since")
        table.alter_column("uid", nullable=False)
        table.create_unique_constraint("subjects_by_uid", ["collection", "uid"])
    if connection.dialect.name == "postgresql":
        for name, column in UNSAMPLED:
            op.execute(f"ALTER TABLE {name} ALTER {column} SET STATISTICS 0")


def _add_columns() -> None:
    for name in ("uid", "badges", "external_id", "email"):
        op.add_column("subjects", sa.Column(name, sa.Text))
    op.add_column("subjects", sa.Column("withdrawn_at", sa.Double))
    for name in ("former_ids", "merged_uids"):
        op.add_column("subjects", sa.Column(name, sa.Text, nullable=False, server_default="/"))
    op.add_column("faces", sa.Column("twin_uid", sa.Text))
    op.add_column("audit", sa.Column("uid", sa.Text))
    op.add_column("ledger", sa.Column("access", sa.Text))
    op.add_column("challenges", sa.Column("number", sa.BigInteger))
    op.add_column("challenges", sa.Column("open_until", sa.Double))


def _add_tables() -> None:
    def collection() -> sa.Column[int]:
        return sa.Column("collection", sa.BigInteger, nullable=False, server_default="0")

    holder = sa.ForeignKey("subjects.number", ondelete="CASCADE")
    op.create_table(
        "badges",
        sa.Column("subject", sa.BigInteger, holder, primary_key=True),
        sa.Column("badge", sa.Text, primary_key=True),
        collection(),
        sa.UniqueConstraint("collection", "badge", name="badges_by_badge"),
    )
    op.create_table(
        "unfinished_erasures",
        sa.Column("number", ROW_NUMBER, primary_key=True),
        collection(),
        sa.Column("uid", sa.Text),
        sa.Column("ids", sa.Text, nullable=False),
    )


def _give_uids(connection: sa.Connection) -> None:
    """A uid follows from the moment of enrolment, so a database and its backups agree on it."""
    rows = connection.execute(sa.text("SELECT number, id, collection, created_at FROM subjects"))
    subjects, former = rows.all(), defaultdict(list)
    for each in connection.execute(sa.text("SELECT * FROM former_ids ORDER BY until")):
        former[each.subject].append(each)
    moments = Counter((row.collection, row.created_at) for row in subjects)
    changes = []
    for row in subjects:
        shared = moments[row.collection, row.created_at] > 1
        merged = {each.created_at for each in former[row.number]} - {row.created_at}
        ids = dict.fromkeys(each.id for each in former[row.number])
        changes.append(
            {
                "number": row.number,
                "uid": uid_from(row.created_at, row.id if shared else ""),
                "ids": "/".join(["", *ids, ""]),
                "merged": "/".join(["", *map(uid_from, sorted(merged)), ""]),
            }
        )
    if changes:
        columns = "uid = :uid, former_ids = :ids, merged_uids = :merged"
        connection.execute(
            sa.text(f"UPDATE subjects SET {columns} WHERE number = :number"), changes
        )


def _find_withdrawals(connection: sa.Connection) -> None:
    """The trail may have expired, and the ledger misses a collection that got another id."""
    withdrawals = "SELECT target, time FROM ledger WHERE kind = 'consent_withdrawn' ORDER BY time"
    in_ledger = {row.target: row.time for row in connection.execute(sa.text(withdrawals))}
    candidates = """
        SELECT subjects.*, collections.id AS collection_id, (
            SELECT max(time) FROM audit WHERE audit.collection = subjects.collection
                AND audit.uid = subjects.uid AND decision = 'consent_withdrawn'
        ) AS in_trail
        FROM subjects JOIN collections ON collections.number = subjects.collection
        WHERE consent_at IS NULL
            AND NOT EXISTS (SELECT 1 FROM faces WHERE subject = subjects.number)
    """
    update = sa.text("UPDATE subjects SET withdrawn_at = :time WHERE number = :number")
    for row in connection.execute(sa.text(candidates)).all():
        times = [row.in_trail]
        for each_id in (row.id, *row.former_ids.split("/")[1:-1]):
            text = f"{row.collection_id}/{each_id}/{float(row.created_at).hex()}"
            times.append(in_ledger.get(hashlib.sha256(text.encode()).hexdigest()[:32]))
        if time := max(filter(None, times), default=None):
            connection.execute(update, {"time": time, "number": row.number})
