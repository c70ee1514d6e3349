"""Users' text and arrays of numbers, as C writes them."""

import re
import string
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np

from ..._runtime.arrays import Array
from .values import TYPES

_SPECIAL = re.compile(rb'[^ -~]|["\\]|(?<=\?)\?|(?<=/)\*|\*(?=/)')  # also what would make a trigraph or mark a comment
_LINE = 16  # values
_CHUNK = 1 << 16
_LONGEST_NAME = 40
_PLAIN = string.ascii_letters + "!#$%&'()+,-.:;<=>@[]^_`{|}~ "


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def quoted(text: str) -> str:
    """A string literal of its UTF-8 bytes, which is harmless within a comment too."""
    return '"' + _SPECIAL.sub(lambda found: b"\\%03o" % ord(found[0]), utf8(text)).decode() + '"'


def commented(text: str) -> str:
    """The same without its quotes, and with the printable letters of other alphabets left as they are."""
    parts = re.split(r"([^\0-\x7f])", text)
    return "".join(part if not part.isascii() and part.isprintable() else quoted(part)[1:-1] for part in parts)


def identifiers(prefix: str, texts: Iterable[str]) -> list[str]:
    """A distinct name for each, in capitals. A text that has no Latin letter or digit gets its place."""
    names: dict[str, None] = {}
    for place, text in enumerate(texts):
        plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().upper()
        words = re.findall(r"[A-Z0-9]+", re.sub(r"^-(?=\d)", "MINUS ", plain))
        name = f"{prefix}_{'_'.join(words)[:_LONGEST_NAME] or f'AT_{place}'}"
        while name in names:
            name += f"_AT_{place}"
        names[name] = None
    return list(names)


def wrapped(code: str) -> str:
    """Code without strings, whose long lines go on further in."""

    def parts(line: str) -> list[str]:
        indent = " " * (8 + len(line) - len(line.lstrip()))
        return textwrap.wrap(line, 120, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)

    whole = re.sub(
        r"\b(const )?(\w+) \*(restrict )?", lambda found: found[0].replace(" ", "\0"), code
    )  # each parameter
    return "\n".join(part for line in whole.split("\n") for part in parts(line) or [""]).replace("\0", " ")


def listed(items: Iterable[str]) -> str:
    """What initialises an array, with a line for each item."""
    return "{\n" + "".join(f"    {item},\n" for item in items) + "};"


def table(name: str, array: Array) -> Iterator[str]:
    """A constant array, piece by piece. Each float has the fewest digits that give it back exactly."""
    flat = array.ravel() if array.size else np.zeros(1, array.dtype)
    yield f"static const {TYPES[array.dtype.name]} {name}[{flat.size}] = {{\n"
    for start in range(0, flat.size, _CHUNK):
        texts = _literals(flat[start : start + _CHUNK])
        yield "".join(f"    {', '.join(texts[at : at + _LINE])},\n" for at in range(0, len(texts), _LINE))
    yield "};\n"


def byte_table(name: str, array: Array) -> Iterator[str]:
    """The same as a string of its bytes, least significant first, which a compiler reads many times faster."""
    kind, data = TYPES[array.dtype.name], array.astype(array.dtype.newbyteorder("<")).ravel().view(np.uint8)
    yield f"static const union {{ u8 bytes[{data.size + 1}]; {kind} values[{array.size}]; }} {name}_table = {{\n"
    for start in range(0, data.size, 16 * _CHUNK):
        part = data[start : start + 16 * _CHUNK]
        yield "".join(f'"{line}"\n' for line in _escaped(part))
    yield f"}};\nstatic const {kind} *const {name} = {name}_table.values;\n"


def _escaped(data: Array) -> Iterator[str]:
    """Lines of a string. A digit is escaped too, so that it cannot lengthen the escape before it."""
    plain = np.array([chr(byte) if chr(byte) in _PLAIN else f"\\{byte:o}" for byte in range(256)], "S4")
    for start in range(0, len(data), 1024):
        yield plain[data[start : start + 1024]].tobytes().replace(b"\0", b"").decode()


def _literals(values: Array) -> list[str]:
    if values.dtype.kind != "f":
        suffix = "u" * (values.dtype == np.uint64)
        return [f"{value:d}{suffix}" for value in values.tolist()]
    suffix = "f" * (values.dtype == np.float32)
    others = {"0.0": "0", "inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
    with np.printoptions(legacy=False):
        return [others.get(text) or text + suffix for text in values.astype(str).tolist()]
