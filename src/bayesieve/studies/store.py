"""Finished replicates, in a SQLite file: each is committed whole, so a kill loses none."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bayesieve.errors import SieveError

APPLICATION_ID = 0x42535645  # "BSVE"
FORMAT_VERSION = 1  # rises with any change to what is stored

Records = list[dict[str, Any]]


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: str) -> Records | None:
        row = self._database.execute("SELECT records FROM replicates WHERE key = ?", (key,)).fetchone()
        return None if row is None else json.loads(row[0])

    def put(self, key: str, records: Records) -> None:
        text = json.dumps(records, default=lambda number: number.item())
        self._database.execute("INSERT OR IGNORE INTO replicates VALUES (?, ?)", (key, text))


@contextmanager
def open_store(path: str | Path | None) -> Iterator[Store]:
    """Open or create a store; with no path it lives in memory."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None)) as database:
            if database.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
                database.executescript(
                    f"BEGIN IMMEDIATE; PRAGMA application_id = {APPLICATION_ID};"
                    f"PRAGMA user_version = {FORMAT_VERSION};"
                    "CREATE TABLE IF NOT EXISTS replicates (key TEXT PRIMARY KEY, records TEXT NOT NULL);"
                    "COMMIT;"
                )
            if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
                raise SieveError(f"{path} is a database of something else, not a study.")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise SieveError(f"{path} was written by a newer bayesieve.")
            yield Store(database)
    except sqlite3.Error as error:
        raise SieveError(f"{path} cannot be used to store a study: {error}.") from None
