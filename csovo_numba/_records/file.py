"""The bytes of a model file: a prefix, a JSON header, raw arrays and a SHA-256 of all that.

`docs/model-files.md` states the format.
"""

import hashlib
import json
import math
import os
import re
import struct
from typing import Any, BinaryIO

import numpy as np

from .._runtime.arrays import Array
from .._runtime.files import replace_files
from .._runtime.memory import require_memory
from .limits import require_short_header, require_tame_records
from .record import expect
from .upgrades import FORMAT_VERSION, upgraded

_MAGIC = b"CSOVONB\n"
_PREFIX = struct.Struct("<8sIQ")  # the magic, the format version, the header's length
_DIGEST_SIZE = 32
_DTYPE = re.compile(r"[<|][biufUSMm][1-9]\d*(\[\w+\])?")


def write_file(path: "str | os.PathLike[str]", header: dict[str, Any], arrays: list[Array]) -> None:
    listed = [{"dtype": array.dtype.str, "shape": array.shape} for array in arrays]
    text = json.dumps({**header, "arrays": listed}).encode()
    try:
        require_short_header(len(text))
        require_tame_records(header, arrays)
    except ValueError as error:
        raise ValueError(f"This model could not be loaded again, since {error}. Use pickle or joblib for it.") from None
    pieces: list[Any] = [_PREFIX.pack(_MAGIC, FORMAT_VERSION, len(text)), text]
    pieces += [array.reshape(-1).view(np.uint8).data for array in arrays]
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    replace_files({os.fspath(path): [*pieces, digest.digest()]})


def read_file(file: BinaryIO) -> tuple[dict[str, Any], list[Array]]:
    """The header and the arrays, brought up to today's format. The checksum is verified before anything is built."""
    size = os.fstat(file.fileno()).st_size - _DIGEST_SIZE
    prefix = file.read(_PREFIX.size)
    if not _MAGIC.startswith(prefix[: len(_MAGIC)]):
        raise ValueError("it is not a csovo_numba model file")
    if size < _PREFIX.size:
        raise ValueError("it is truncated")
    _, version, header_size = _PREFIX.unpack(prefix)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"its format version {version} is newer than this library's {FORMAT_VERSION}; upgrade csovo_numba"
        )
    require_short_header(min(header_size, size))
    require_memory(size, "Loading this model", "Load it where more is free.")
    digest = hashlib.sha256(prefix)
    for start in range(_PREFIX.size, size, 1 << 20):
        digest.update(file.read(min(1 << 20, size - start)))
    if file.read() != digest.digest():
        raise ValueError("its checksum does not match, so it is truncated or altered")
    expect(version >= 1 and header_size <= size - _PREFIX.size, "its prefix")

    file.seek(_PREFIX.size)
    header = json.loads(file.read(header_size))
    arrays = _read_arrays(file, header["arrays"], size - file.tell())
    header, arrays = upgraded(version, header, arrays)
    require_tame_records(header, arrays)
    return header, arrays


def _read_arrays(file: BinaryIO, listed: list[dict[str, Any]], n_bytes: int) -> list[Array]:
    for entry in listed:
        expect(_DTYPE.fullmatch(entry["dtype"]), "an array's dtype")
        expect(all(type(n) is int and 0 <= n <= n_bytes for n in entry["shape"]), "an array's shape")
    total = sum(math.prod(entry["shape"]) * np.dtype(entry["dtype"]).itemsize for entry in listed)
    expect(total == n_bytes, "the size of its arrays")
    arrays = [np.empty(entry["shape"], entry["dtype"]) for entry in listed]
    for array in arrays:
        file.readinto(array.reshape(-1).view(np.uint8))  # type: ignore[attr-defined]
    return arrays
