"""The data folder: its usual place, its one writer, and files that only its user can read."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from storage import InUse

LOG_NAME = "audit.jsonl"


def default_folder() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home()) / "Remit"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "Remit"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "remit"


def private(path: str, flags: int) -> int:
    """An `opener` for `open` that creates files for this user alone."""
    return os.open(path, flags, 0o600)


def claim(folder: Path) -> BinaryIO:
    """Become the folder's one writer until the returned file is closed or the process dies."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = open(folder / "lock", "ab", opener=private)  # noqa: SIM115
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        lock.close()
        raise InUse(f"another Remit is already running on {folder}") from None
    return lock


def flush(descriptor: int) -> None:
    """Return once what was written is on the disk itself."""
    if sys.platform == "linux":
        os.fdatasync(descriptor)
    elif sys.platform == "darwin":  # there, fsync stops at the drive's cache
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def flush_names(folder: Path) -> None:
    """Make new and renamed files in `folder` durable. Windows cannot open a folder to do so."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file durably. A crash leaves the old content or the new, never a mixture."""
    draft = path.with_name(path.name + ".new")
    with open(draft, "wb", opener=private) as file:
        file.write(content)
        file.flush()
        flush(file.fileno())
    draft.replace(path)
    flush_names(path.parent)
