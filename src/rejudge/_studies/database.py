"""Opening the study's database for writing, by one `collect` and one `ask` at a time."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from secrets import token_urlsafe

from rejudge._io.study_database import (
    FORMAT_VERSION,
    format_version,
    is_study_database,
    read_only,
)
from rejudge._runtime.errors import InputError
from rejudge._studies.formats import create, migrate

# By command: the ending of its lock file, and what it does with the database.
_LOCKS = {"collect": ("-lock", "serving"), "ask": ("-ask-lock", "filling")}
_BUSY_SECONDS = 60  # for the other command's start, which may write many tasks


def new_token() -> str:
    """128 random bits, fit for a link."""
    return token_urlsafe(16)


def now() -> str:
    """The time, as the database stores it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Database:
    """One connection, which requests use in turn."""

    def __init__(self, path: Path, connection: sqlite3.Connection, *, is_shared: bool) -> None:
        self.path = path
        self.is_shared = is_shared  # the other command was running when this one started
        self.fold_interval = 0.0
        self._folded = 0.0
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
                if not self._waiting and time.monotonic() >= self._folded + self.fold_interval:
                    self._fold_log()

    def _fold_log(self) -> None:
        """Bring the main file up to date, since people copy it without its side files.

        This costs three times as much as a commit, so it waits for a lull. Should it fail, the
        answers are still safe in the log.
        """
        with suppress(sqlite3.OperationalError):
            self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        self._folded = time.monotonic()


@contextmanager
def open_database(path: Path, command: str) -> Iterator[Database]:
    """Open the database, making or migrating it if need be, and keep the same command away."""
    _prepare_file(path)
    with _alone(path, command):
        is_shared = any(_is_running(path, other) for other in _LOCKS if other != command)
        with closing(_connect(path, is_shared=is_shared)) as connection:
            try:
                yield Database(path, connection, is_shared=is_shared)
            except sqlite3.Error as error:
                raise _unusable(path, error) from error
            finally:
                # A plain file can be read anywhere, even from a read-only folder. Should someone
                # have it open at this moment, the file stays as it is, which is just as safe.
                with suppress(sqlite3.OperationalError):
                    connection.executescript(
                        "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE"
                    )


@contextmanager
def open_copy(path: Path) -> Iterator[Database]:
    """A private copy of the database, or a new one, on which to try a run."""
    with closing(sqlite3.connect("", isolation_level=None, check_same_thread=False)) as copy:
        if path.exists() and path.stat().st_size:
            with read_only(path) as original:
                original.backup(copy)
        _set_up(copy, path)
        yield Database(path, copy, is_shared=False)


def database_path(study: Path, db: str | PathLike[str] | None) -> Path:
    return study.with_suffix(".sqlite") if db is None else Path(db)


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
def _alone(path: Path, command: str) -> Iterator[None]:
    """SQLite's lock on a side file: it is portable, and goes with the process however that ends."""
    ending, activity = _LOCKS[command]
    lock_path = Path(f"{path.resolve()}{ending}")
    try:
        lock = sqlite3.connect(lock_path, timeout=0.2, isolation_level=None)
    except sqlite3.Error as error:
        raise _unusable(path, error) from error
    with closing(lock):
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise _unusable(path, error) from error
            raise InputError(
                f"Another `rejudge {command}` is {activity} {path}. Stop it, or choose another "
                "file with --db."
            ) from error
        try:
            yield
        finally:
            with suppress(OSError):
                lock_path.unlink()


def _is_running(path: Path, command: str) -> bool:
    address = Path(f"{path.resolve()}{_LOCKS[command][0]}").as_uri()
    try:
        with closing(sqlite3.connect(f"{address}?mode=ro", uri=True, timeout=0)) as lock:
            lock.execute("SELECT * FROM sqlite_master")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _connect(path: Path, *, is_shared: bool) -> sqlite3.Connection:
    try:
        connection = sqlite3.connect(
            path.resolve(), _BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
    except sqlite3.Error as error:
        raise _unusable(path, error) from error
    try:
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            path.chmod(0o600)
        elif format_version(connection, path) < FORMAT_VERSION and is_shared:
            raise InputError(f"An earlier release is serving {path}. Stop that server first.")
        _set_up(connection, path)
        # The write-ahead log lets analyses read while judges write. It is synced at every commit.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    except (sqlite3.Error, OSError, InputError) as error:
        connection.close()
        if isinstance(error, InputError):
            raise
        raise _unusable(path, error) from error
    return connection


def _set_up(connection: sqlite3.Connection, path: Path) -> None:
    if not connection.execute("PRAGMA page_count").fetchone()[0]:
        create(connection)
    if format_version(connection, path) < FORMAT_VERSION:
        migrate(connection)
    connection.execute("PRAGMA foreign_keys = ON")
    connection.row_factory = sqlite3.Row


def _unusable(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path} cannot be used ({error}). Check that it is writable and its disk not full, or "
        "choose another file with --db."
    )
