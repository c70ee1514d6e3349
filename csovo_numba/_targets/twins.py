"""Labels that differ, but are probably meant as one."""

import unicodedata
from collections.abc import Iterable
from typing import Any

from .._runtime.errors import warn_about_input
from .._tables.cells import loose_spelling


def show_twins(first: str, second: str) -> str:
    """Both texts, with their code points if they would look the same."""
    look_alike = unicodedata.normalize("NFKC", first) == unicodedata.normalize("NFKC", second)
    return f"{first!r} and {second!r}" + (f" ({first!a} and {second!a})" if look_alike else "")


def warn_of_twins(values: Iterable[Any], where: str, read_as: str, if_meant: str) -> None:
    """Name the first two texts among these values that differ, but are probably meant as one."""
    seen: dict[str, str] = {}
    for text in values:
        if isinstance(text, str) and (twin := seen.setdefault(loose_spelling(text), text)) != text:
            warn_about_input(
                f"{where} has both {show_twins(twin, text)}, which are read as two {read_as}. "
                f"Spell them alike or, if they do differ, {if_meant}."
            )
            return
