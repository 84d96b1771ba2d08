"""What a company's directory has said about people and groups."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "directory_users",
        _subject(),
        _collection(),
        sa.Column("attributes", sa.Text, nullable=False),
        sa.Column("known_badges", sa.Text, nullable=False),
        sa.Column("may_reinstate", sa.Boolean, nullable=False),
        sa.Column("modified_at", sa.Double, nullable=False),
    )
    op.create_table(
        "directory_groups",
        _collection(primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("lower_name", sa.Text, nullable=False),
        sa.Column("former_name", sa.Text),
        sa.Column("external_id", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("modified_at", sa.Double, nullable=False),
        sa.UniqueConstraint("collection", "lower_name", name="directory_groups_by_name"),
    )
    op.create_table(
        "directory_members",
        _subject(),
        sa.Column("group_id", sa.Text, primary_key=True),
        _collection(),
    )
    if op.get_bind().dialect.name == "postgresql":
        for column in ("attributes", "known_badges"):  # Statistics would keep samples of them.
            op.execute(f"ALTER TABLE directory_users ALTER {column} SET STATISTICS 0")


def _subject() -> sa.Column[int]:
    owner = sa.ForeignKey("subjects.number", ondelete="CASCADE")
    return sa.Column("subject", sa.BigInteger, owner, primary_key=True, autoincrement=False)


def _collection(*, primary_key: bool = False) -> sa.Column[int]:
    return sa.Column(
        "collection",
        sa.BigInteger,
        primary_key=primary_key,
        autoincrement=False,
        nullable=False,
        server_default="0",
    )
