import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from urllib.parse import quote

import pytest

from gaussianface.settings import Settings
from gaussianface.storage.database import Database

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


def test_a_checkpoint_waits_for_another_processs_commit(tmp_path):
    with closing(Database.in_file(tmp_path / "db")) as database, ThreadPoolExecutor(1) as pool:
        with database.writing():
            pass
        with closing(sqlite3.connect(database.file)) as other:
            other.execute("UPDATE state SET counter = 7")
            checkpoint = pool.submit(database.checkpoint)
            assert not wait([checkpoint], timeout=0.3).done
            other.commit()
        assert checkpoint.result() == 0
