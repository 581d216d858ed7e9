"""Running a study's web server."""

import errno
import os
import socket
import sqlite3
import stat
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from ipaddress import ip_address
from pathlib import Path

from rejudge._runtime.errors import InputError, quoted
from rejudge._runtime.text import printable
from rejudge._studies.database import Database, open_database
from rejudge._studies.install import Tokens, install
from rejudge._studies.study import RankingStudy, Study
from rejudge._studies.study_file import read_study


@dataclass(frozen=True)
class Running:
    """A server that is taking requests. Rankings have a `shared` link, codings `personal` ones."""

    study: Study
    database: Path
    host: str
    address: str
    owner: str
    shared: str
    personal: Mapping[str, str]
    thread: threading.Thread


def collect(
    study: str | os.PathLike[str],
    *,
    port: int = 8000,
    db: str | os.PathLike[str] | None = None,
    host: str = "127.0.0.1",
) -> None:
    """Serve a study to judges' browsers until interrupted, after printing its links.

    Args:
        study: A TOML file that describes the study.
        port: The port to listen on; 0 takes any free one.
        db: The SQLite file for the answers; by default the study file's name with `.sqlite`.
            `rank`, `code` and the other verbs read it directly, even while the server runs.
        host: The address to listen on; by default only this machine can connect.
    """
    with suppress(KeyboardInterrupt), serving(Path(study), port=port, db=db, host=host) as server:
        print(_announcement(server), flush=True)
        for warning in _warnings(server):
            print(f"Warning: {warning}", file=sys.stderr)
        while server.thread.is_alive():
            time.sleep(0.2)  # an interrupted join() could leave the thread marked as ended


@contextmanager
def serving(
    path: Path, *, port: int, db: str | os.PathLike[str] | None, host: str
) -> Iterator[Running]:
    """Serve from a thread, which leaves signals, and a notebook's event loop, to the caller."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError(
            "Collecting needs FastAPI and uvicorn. Install rejudge with its extra `collect`, "
            "as in: pip install 'rejudge[collect]'"
        )
    from rejudge._web.owner_routes import judge_progress

    study = read_study(path)
    database_path = path.with_suffix(".sqlite") if db is None else Path(db)
    with _listen(host, port) as listener, open_database(database_path) as database:
        try:
            tokens = install(database, study)
        except sqlite3.Error as error:
            raise InputError(
                f"{database_path} cannot be used ({error}). Restore it from a copy, or choose "
                "another file with --db."
            ) from error
        address = _address(listener)
        base = study.url or address
        if isinstance(study, RankingStudy):
            shared, personal = f"{base}/join/{tokens.join}", {}
        else:
            judges = judge_progress(database)
            shared, personal = "", {row["judge"]: f"{base}/judge/{row['token']}" for row in judges}
        owner, bound = f"{base}/owner/{tokens.owner}", listener.getsockname()[0]
        with _server_thread(study, database, tokens, listener) as thread:
            yield Running(study, database_path, bound, address, owner, shared, personal, thread)


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"--port cannot be {port}. Choose from 1 to 65535, or 0 for any free one.")
    if not host.strip():  # the socket layer would take this to mean every address
        raise InputError("--host is empty. Name an address of this machine, such as 127.0.0.1.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Choose another with --port.") from error
        raise InputError(
            f"Cannot listen on {quoted(host)}, port {port}: {error.strerror}. Check --host and "
            "--port."
        ) from error
    # Connections inherit this. Without it each response waits some 40 ms on a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def _server_thread(
    study: Study, database: Database, tokens: Tokens, listener: socket.socket
) -> Iterator[threading.Thread]:
    import uvicorn

    from rejudge._web.app import build_app

    # The access log stays off, since it would hold addresses and every link's secret.
    config = uvicorn.Config(
        build_app(study, database, tokens),
        access_log=False,
        log_config=None,
        log_level="error",
        server_header=False,
        http="h11",  # which limits the size of a request's head
        ws="none",
        lifespan="off",
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        server.should_exit = True
        thread.join()


def _announcement(server: Running) -> str:
    lines = [f"Collecting {server.study.kind} into {printable(str(server.database))}", ""]
    if server.study.url:
        lines.insert(1, f"Have your proxy pass {server.study.url}/ to {server.address}/")
    if server.shared:
        lines += ["Link for judges:", f"  {server.shared}"]
    else:
        names = [printable(name) for name in server.personal]
        width = max(map(len, names))
        lines.append("Links for judges (send each judge only their own):")
        for name, link in zip(names, server.personal.values(), strict=True):
            lines.append(f"  {name:{width}}  {link}")
    lines += ["", "Owner's link (keep it private):", f"  {server.owner}", ""]
    return "\n".join([*lines, "Press Ctrl-C to stop. The links stay the same after a restart."])


def _warnings(server: Running) -> Iterator[str]:
    if not ip_address(server.host).is_loopback:
        yield (
            "other machines can connect over plain HTTP, which shows links and answers to anyone "
            "on the way. Put the server behind HTTPS."
        )
    if os.name == "posix" and server.database.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):
        yield (
            f"other users can read {server.database}, which holds every link. Restrict it with "
            "`chmod 600`."
        )
