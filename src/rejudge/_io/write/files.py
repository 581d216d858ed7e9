"""Putting files in place: all of them or none, and never over anyone else's work."""

import errno
import filecmp
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from rejudge._io.write.earlier import State
from rejudge._io.write.outputs import Output, table_output
from rejudge._runtime.errors import InputError, counted

# What these commands write is data for later ones, and no result that a later one supersedes.
_MAKERS_OF_DATA = ("design", "simulate", "convert", "next", "ask")
_KEPT = "rejudge-previous"
_LONGEST_WAIT = 60
_MOST_NAMED = 5
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write one table in the format that the name's ending asks for."""
    write_outputs([table_output(frame, path)], inputs=(), overwrite=False)


def check_places(places: Sequence[Output], *, overwrite: bool) -> None:
    """Refuse, before any work is done, what can already be seen to fail."""
    for place in places:
        with _explaining(place.path):
            _check_writable(place.path, folder=place.is_folder)
            # A lone file may be an input, which is not known yet and has a refusal of its own.
            if place.is_folder and place.path.is_dir():
                with _locked(place.folder):
                    _replaced([place], {}, (), overwrite=overwrite)


def write_outputs(
    outputs: Sequence[Output], *, inputs: Iterable[Path], overwrite: bool
) -> tuple[str, ...]:
    """Write every file beside its destination, then swap them all in. Returns notes for the user.

    The files of the last run at each destination go, so that none passes for part of this one.
    """
    if not outputs:
        return ()
    inputs = [source for source in inputs if source.exists()]
    _check_targets(outputs, inputs)
    with ExitStack() as stack:
        scratch: dict[Path, Path] = {}
        staged: dict[Path, Path] = {}
        for output in outputs:
            with _explaining(output.path):
                stack.enter_context(_created(output.folder))
                temporary = TemporaryDirectory(prefix=".rejudge-", dir=output.folder)
                scratch[output.folder] = Path(stack.enter_context(temporary))
            for path, write in output.writers.items():
                staged[path] = scratch[output.folder] / path.name
                with _explaining(path):
                    write(staged[path])
        with _explaining(outputs[0].path):
            # In one order, so that two runs cannot each wait for the other.
            for folder in sorted({folder.resolve() for folder in scratch}):
                stack.enter_context(_locked(folder))
            old = _replaced(outputs, staged, inputs, overwrite=overwrite)
            unproven = [path for path in old if old[path] is State.UNPROVEN and not overwrite]
            shelves = {path.parent: _unused(path.parent) for path in unproven}
            for shelf in {shelf.resolve() for shelf in shelves.values()}:
                stack.enter_context(_created(shelf))
            aside = {path: scratch[path.parent] / f".old-{n}" for n, path in enumerate(old)}
        aside |= {path: shelves[path.parent] / path.name for path in unproven}
        _move_all([*aside.items(), *((new, path) for path, new in staged.items())])
    return tuple(
        f"Kept {counted(sum(path.parent == folder for path in unproven), 'file')} of an earlier"
        f" release in {shelf}, since no checksum says whether they were edited."
        for folder, shelf in shelves.items()
    )


def write_failure(what: object, error: Exception) -> InputError:
    """The refusal for a write that the system turned down."""
    # polars gives the system's number only in its message.
    number = getattr(error, "errno", None)
    if full := next((n for n in _FULL if n == number or f"(os error {n})" in str(error)), None):
        return InputError(
            f"Cannot write {what}: {os.strerror(full)}. Free some space, or choose another place."
        )
    return InputError(
        f"Cannot write {what}: {getattr(error, 'strerror', None) or error}. Close any program that"
        " has it open, or choose another place."
    )


def _check_targets(outputs: Sequence[Output], inputs: Sequence[Path]) -> None:
    taken: dict[Path, str] = {}
    for output in outputs:
        for path in dict.fromkeys([output.path, *output.writers]):
            with _explaining(path):
                _check_writable(path, folder=path not in output.writers)
                other = taken.setdefault(path.resolve(), output.option)
            if other != output.option:
                raise InputError(f"{other} and {output.option} both write {path}. Rename one.")
            if _is_among(path, inputs):
                raise InputError(f"Cannot write {path}: it is an input. Choose another place.")


def _check_writable(path: Path, *, folder: bool) -> None:
    places = (path, *path.absolute().parents)
    nearest, found = next((place, found) for place in places if (found := _status(place)))
    if nearest == path and not folder:
        if not stat.S_ISREG(found.st_mode):
            raise InputError(f"Cannot write {path}: it is not a file. Give a file's name.")
        nearest = path.parent
    if not nearest.is_dir():
        raise InputError(f"Cannot write {path}: {nearest} is not a folder. Choose another name.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write {path}: {nearest} is read-only. Choose another place.")


def _replaced(
    outputs: Sequence[Output],
    staged: Mapping[Path, Path],
    inputs: Sequence[Path],
    *,
    overwrite: bool,
) -> dict[Path, State]:
    """The files that must go, or a refusal if someone's work would go with them."""
    old: dict[Path, State] = {}
    for output in outputs:
        earlier = output.find_earlier(output.path)
        files = {path: State.FOREIGN for path in output.writers if os.path.lexists(path)}
        files |= earlier.files
        if not (overwrite or output.is_folder):
            files |= {path: State.UNCHANGED for path in files if _same(path, staged.get(path))}
        read = [path for path in files if _is_among(path, inputs)]
        problems = [
            f"{path} {state.value}"
            for path, state in files.items()
            if state in (State.CHANGED, State.FOREIGN)
        ] + [f"{path} is both an input and a table of the last run there" for path in read]
        if earlier.command in _MAKERS_OF_DATA and earlier.command != output.command:
            problems = [f"{output.path} holds the data that rejudge {earlier.command} made"]
        if problems and not overwrite:
            rest = len(problems) - _MOST_NAMED
            raise InputError(
                f"Nothing was written: {'; '.join(problems[:_MOST_NAMED])}"
                f"{f'; and {rest:,} more' if rest > 0 else ''}. Give {output.option} another"
                " place, or add --overwrite to replace or remove what is there."
            )
        old |= {path: state for path, state in files.items() if path not in read}
    return old


def _same(path: Path, other: Path | None) -> bool:
    return other is not None and path.is_file() and filecmp.cmp(path, other, shallow=False)


def _is_among(path: Path, others: Sequence[Path]) -> bool:
    found = _status(path)
    return found is not None and any(
        os.path.samestat(found, other) for other in map(_status, others) if other
    )


def _status(path: Path) -> os.stat_result | None:
    """One look at a path. Outside the lock, another run may swap the file between two looks."""
    try:
        return path.stat()
    except OSError:
        return None


def _unused(folder: Path) -> Path:
    names = (folder / (_KEPT if number == 1 else f"{_KEPT}-{number}") for number in count(1))
    return next(path for path in names if not os.path.lexists(path))


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """If one move fails or is interrupted, those before it are undone."""
    with ExitStack() as undo:
        for source, target in moves:
            with _explaining(min(source, target, key=lambda path: len(path.parts))):
                source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        raise write_failure(path, error) from None


@contextmanager
def _created(folder: Path) -> Iterator[None]:
    """A folder that a failure does not leave behind."""
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        with suppress(OSError):
            for path in new:
                path.rmdir()
        raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """One run at a time looks at a folder and changes it. The lock ends with the process."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while (handle := _lock(folder)) is None:
        if time.monotonic() > deadline:
            raise InputError(f"Cannot write in {folder}: another program has it locked. Try again.")
        time.sleep(0.02)
    try:
        yield
    finally:
        os.close(handle)


def _lock(folder: Path) -> int | None:
    if sys.platform == "win32":
        try:
            return os.open(folder / ".rejudge-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except (FileExistsError, PermissionError):
            return None
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(handle)
        return None
    except OSError:
        # Some network drives have no locks, and must still be written to.
        pass
    return handle
