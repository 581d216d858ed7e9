"""StudyServer a study's web server."""

import errno
import os
import shlex
import socket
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

from rejudge._runtime.errors import InputError, listed, quoted
from rejudge._runtime.text import printable
from rejudge._studies.database import Database, database_path, open_database
from rejudge._studies.install import StudyTokens, install_for_people
from rejudge._studies.overview import StudyOverview, overview
from rejudge._studies.study import Study
from rejudge._studies.study_file import read_study
from rejudge._studies.truth import check_truth


@dataclass(frozen=True)
class StudyServer:
    """A server that is taking requests. It has a `shared` link, or else `personal` ones."""

    study: Study
    database: Path
    host: str
    address: str
    owner: str
    shared: str
    personal: Mapping[str, str]
    at_start: StudyOverview
    truth_warnings: list[str]
    thread: threading.Thread


def collect(
    study: str | os.PathLike[str],
    *,
    port: int = 8000,
    db: str | os.PathLike[str] | None = None,
    host: str = "127.0.0.1",
    verify: int | str | os.PathLike[str] | None = None,
) -> None:
    """Serve a study to judges' browsers until interrupted, after printing its links.

    Args:
        study: A TOML file that describes the study.
        port: The port to listen on; 0 takes any free one.
        db: The SQLite file for the answers; by default the study file's name with `.sqlite`.
            `rank`, `code` and the other verbs read it directly, even while the server runs.
        host: The address to listen on; by default only this machine can connect.
        verify: Have people judge only a sample, as the truth for the study's models: how many
            to draw, or a table with `document` and perhaps `sampled`. The sample is remembered.
    """
    sample = verify if verify is None or isinstance(verify, int) else Path(verify)
    started = serving(Path(study), port=port, db=db, host=host, verify=sample)
    with suppress(KeyboardInterrupt), started as server:
        print(_announcement(server), flush=True)
        for warning in _warnings(server):
            print(f"Warning: {warning}", file=sys.stderr)
        while server.thread.is_alive():
            time.sleep(0.2)  # an interrupted join() could leave the thread marked as ended


@contextmanager
def serving(
    path: Path,
    *,
    port: int,
    db: str | os.PathLike[str] | None,
    host: str,
    verify: int | Path | None = None,
) -> Iterator[StudyServer]:
    """Serve from a thread, which leaves signals, and a notebook's event loop, to the caller."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError(
            "Collecting needs FastAPI and uvicorn. Install rejudge with its extra `collect`, "
            "as in: pip install 'rejudge[collect]'"
        )
    study = read_study(path, verify=verify)
    warnings = check_truth(study)
    file = database_path(path, db)
    with _listen(host, port) as listener, open_database(file, "collect") as database:
        tokens = install_for_people(database, study)
        with database.transaction() as connection:
            progress = overview(connection, study)
        address = _address(listener)
        base = study.settings.url or address
        shared = "" if study.assignments else f"{base}/join/{tokens.join}"
        people = [] if shared else [judge for judge in progress.judges if judge.token]
        personal = {judge.name: f"{base}/judge/{judge.token}" for judge in people}
        owner, bound = f"{base}/owner/{tokens.owner}", listener.getsockname()[0]
        with _server_thread(study, database, tokens, listener) as thread:
            yield StudyServer(
                study, file, bound, address, owner, shared, personal, progress, warnings, thread
            )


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
    study: Study, database: Database, tokens: StudyTokens, listener: socket.socket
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


def _announcement(server: StudyServer) -> str:
    lines = [f"Collecting {server.study.kind} into {printable(str(server.database))}", ""]
    if server.study.settings.url:
        lines.insert(1, f"Have your proxy pass {server.study.settings.url}/ to {server.address}/")
    if size := server.at_start.sample:
        file = shlex.quote(printable(str(server.database)))
        lines[-1:] = [
            f"People verify {size:,} of {len(server.study.subjects):,}. Score the models with:",
            f"  rejudge {server.study.verb} {file} --truth {file}",
            "",
        ]
    if server.shared:
        lines += ["Link for judges:", f"  {server.shared}"]
    else:
        names = [printable(name) for name in server.personal]
        width = max(map(len, names), default=0)
        lines.append("Links for judges (send each judge only their own):")
        for name, link in zip(names, server.personal.values(), strict=True):
            lines.append(f"  {name:{width}}  {link}")
    lines += ["", "Owner's link (keep it private):", f"  {server.owner}", ""]
    return "\n".join([*lines, "Press Ctrl-C to stop. The links stay the same after a restart."])


def _warnings(server: StudyServer) -> Iterator[str]:
    yield from server.truth_warnings
    if unassigned := server.at_start.unassigned:
        yield f"nobody has been given {listed(unassigned)}."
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
