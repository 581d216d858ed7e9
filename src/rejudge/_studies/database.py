"""Opening the study's database for the one server that may write to it."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from rejudge._io.study_database import (
    APPLICATION_ID,
    FORMAT_VERSION,
    check_format,
    is_study_database,
)
from rejudge._runtime.errors import InputError


def new_token() -> str:
    """128 random bits, fit for a link."""
    return secrets.token_urlsafe(16)


def now() -> str:
    """The time, as the database stores it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Database:
    """One connection, which requests use in turn."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection
        self._turn = threading.Lock()
        self._waiting: set[int] = set()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's changes are on the disk when it ends, or else none of them."""
        self._waiting.add(threading.get_ident())
        with self._turn:
            self._waiting.remove(threading.get_ident())
            try:
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    yield self._connection
            finally:
                if not self._waiting:
                    self._fold_log()

    def _fold_log(self) -> None:
        """Bring the main file up to date, since people copy it without its side files.

        This costs three times as much as a commit, so it waits for a lull. Should it fail, the
        answers are still safe in the log.
        """
        with suppress(sqlite3.OperationalError):
            self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    """Open the database, making it if need be, and keep other servers away from it."""
    _prepare_file(path)
    with _only_server(path), closing(_connect(path)) as connection:
        try:
            yield Database(path, connection)
        finally:
            # A plain file can be read anywhere, even from a read-only folder. Should someone be
            # reading at this moment, the file stays as it is, which is just as safe.
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA journal_mode = DELETE")


def _prepare_file(path: Path) -> None:
    try:
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
        if path.is_file() and (not path.stat().st_size or is_study_database(path)):
            return
    except OSError as error:
        raise InputError(
            f"{path} cannot be opened or made: {error.strerror}. Choose another file with --db."
        ) from error
    raise InputError(f"{path} is not a study database. Choose another file with --db.")


@contextmanager
def _only_server(path: Path) -> Iterator[None]:
    """SQLite's lock on a side file: it is portable, and goes with the process however that ends."""
    lock_path = Path(f"{path.resolve()}-lock")
    try:
        lock = sqlite3.connect(lock_path, timeout=0, isolation_level=None)
    except sqlite3.Error as error:
        raise _unusable(path, error) from error
    with closing(lock):
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise _unusable(path, error) from error
            raise InputError(
                f"Another `rejudge collect` is serving {path}. Stop it, or choose another file "
                "with --db."
            ) from error
        try:
            yield
        finally:
            with suppress(OSError):
                lock_path.unlink()


def _connect(path: Path) -> sqlite3.Connection:
    try:
        connection = sqlite3.connect(path.resolve(), isolation_level=None, check_same_thread=False)
    except sqlite3.Error as error:
        raise _unusable(path, error) from error
    try:
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            path.chmod(0o600)
            connection.executescript(_creation_script())
        check_format(connection, path)
        # The write-ahead log lets analyses read while judges write. It is synced at every commit.
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON"
        )
    except (sqlite3.Error, OSError, InputError) as error:
        connection.close()
        if isinstance(error, InputError):
            raise
        raise _unusable(path, error) from error
    connection.row_factory = sqlite3.Row
    return connection


def _creation_script() -> str:
    schema = files("rejudge._studies").joinpath("schema.sql").read_text(encoding="utf-8")
    return (
        f"BEGIN; PRAGMA application_id = {APPLICATION_ID}; "
        f"PRAGMA user_version = {FORMAT_VERSION};\n{schema}\nCOMMIT"
    )


def _unusable(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path} cannot be used ({error}). Check that it and its folder are writable, or choose "
        "another file with --db."
    )
