"""The one way in which a command writes a file of the user's."""

import contextlib
import errno
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from plugwire import files
from plugwire.errors import MachineError, UsageError, is_of_the_machine

_ACL = "system.posix_acl_access"


@dataclass(frozen=True)
class Kind:
    """The files that a command may replace, because it writes such files itself."""

    name: str
    fits: Callable[[str], object]


ANY = Kind("file", lambda _: True)
"""For a file that the caller knows to be its own."""


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns a failure to write `path` into an error with the exit code of its cause."""
    try:
        yield
    except OSError as error:
        kind = MachineError if is_of_the_machine(error) else UsageError
        raise kind(f"cannot write {path}: {error.strerror}") from None


def is_stream(path: Path) -> bool:
    """Such as a pipe, or /dev/stdout even if the shell has led that to a file."""
    is_descriptor = str(path.absolute()).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return is_descriptor or (path.exists() and not path.is_file() and not path.is_dir())


def _check_is_ours(path: Path, replaces: Kind | None) -> None:
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not path.exists() or not path.stat().st_size:
        return
    with contextlib.suppress(UsageError):
        if replaces is ANY or (replaces and replaces.fits(files.read_text(path))):
            return
    what = f"is not a {replaces.name}" if replaces else "exists already"
    raise UsageError(f"{path} {what}, so it is not replaced; name another file, or remove it")


def _copy_access(old: Path, draft: Path) -> None:
    if sys.platform == "linux":
        # The folder may have given the draft an ACL that the old file lacks.
        with contextlib.suppress(OSError):
            os.removexattr(draft, _ACL)
    if sys.platform != "win32":
        for owner in (-1, old.stat().st_uid):
            with contextlib.suppress(PermissionError):
                os.chown(draft, owner, old.stat().st_gid)
    shutil.copystat(old, draft)


@contextlib.contextmanager
def _draft(path: Path, replaces: Kind | None, private: bool) -> Iterator[tuple[Path, Path]]:
    """An empty file, and the place that it is for. That is where a link at `path` leads."""
    _check_is_ours(path, replaces)
    place = Path(os.path.realpath(path))
    place.parent.mkdir(parents=True, exist_ok=True)
    if place.exists() and not os.access(place, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = place.with_name(f".plugwire-{secrets.token_hex(8)}")
    draft.touch(0o600 if private or place.exists() else 0o666, exist_ok=False)
    try:
        if place.exists() and not private:
            _copy_access(place, draft)
        yield draft, place
    finally:
        draft.unlink(missing_ok=True)


def check(path: Path, replaces: Kind | None = None) -> None:
    """Raises what `save` would, so that a bad path costs no run."""
    with explained(path):
        if not is_stream(path):
            with _draft(path, replaces, private=False):
                pass


def save(
    path: Path, content: str | bytes, replaces: Kind | None = None, *, private: bool = False
) -> None:
    """Any old file stays as it is until the new one is whole, and unless it `replaces` that kind.

    A `private` file is for its owner alone. Any other keeps the access of the one that it replaces.
    """
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with explained(path):
        if is_stream(path):
            with path.open("ab") as stream:
                stream.write(data)
            return
        with _draft(path, replaces, private) as (draft, place):
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(place)


def unused(path: Path) -> Path:
    """`path`, or else the first name like it that no file has."""
    number = 1
    found = path
    while os.path.lexists(found):
        number += 1
        found = path.with_stem(f"{path.stem}-{number}")
    return found
