"""Typed records are filled by position, so their fields must follow their tables' columns."""

import pytest

from gaussianface.storage import tables
from gaussianface.storage.collections import CollectionRow
from gaussianface.storage.faces import FaceRow
from gaussianface.storage.keys import KeyRow
from gaussianface.storage.subjects import SubjectRow


@pytest.mark.parametrize(
    ("record", "table", "joined"),
    [
        (CollectionRow, tables.collections, []),
        (FaceRow, tables.faces, ["subject_id"]),
        (KeyRow, tables.keys, ["collection_id"]),
        (SubjectRow, tables.subjects, []),
    ],
)
def test_a_record_has_its_tables_columns_in_order(record, table, joined):
    assert list(record._fields) == [*table.c.keys(), *joined]
