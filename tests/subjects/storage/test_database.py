from contextlib import closing
from urllib.parse import quote

import pytest

from gaussianface.settings import Settings
from gaussianface.subjects.storage.database import Database

LIMITS = """
    SELECT setting, source FROM pg_settings
    WHERE name IN ('lock_timeout', 'idle_in_transaction_session_timeout') ORDER BY name
"""


@pytest.mark.parametrize(
    ("options", "lock_limit"),
    [
        ("", ("10000", "session")),  # Not sent on connecting, which PgBouncer would refuse.
        ("-c work_mem=8MB", ("10000", "session")),
        ("-c lock_timeout=2s", ("2000", "client")),
    ],
)
def test_time_limits_hold_beside_the_urls_own_options(postgresql, options, lock_limit):
    url = f"{postgresql}?options={quote(options)}" if options else postgresql
    with closing(Database.of(Settings(database_url=url))) as database, database.writing() as open_:
        assert open_.exec_driver_sql(LIMITS).all() == [("60000", "session"), lock_limit]
