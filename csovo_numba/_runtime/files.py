"""Writing files so that a failure leaves the earlier ones whole."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any


def replace_files(contents: Mapping[str, Iterable[Any]]) -> None:
    """Write a draft of each from its pieces of bytes, and rename them once all are whole."""
    targets = {name: _target(name) for name in contents}
    drafts = {name: target.with_name(f".{os.urandom(8).hex()}.tmp") for name, target in targets.items()}
    try:
        for name, pieces in contents.items():
            with _naming(name):
                _write(drafts[name], pieces, like=targets[name])
        for name, draft in drafts.items():
            with _naming(name):
                os.replace(draft, targets[name])
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def _target(name: str) -> Path:
    target = Path(os.path.realpath(name))
    if os.path.isdir(name):
        raise IsADirectoryError(f"path {name!r} is a folder; name a file in it.")
    if os.path.exists(name) and not os.path.isfile(name):
        raise OSError(f"path {name!r} is a pipe, socket or device, which saving would replace; name a regular file.")
    if not os.path.isdir(target.parent):
        raise FileNotFoundError(f"path {name!r} is in a folder that does not exist.")
    return target


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:  # it names the draft, or no file at all
        raise OSError(error.errno, error.strerror or str(error), name) from None


def _write(draft: Path, pieces: Iterable[Any], like: Path) -> None:
    mode = like.stat().st_mode & 0o7777 if like.is_file() else None  # so that no draft is less private
    with open(draft, "xb", opener=partial(os.open, mode=0o666 if mode is None else mode)) as file:
        for piece in pieces:
            file.write(piece)
        file.flush()
        os.fsync(file.fileno())
    if mode is not None:
        draft.chmod(mode)  # with the bits that the umask took
