"""The tables. Any change needs a migration. Times are seconds since 1970.

A `CollectionTable` is exported, imported and deleted with its collection, with no further code.
A row that refers to a subject with `ondelete="CASCADE"` is deleted with that subject.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from gaussianface.storage.scope import CollectionTable, collection_column


class Names(sa.TypeDecorator[tuple[str, ...]]):
    """Names that hold no slash, stored as `/one/two/`."""

    impl, cache_ok = sa.Text, True

    def process_bind_param(self, value: Sequence[str] | None, dialect: sa.Dialect) -> str | None:
        return None if value is None else "/".join(["", *value, ""])

    def process_result_value(
        self, value: str | None, dialect: sa.Dialect
    ) -> tuple[str, ...] | None:
        return None if value is None else tuple(value.split("/")[1:-1])


ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")  # Which the database assigns.

metadata = sa.MetaData()

# One row. Every write locks it first, which puts the writes of all replicas in one order.
state = sa.Table(
    "state",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("counter", sa.BigInteger, nullable=False),
    # Templates, ids or secrets were removed since the database's files were last cleared of them.
    sa.Column("unscrubbed", sa.Boolean, nullable=False),
    # The counter's value at the last such removal.
    sa.Column("last_removal", sa.BigInteger, nullable=False, server_default="0"),
)

models = sa.Table(
    "models",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("method", sa.Text, nullable=False),
    sa.Column("archive", sa.LargeBinary, nullable=False),
    # JSON: the site's thresholds with which it was last served, if any.
    sa.Column("site", sa.Text),
)

collections = sa.Table(
    "collections",
    metadata,
    # 0 for `default`. Otherwise the counter's value at creation, and so never used twice.
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    # Null while the collection is being deleted or imported. Nothing can reach it then.
    sa.Column("id", sa.Text, unique=True),
    # If `id` is null: when maintenance may delete the rows that are left.
    sa.Column("abandoned_at", sa.Double),
    sa.Column("created_at", sa.Double, nullable=False),
    # Random. The ledger's hashes of this collection's ids are keyed with it.
    sa.Column("secret", sa.Text, nullable=False),
    sa.Column("require_consent", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("consent_notice", sa.Text),
    sa.Column("subject_retention_days", sa.Double),
    sa.Column("audit_retention_days", sa.Double),
    sa.Column("display_name", sa.Text),
    sa.Column("logo", sa.Text),  # A PNG, as a data: URL.
    sa.Column("colour", sa.Text),
)

# `subjects` and `faces` have unique constraints in place of indexes. SQLite names those after
# their table, so `scrubbing` can swap the table for a clean copy.
subjects = CollectionTable(
    "subjects",
    metadata,
    # The counter's value at enrolment, and so never used twice.
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("active_at", sa.Double, nullable=False),
    # The counter's value when the subject's faces, details or lock last changed.
    sa.Column("changed", sa.BigInteger, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("failed_at", sa.Double, nullable=False),
    sa.Column("name", sa.Text),
    # The id, name, address and badges as `search_text` folds them.
    sa.Column("search_text", sa.Text, nullable=False, server_default=""),
    sa.Column("valid_from", sa.Double),
    sa.Column("valid_until", sa.Double),
    sa.Column("suspended", sa.Boolean, nullable=False, server_default=sa.false()),
    collection_column(),
    sa.Column("groups", Names, nullable=False, server_default="/"),
    sa.Column("consent_at", sa.Double),
    sa.Column("consent_method", sa.Text),
    sa.Column("consent_notice", sa.Text),
    # Names the person for life, in the trail and the ledger. `id` may change, and be used again.
    sa.Column("uid", sa.Text, nullable=False),
    # Null if the subject has never listed any, and so has `id` as their badge.
    sa.Column("badges", Names),
    sa.Column("external_id", sa.Text),
    sa.Column("email", sa.Text),
    # Null again once they give new consent.
    sa.Column("withdrawn_at", sa.Double),
    sa.Column("former_ids", Names, nullable=False, server_default="/"),
    # Of the subjects who were merged into this one. A backup may still hold them apart.
    sa.Column("merged_uids", Names, nullable=False, server_default="/"),
    sa.Column("badge_alone", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.UniqueConstraint("collection", "uid", name="subjects_by_uid"),
    sa.UniqueConstraint("collection", "id", name="subjects_by_id"),
    sa.UniqueConstraint("collection", "number", name="subjects_by_number"),
    sa.UniqueConstraint("collection", "changed", "number", name="subjects_by_change"),
)

faces = CollectionTable(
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
    collection_column(),
    # Another subject whom the face matched when it was enrolled.
    sa.Column("twin_uid", sa.Text),
    sa.UniqueConstraint("model", "subject", "id", name="faces_by_model"),
    sa.UniqueConstraint("id", "subject", name="faces_by_id"),
)

# Who holds each badge that works now. `people.badges` keeps it in step with `subjects`.
badges = CollectionTable(
    "badges",
    metadata,
    sa.Column("subject", sa.ForeignKey("subjects.number", ondelete="CASCADE"), primary_key=True),
    sa.Column("badge", sa.Text, primary_key=True),
    collection_column(),
    sa.UniqueConstraint("collection", "badge", name="badges_by_badge"),
)

# What a company's directory last said about a person.
directory_users = CollectionTable(
    "directory_users",
    metadata,
    sa.Column("subject", sa.ForeignKey("subjects.number", ondelete="CASCADE"), primary_key=True),
    collection_column(),
    # JSON: a SCIM user, with the attributes that `directory.schema` keeps.
    sa.Column("attributes", sa.Text, nullable=False),
    # The badges that the directory then took the person to hold. An admin may have removed some.
    sa.Column("known_badges", Names, nullable=False),
    # Whether the person's suspension is the directory's own.
    sa.Column("may_reinstate", sa.Boolean, nullable=False),
    sa.Column("modified_at", sa.Double, nullable=False),
)

directory_groups = CollectionTable(
    "directory_groups",
    metadata,
    collection_column(primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    # As `subjects.groups` and `keys.groups` have it.
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("lower_name", sa.Text, nullable=False),
    # Set while the group is being renamed, and some members still have this name.
    sa.Column("former_name", sa.Text),
    sa.Column("external_id", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("modified_at", sa.Double, nullable=False),
    sa.UniqueConstraint("collection", "lower_name", name="directory_groups_by_name"),
)

# Whom the directory takes to be in each of its groups. An admin may have taken some out.
directory_members = CollectionTable(
    "directory_members",
    metadata,
    sa.Column("subject", sa.ForeignKey("subjects.number", ondelete="CASCADE"), primary_key=True),
    sa.Column("group_id", sa.Text, primary_key=True),
    collection_column(),
)

# Tells replicas whom to forget. It holds numbers, and no name.
removals = CollectionTable(
    "removals",
    metadata,
    sa.Column("subject", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("changed", sa.BigInteger, nullable=False),
    collection_column(),
    sa.Index("ix_removals_by_change", "collection", "changed"),
    info={"exported": False},
)

audit = CollectionTable(
    "audit",
    metadata,
    sa.Column("number", ROW_NUMBER, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("subject_id", sa.Text),
    sa.Column("decision", sa.Text),
    sa.Column("model", sa.Text),
    sa.Column("score", sa.Double),
    sa.Column("request_id", sa.Text),
    collection_column(),
    sa.Column("changes", sa.Text),
    # Whom the entry is about. Null if nobody had `subject_id`, and once they are erased.
    sa.Column("uid", sa.Text),
    # How a try went. `AuditEntry` explains these.
    sa.Column("reason", sa.Text),
    sa.Column("warnings", Names),
    sa.Column("visit_id", sa.Text),
    sa.Column("seconds", sa.Double),
    sa.Column("fmr", sa.Double),
    sa.Column("threshold", sa.Double),
    sa.Index("ix_audit_by_visit", "collection", "visit_id"),
    # Each filter reads its entries in order, and tests the other filters within its index.
    sa.Index("ix_audit_by_time", "collection", "time", "number"),
    sa.Index("ix_audit_by_subject", "collection", "subject_id", "time", "number"),
    sa.Index("ix_audit_by_uid", "collection", "uid", "time", "number"),
    sa.Index("ix_audit_by_key", "collection", "key", "time", "number", "decision", "action"),
    sa.Index("ix_audit_by_decision", "collection", "decision", "time", "number", "action", "key"),
    sa.Index("ix_audit_by_action", "collection", "action", "time", "number", "key"),
)

# What each door last said of itself. `door` is its key's name, or a configured key's id.
door_reports = CollectionTable(
    "door_reports",
    metadata,
    collection_column(primary_key=True),
    sa.Column("door", sa.Text, primary_key=True),
    # A tablet has a second row, for the command that opens its lock.
    sa.Column("relay", sa.Boolean, primary_key=True),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("problem", sa.Text),
    sa.Column("fmr", sa.Double),
    info={"exported": False},
)

# Each key's impostor scores, as `site_rates.door_scores` packs them. They hold no face and no id.
site_scores = CollectionTable(
    "site_scores",
    metadata,
    collection_column(primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("people", sa.LargeBinary, nullable=False),
    sa.Column("scores", sa.LargeBinary, nullable=False),
)

# The parts of a `SiteCalibration`, as JSON. They apply to all collections.
calibrations = sa.Table(
    "calibrations",
    metadata,
    sa.Column("part", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)

# Named API keys. `id` is what `audit.key` holds, and `digest` is the secret's SHA-256.
keys = CollectionTable(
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
    collection_column(),
    # A key that is not bound is kept in the default collection.
    sa.Column("bound", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("groups", Names),
    sa.Column("expires_at", sa.Double),
    sa.Column("badge_only", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("challenge_only", sa.Boolean, nullable=False, server_default=sa.false()),
)

# Who has signed in at the company's provider. `id` is random, and is what `audit.key` holds.
accounts = sa.Table(
    "accounts",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("issuer", sa.Text, nullable=False),
    sa.Column("external_id", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    # JSON: those that gave a role at the last sign-in. Null for none, and after a suspension.
    sa.Column("groups", sa.Text),
    # The ids of the collections in which a subject with this `external_id` is the same person.
    sa.Column("collections", Names, nullable=False),
    # Of those subjects that were deleted. Erasing one of them deletes this row.
    sa.Column("deleted_uids", Names, nullable=False),
    sa.Column("signed_in_at", sa.Double, nullable=False),
    sa.UniqueConstraint("external_id", "issuer", name="accounts_by_external_id"),
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),  # The token's SHA-256.
    sa.Column("key", sa.Text, nullable=False, index=True),  # The id of a key or of an account.
    sa.Column("role", sa.Text),  # The one that was chosen, if an account has several.
    sa.Column("expires_at", sa.Double, nullable=False),
    info={"exported": False},
)

# Hashes of the ids erased in the last few minutes, which tries under way must not write back.
erasures = CollectionTable(
    "erasures",
    metadata,
    collection_column(primary_key=True),
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    info={"exported": False},
)

# What is still to be taken out of the trail. It takes several transactions, and outlives a restart.
unfinished_erasures = CollectionTable(
    "unfinished_erasures",
    metadata,
    sa.Column("number", ROW_NUMBER, primary_key=True),
    collection_column(),
    sa.Column("uid", sa.Text),
    # The person's ids and badges, which tries may have named while nobody had them.
    sa.Column("ids", Names, nullable=False),
)

# `challenges.records` explains the states. An id is random, and so is unique everywhere.
challenges = CollectionTable(
    "challenges",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    collection_column(),
    # The token's SHA-256, and the id of the key that made the challenge.
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("purpose", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("subject", sa.ForeignKey("subjects.number", ondelete="CASCADE")),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
    # When the challenge ends unless a frame comes, or once it has ended, when the row is deleted.
    sa.Column("due_at", sa.Double, nullable=False),
    sa.Column("frames", sa.Integer, nullable=False, server_default="0"),
    sa.Column("frame_at", sa.Double, nullable=False, server_default="0"),
    # When it began to count as a failed try, and the subject's `failed_at` until then.
    sa.Column("counted_at", sa.Double),
    sa.Column("failed_before", sa.Double),
    # JSON. `evidence` holds templates, and is encrypted.
    sa.Column("terms", sa.Text, nullable=False),
    sa.Column("progress", sa.Text),
    sa.Column("evidence", sa.LargeBinary),
    sa.Column("outcome", sa.Text),
    # Of an invitation: the counter's value when it was made, and until when a try may begin.
    sa.Column("number", sa.BigInteger),
    sa.Column("open_until", sa.Double),
    sa.UniqueConstraint("due_at", "id", name="challenges_by_time"),
    sa.UniqueConstraint("subject", "id", name="challenges_by_subject"),
    info={"exported": False},
)

# Erasures, revocations and changes of access, which `backups.replay` applies after a restore.
ledger = sa.Table(
    "ledger",
    metadata,
    sa.Column("number", ROW_NUMBER, primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    # A hash that names a person, a face, an invitation, a key or a collection.
    sa.Column("target", sa.Text, nullable=False),
    # Hashes under the collection's secret: of nothing, and of the subject's id.
    sa.Column("collection_hash", sa.Text, nullable=False),
    sa.Column("id_hash", sa.Text, index=True),
    # JSON: a `ledger.Access`.
    sa.Column("access", sa.Text),
)

# Exports leave webhooks out, so that a restored copy calls nobody.
webhooks = sa.Table(
    "webhooks",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("secret", sa.Text, nullable=False),
    # Null in either means all.
    sa.Column("actions", Names),
    sa.Column("only_collection", sa.ForeignKey("collections.number", ondelete="CASCADE")),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("disabled", sa.Boolean, nullable=False, server_default=sa.false()),
    # Until then a replica is sending to it, or it is left alone after a failure.
    sa.Column("busy_until", sa.Double, nullable=False, server_default="0"),
    sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
    sa.Column("error", sa.Text),
    sa.Column("delivered_at", sa.Double),
    # Which encryption key sealed `url` and `secret`; empty for none.
    sa.Column("sealed_by", sa.Text, nullable=False, server_default=""),
    info={"exported": False},
)

# The trail's entries that wait to be sent to a webhook.
deliveries = sa.Table(
    "deliveries",
    metadata,
    sa.Column("entry", sa.ForeignKey("audit.number", ondelete="CASCADE"), primary_key=True),
    sa.Column("webhook", sa.ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("message_id", sa.Text, nullable=False),
    sa.Column("due", sa.Double, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
    sa.Index("ix_deliveries_by_due", "webhook", "due", "entry"),
    info={"exported": False},
)


def collection_tables() -> list[CollectionTable]:
    """Each comes after the tables that it refers to."""
    return [table for table in metadata.sorted_tables if isinstance(table, CollectionTable)]


def subject_columns() -> list[sa.Column[Any]]:
    """The columns of other tables that hold a subject's number."""
    columns = [column for table in collection_tables() for column in table.c]
    return [column for column in columns if column.references(subjects.c.number)]
