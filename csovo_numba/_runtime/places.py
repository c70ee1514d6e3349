"""The folders that may hold the compile cache, and the checksummed files in them.

The files are pickles, so whoever can write one can run code in every process that reads it. Hence all may read what we
write, only its owner may change it, and nothing is read that a stranger could have put there.
"""

import contextlib
import hashlib
import os
import stat
import sys
from pathlib import Path
from typing import NamedTuple

import numba

PACKAGE_FOLDER = Path(__file__).parent.parent
_NAME = "csovo-numba"


class Place(NamedTuple):
    """A folder of the cache. Files are named by their paths inside it, so it may be moved."""

    folder: Path

    @property
    def is_in_package(self) -> bool:
        return self.folder.parent == PACKAGE_FOLDER / "__pycache__"

    def read(self, name: str) -> bytes | None:
        """None if the file is missing, damaged or not to be trusted."""
        with contextlib.suppress(OSError):
            if self._trusts(self.folder.stat()):
                with (self.folder / name).open("rb") as file:
                    stored = file.read() if self._trusts(os.fstat(file.fileno())) else b""
                if stored[:32] == _checksum(name, stored[32:]):
                    return stored[32:]
        return None

    def why_unwritable(self) -> str | None:
        """None if it can be written to; the folder then exists."""
        try:
            _make_folder(self.folder)
            if not self._trusts(status := self.folder.stat()):
                is_open = _is_shared(status)
                return "other users can write to it" if is_open else "it is another user's, inside a shared folder"
        except OSError as error:
            return error.strerror or str(error)
        return None if self.folder.is_dir() and os.access(self.folder, os.W_OK) else "it is not a writable folder"

    def write(self, name: str, body: bytes) -> None:
        """Raises OSError if it cannot. A reader finds the whole file or none."""
        if reason := self.why_unwritable():
            raise PermissionError(reason)
        if self.is_in_package:
            _let_all_read(self.folder.parent)  # Python made it, under the umask
        path = self.folder / name
        _make_folder(path.parent)
        draft = path.with_name(f"{os.urandom(6).hex()}.tmp")
        try:
            with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o644)) as file:
                file.write(_checksum(name, body) + body)
            _let_all_read(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _trusts(self, status: os.stat_result) -> bool:
        """Inside the package, Python itself runs what it finds."""
        if self.is_in_package or not hasattr(os, "geteuid"):
            return True
        return not _is_shared(status) and (status.st_uid in (0, os.geteuid()) or self._was_given_to(status.st_uid))

    def _was_given_to(self, user: int) -> bool:
        """Whether that user owns the folder, and could not just have taken its name in a shared one such as /tmp."""
        above = {*self.folder.parents, *self.folder.resolve().parents}
        return self.folder.stat().st_uid == user and not any(_is_shared(folder.stat()) for folder in above)


def places() -> list[Place]:
    """In the order in which they are read, and tried for writing."""
    named = [Path(numba.config.CACHE_DIR).absolute()] if numba.config.CACHE_DIR else []
    folders = [*named, PACKAGE_FOLDER / "__pycache__", *_users_cache_folder()]
    return [Place(folder / _NAME) for folder in folders]


def _users_cache_folder() -> list[Path]:
    variable, usual = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    folder = Path(os.environ.get(variable) or os.path.expanduser(usual))
    return [folder] if folder.is_absolute() else []  # without a home, the tilde stays


def _checksum(name: str, body: bytes) -> bytes:
    return hashlib.sha256(name.encode() + body).digest()


def _is_shared(status: os.stat_result) -> bool:
    """Root's group does not count, nor does a user's private one, which has that user's number."""
    is_shared_group = status.st_mode & stat.S_IWGRP and status.st_gid not in (0, status.st_uid)
    return bool(status.st_mode & stat.S_IWOTH or is_shared_group)


def _make_folder(folder: Path) -> None:
    if not folder.exists() and folder != folder.parent:
        _make_folder(folder.parent)
        with contextlib.suppress(FileExistsError):
            folder.mkdir(0o755)
            _let_all_read(folder)


def _let_all_read(path: Path) -> None:
    with contextlib.suppress(OSError):  # it is someone else's, or the file system has no modes
        mode = stat.S_IMODE(path.stat().st_mode)
        wanted = mode | (0o555 if path.is_dir() else 0o444)
        if wanted != mode:
            path.chmod(wanted)
